"""From a report to a plan. Nothing here downloads or runs anything."""

import re
import shlex
from collections.abc import Sequence
from datetime import datetime

from bot.extract.rerun.collect import read_rerun_facts
from bot.llvm.alive2 import input_as_ir
from bot.llvm.flags import flags_of_command
from bot.llvm.processors import first_target
from bot.llvm.releases import day_of_issue
from bot.llvm.shell import has_here_document, split_statements, words
from bot.llvm.tools import COMPILERS
from bot.model.expectation import ExpectedFigure
from bot.model.facts import Facts, Link, Source
from bot.model.notes import note
from bot.model.plan import NEWEST, Attempt, Hardware, Plan, Searches, Sources
from bot.model.report import Report
from bot.model.rerun_facts import RerunFacts
from bot.model.rerun_options import Options
from bot.planning.expectations import choose_expectation
from bot.planning.listings import with_listing_attempt
from bot.planning.one_build import with_figure_alone
from bot.planning.recipes.departures import left_out
from bot.planning.recipes.file_names import Binder
from bot.planning.recipes.inline import arrange
from bot.planning.recipes.languages import SUFFIXES, as_compiled, as_hip, language_of, with_needed_standard
from bot.planning.recipes.project import choose_checkout, with_build_folder, with_project_steps
from bot.planning.recipes.statements import is_noise, program_of, purpose_of, with_tools_under_test
from bot.planning.recipes.steps import with_statements
from bot.planning.recipes.variations import with_variations
from bot.planning.toolchain_pair import plan_builds
from bot.planning.tools_and_targets import with_reported_back_end, with_reported_tool

_MAX_STATEMENTS = 200
_MAX_DOWNLOADS = 5
# Pictures and logs; and Compiler Explorer's long and legacy links, which only its own page can read.
_NO_SOURCE = re.compile(r"\.(?:png|jpe?g|gif|pdf|log)(?:\.gz)?$|(?:godbolt\.org|explorer\.com)/(?:#|g/)")


def make_plan(report: Report, facts: Facts, options: Options) -> Plan:
    """Raises InputError for bad options. What the report lacks is in the plan's `missing`."""
    said, filed = read_rerun_facts(report, facts), report.created_at
    sources = [
        one.model_copy(update={"text": input_as_ir(one.text)}) if one.language == "llvm" else one
        for one in facts.reproducer.sources
        if one.language in SUFFIXES
    ]
    if any(one.language == "hlsl" for one in facts.reproducer.sources):  # the rest is its output, or a log
        sources = [one for one in sources if one.language == "llvm"]
    if said.names_amd:
        sources = list(map(as_hip, sources))
    commands = [options.script] if options.script else facts.reproducer.commands
    statements = [one for command in commands for one in split_statements(with_tools_under_test(command))]
    expect = choose_expectation(facts, said, sources, statements)
    plan = Plan(
        sources=Sources(flags=_flags(facts, said, sources)),
        builds=plan_builds(facts, options, filed.date() if filed else day_of_issue(report.number or 0)),
        attempts=(Attempt(origin="script" if options.script else "assumed", expect=expect),),
        hardware=Hardware(target=first_target([*facts.targets, *facts.inferred_targets])),
        searches=Searches(**options.model_dump(include=set(Searches.model_fields))),
    )
    if options.script:
        plan = _from_script(plan, facts, filed, sources, statements)
    else:
        plan = _from_report(plan, facts, said, filed, sources, statements[:_MAX_STATEMENTS])
    plan = with_reported_back_end(with_reported_tool(plan, said, sources), said)
    plan = with_figure_alone(with_listing_attempt(plan, said), facts, said)
    return plan.model_copy(update={"missing": (*plan.missing, *_lacking(plan))})


def _flags(facts: Facts, said: RerunFacts, sources: Sequence[Source]) -> tuple[str, ...]:
    dumped = with_tools_under_test(facts.reproducer.crash_command or "")
    if program_of(dumped) not in COMPILERS:
        # Another system's target is of use only to code that needs none of its headers.
        portable = all(one.language in ("c", "c++") and "#include" not in one.text for one in sources)
        target = [f"--target={said.banner_target}"] if said.banner_target and portable else []
        return (*with_needed_standard(said.flags, sources), *target)
    flags = flags_of_command(dumped, any_target=not any("#include <" in source.text for source in sources))
    # Compiler Explorer always adds -g, so it is kept only where the crash has to do with it.
    return (*flags, "-g") if said.names_debug_info else tuple(flags)


def _from_report(
    plan: Plan,
    facts: Facts,
    said: RerunFacts,
    filed: datetime | None,
    sources: Sequence[Source],
    statements: Sequence[str],
) -> Plan:
    useful = [one for one in statements if not is_noise(one)]
    purposes = set(map(purpose_of, useful))
    links = _links(facts)
    has_project_steps = "build" in purposes or ("tool" in purposes and not sources and not links)
    if has_project_steps and (project := _in_repository(plan, facts, filed, sources, statements, useful)):
        return project
    # The dump of a back-end tool is its whole command; a compiler's is full of the reporter's machine.
    dumped = with_tools_under_test(facts.reproducer.crash_command or "")
    if purpose_of(dumped) == "tool" and program_of(dumped) not in (*COMPILERS, *map(program_of, useful)):
        useful.append(_quoted(dumped))
    if sources:
        ours = () if "tool" in map(purpose_of, useful) else said.commands.get(sources[0].language or "", ())
        flags_from = dumped if program_of(dumped) in COMPILERS else ""
        sources = as_compiled(sources, dumped, plan.sources.flags)
        plan = arrange(plan, sources, [*ours, *useful], flags_from)
        if ours:
            plan = plan.with_attempts(
                plan.main_attempt.model_copy(update={"origin": "assumed", "is_faithful": False})
            )
        is_guessed = plan.attempts[0].origin == "assumed" and not flags_from
        return with_variations(plan, sources, said, is_guessed=is_guessed)
    if links:
        return with_statements(plan.changed("sources", downloads=links), {"reporter": useful}, opaque=True)
    if facts.reproducer.repositories:
        return plan.model_copy(
            update={"missing": (f"the commands that build and run {facts.reproducer.repositories[0].url}",)}
        )
    missing = ["source code: inline, attached, or a link to Compiler Explorer, a gist or a repository"]
    if not purposes & {"tool", "build"}:
        missing.append("the commands that build and run it")
    return plan.model_copy(update={"missing": tuple(missing)})


def _quoted(dumped: str) -> str:
    """A dump shows arguments as the program got them, so `-passes=loop(licm)` has lost its quotes."""
    return " ".join(
        shlex.quote(word) if re.match(r"-[^\"']*[()<>;][^\"']*$", word) else word for word in dumped.split()
    )


def _from_script(
    plan: Plan, facts: Facts, filed: datetime | None, sources: Sequence[Source], statements: Sequence[str]
) -> Plan:
    """A maintainer's script is taken as it is; the report only supplies its files."""
    offline = [
        one for one in statements if not re.match(r"git (clone|checkout|switch|reset)|wget |curl ", one)
    ]
    has_own_files = _writes_all_its_sources(statements)
    builds = "build" in map(purpose_of, offline) or offline != list(statements)
    if (builds or not (sources or has_own_files)) and (
        project := _in_repository(plan, facts, filed, sources, statements, offline)
    ):
        return project
    binder = Binder(sources)
    for statement in offline:
        binder.bind(statement)
    for source in sources:
        binder.named(source)
    downloads = () if sources or has_own_files else _links(facts)
    plan = plan.changed("sources", files=binder.files, downloads=downloads)
    return with_statements(plan, {"script": offline}, opaque=builds)


def _writes_all_its_sources(statements: Sequence[str]) -> bool:
    """Whether a script's here-documents hold all that it compiles, so that it needs no other file."""
    headings = [one.partition("\n")[0] for one in statements if has_here_document(one)]
    written = {name for heading in headings for name in re.findall(r"> *(\S+)", heading)}
    compiled = [one.partition("\n")[0] for one in statements if purpose_of(one) == "tool"]
    inputs = {word for one in compiled for word in words(one) if language_of(word)}
    return bool(headings and compiled) and inputs <= written


def _in_repository(
    plan: Plan,
    facts: Facts,
    filed: datetime | None,
    sources: Sequence[Source],
    statements: Sequence[str],
    kept: Sequence[str],
) -> Plan | None:
    if not (chosen := choose_checkout(facts.reproducer.repositories, statements, filed)):
        return None
    checkout, starts_outside = chosen
    inside = "" if starts_outside else f"{checkout.folder}/"
    files = tuple(file.model_copy(update={"name": inside + file.name}) for file in Binder(sources).files)
    unpinned = not checkout.commit and not checkout.before
    notes = (str(note("latest_commit")),) * unpinned
    plan = plan.changed("sources", repository=checkout, files=files).model_copy(update={"notes": notes})
    enter = [f"cd {checkout.folder}"] if inside else []
    if plan.scripted:
        return with_statements(plan, {"script": [*enter, *kept]}, opaque=True)
    patches = [left_out(one) for one in statements if re.search(r"\bgit (?:apply|am)\b", one)]
    return with_project_steps(plan, [*enter, *with_build_folder(kept, checkout.folder)], patches)


def _links(facts: Facts) -> tuple[Link, ...]:
    """Several Compiler Explorer links are variants of one case, while attachments belong together."""
    links = [link for link in facts.reproducer.links if not _NO_SOURCE.search(link.url)]
    explorer = [link for link in links if link.kind == "compiler_explorer"]
    return tuple(explorer[:1] or links[:_MAX_DOWNLOADS])


def _lacking(plan: Plan) -> list[str]:
    lacking: list[str] = []
    if plan.attempts[-1].origin == "listing":
        return lacking
    kind, steps, builds = plan.expect.kind, plan.main_attempt.steps, plan.builds
    may_time = plan.sources.downloads or plan.hardware.vendor or any(step.measured for step in steps)
    if kind == "slowdown" and steps and not may_time:
        lacking.append("a program to time, and the command that runs it")
    finds_one = plan.searches.bisect or plan.searches.all_builds
    has_baseline = builds.good or builds.compares_flags or finds_one or builds.bad != NEWEST
    is_one_enough = isinstance(plan.expect, ExpectedFigure) and plan.expect.stands_alone
    if kind in ("slowdown", "codegen") and not (has_baseline or is_one_enough):
        lacking.append("a good version or commit to compare with")
    return lacking
