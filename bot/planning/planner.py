"""From a report to a plan. Nothing here downloads or runs anything."""

import re
import shlex
from collections.abc import Sequence

from bot.extract.document import Document
from bot.llvm.alive import input_as_ir
from bot.llvm.diagnostics import read_errors
from bot.llvm.flags import flags_of_command
from bot.llvm.processors import first_target
from bot.llvm.shell import has_here_document, split_statements, words
from bot.llvm.tools import COMPILERS
from bot.model.facts import Facts, Link, Source
from bot.model.notes import note
from bot.model.plan import NEWEST, Plan
from bot.model.report import Report
from bot.model.rerun_options import Options
from bot.planning.back_ends import with_reported_back_end
from bot.planning.emitting import with_listings
from bot.planning.expectations import (
    blames_the_compiler,
    crash_of,
    is_assertion,
    read_complaints,
    reported_kind,
)
from bot.planning.other_tools import with_reported_tool
from bot.planning.pairing import choose_pair, releases_around, split_flags
from bot.planning.recipes.binding import Binder
from bot.planning.recipes.flags import (
    commands_in_words,
    flags_in_words,
    standard_and_level,
    with_needed_standard,
)
from bot.planning.recipes.inline import arrange, with_plain_steps
from bot.planning.recipes.languages import SUFFIXES, as_compiled, as_hip, has_main, language_of
from bot.planning.recipes.project import choose_checkout, with_build_folder
from bot.planning.recipes.statements import is_noise, program_of, purpose_of, with_tools_under_test
from bot.planning.recipes.steps import with_statements

_MAX_STATEMENTS = 200
_MAX_DOWNLOADS = 5
_AT_RUN_TIME = re.compile(
    r"run-?time|at run|when (?:run|execut)|executable|\bbinary\b|program (?:crash|segf|abort)", re.I
)
# Pictures and logs; and Compiler Explorer's long and legacy links, which only its own page can read.
_NO_SOURCE = re.compile(r"\.(?:png|jpe?g|gif|pdf|log)(?:\.gz)?$|(?:godbolt\.org|explorer\.com)/(?:#|g/)")
_DEBUG_INFO = re.compile(r"Debug(?:Info|Loc)|Dwarf|DIBuilder|debug[ -]?info|(?<!\S)-g\b", re.IGNORECASE)


def make_plan(report: Report, facts: Facts, options: Options) -> Plan:
    """Raises InputError for bad options. What the report lacks is in the plan's `missing`."""
    sources = [source for source in facts.reproducer.sources if source.language in SUFFIXES]
    sources = [
        one.model_copy(update={"text": input_as_ir(one.text)}) if one.language == "llvm" else one
        for one in sources
    ]
    if re.search(r"\b(?:HIP|AMDGPU|ROCm)\b", report.title, re.IGNORECASE):
        sources = list(map(as_hip, sources))
    commands = [options.script] if options.script else facts.reproducer.commands
    statements = [one for command in commands for one in split_statements(with_tools_under_test(command))]
    plan = _expectations(report, facts, options, sources, statements)
    if options.script:
        plan = _from_script(plan, report, facts, sources, statements)
    else:
        plan = _from_report(plan, report, facts, sources, statements[:_MAX_STATEMENTS])
    plan = with_reported_back_end(with_reported_tool(plan, report, facts, sources), report.title)
    plan = with_listings(plan, report, facts)
    return plan.model_copy(update={"missing": (*plan.missing, *_lacking(plan))})


def _expectations(
    report: Report, facts: Facts, options: Options, sources: Sequence[Source], statements: Sequence[str]
) -> Plan:
    document = Document.of(report)
    prose = document.prose
    errors = read_errors(report.body)
    kind = reported_kind(report, facts, prose, errors)
    target = first_target([*facts.targets, *facts.inferred_targets])
    on_gpu = (
        target
        or re.search("amdgcn|nvptx", " ".join(facts.triples))
        or any(s.language in ("cuda", "hip") for s in sources)
    )
    complaints = read_complaints(report.title, prose, facts.resources) if on_gpu else ()
    about_a_figure = any(complaint.in_title for complaint in complaints) and not facts.slowdown
    if on_gpu and (kind is None or (facts.symptom == "slowdown" and about_a_figure)):
        kind = "codegen"
    elif kind is None and "program" in map(purpose_of, statements):
        kind = "wrong_result"
    needs_assertions = kind == "crash" and is_assertion(report.title, report.body)
    if kind == "crash":
        compiler_died = facts.reproducer.crash_command or (facts.crash and facts.crash.pass_name)
        # A pass is "run" too.
        could_run = not sources or any(map(has_main, sources)) or facts.reproducer.repositories
        shows_a_run = (could_run and _AT_RUN_TIME.search(report.title)) or "program" in map(
            purpose_of, statements
        )
        may_be_a_run = any(map(has_main, sources)) and not (
            needs_assertions or errors or on_gpu or blames_the_compiler(report, facts)
        )
        runs_program = bool(shows_a_run or may_be_a_run) and not compiler_died
    else:
        runs_program = kind in ("slowdown", "wrong_result", "hang") and facts.symptom != "slow_compile"
    pair = choose_pair(facts, options)
    timings = [one for one in facts.timings if kind == "slowdown" and one.ratio > 1]
    of_kernels = [one for one in timings if one.scope == "kernel"]
    of_application = any(one.scope != "kernel" and one.before for one in timings)
    kernel_ratio = of_kernels[0].ratio if of_kernels else None
    return Plan(
        kind=kind or "crash",
        kind_is_known=kind is not None,
        runs_program=runs_program,
        flags=_flags(report, facts, document, sources),
        good=pair.good,
        bad=pair.bad,
        stand_ins=pair.stand_ins,
        around=None if options.good or options.bad else releases_around(pair, report, facts),
        good_is_unproven=not (
            facts.culprits
            or facts.names_side("good")
            or facts.is_regression
            or options.script
            or options.good_flags
            or options.bad_flags
        ),
        good_flags=split_flags("good", options.good_flags),
        bad_flags=split_flags("bad", options.bad_flags),
        bisect=options.bisect,
        explain=options.explain,
        reduce=options.reduce,
        target=target,
        crash=crash_of(report.title, facts) if kind in ("crash", "error") else None,
        needs_assertions=needs_assertions and not runs_program,
        errors=errors,
        reported_ratio=facts.slowdown if kind == "slowdown" and facts.slowdown else None,
        kernel_ratio=kernel_ratio,
        ratio_is_a_kernels=any(one.ratio == facts.slowdown for one in of_kernels) and not of_application,
        kernels=tuple(kernel.name for kernel in facts.kernels),
        complaints=complaints,
    )


def _flags(report: Report, facts: Facts, document: Document, sources: Sequence[Source]) -> tuple[str, ...]:
    dumped = with_tools_under_test(facts.reproducer.crash_command or "")
    if program_of(dumped) not in COMPILERS:
        # As typed, since `document.prose` has lost the marks around inline code.
        typed = "\n".join(block.text for block in document.of_kind("prose") if block.source == "body")
        named = with_needed_standard(flags_in_words(report.title, typed, report.body), sources)
        return (*named, *_reported_target(report, facts, sources))
    flags = flags_of_command(dumped, any_target=not any("#include <" in source.text for source in sources))
    # Compiler Explorer always adds -g, so it is kept only where the crash has to do with it.
    crash_text = " ".join([report.title, *(facts.crash.frames if facts.crash else ())])
    return (*flags, "-g") if _DEBUG_INFO.search(crash_text) else tuple(flags)


def _reported_target(report: Report, facts: Facts, sources: Sequence[Source]) -> list[str]:
    """That of the crashed compiler's banner, for code that needs none of that system's headers."""
    banner = re.search(r"^Target: ((?!x86_64\S*linux)\w+-[\w.-]+)", report.body, re.MULTILINE)
    portable = all(one.language in ("c", "c++") and "#include" not in one.text for one in sources)
    return [f"--target={banner[1]}"] if banner and facts.crash and portable else []


def _from_report(
    plan: Plan, report: Report, facts: Facts, sources: Sequence[Source], statements: Sequence[str]
) -> Plan:
    useful = [one for one in statements if not is_noise(one)]
    purposes = set(map(purpose_of, useful))
    links = _links(facts)
    has_project_steps = "build" in purposes or ("tool" in purposes and not sources and not links)
    if has_project_steps and (project := _in_repository(plan, report, facts, sources, statements, useful)):
        return project
    # The dump of a back-end tool is its whole command; a compiler's is full of the reporter's machine.
    dumped = with_tools_under_test(facts.reproducer.crash_command or "")
    if purpose_of(dumped) == "tool" and program_of(dumped) not in (*COMPILERS, *map(program_of, useful)):
        useful.append(_quoted(dumped))
    if any(source.language in ("llvm", "mlir") for source in sources[:1]) and not any(
        purpose_of(one) == "tool" for one in useful
    ):
        useful[:0] = commands_in_words(
            sources[0].language, plan, report.title, Document.of(report).texts["body"]
        )
    if sources:
        files, arranged = arrange(as_compiled(sources, dumped, plan.flags), useful, plan)
        plan = with_statements(plan.model_copy(update={"files": files}), arranged)
        return with_plain_steps(plan, sources, standard_and_level(f"{report.title}\n{report.body}"))
    if links:
        # Only the runner sees the files, so it is the runner that fits these steps to them.
        return with_statements(plan.model_copy(update={"downloads": links}), useful, opaque=True)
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
    plan: Plan, report: Report, facts: Facts, sources: Sequence[Source], statements: Sequence[str]
) -> Plan:
    """A maintainer's script is taken as it is; the report only supplies its files."""
    offline = [
        one for one in statements if not re.match(r"git (clone|checkout|switch|reset)|wget |curl ", one)
    ]
    plan = plan.model_copy(update={"scripted": True})
    has_own_files = _writes_all_its_sources(statements)
    builds = "build" in map(purpose_of, offline) or offline != list(statements)
    if (builds or not (sources or has_own_files)) and (
        project := _in_repository(plan, report, facts, sources, statements, offline)
    ):
        return project
    binder = Binder(sources)
    for statement in offline:
        binder.bind(statement)
    for source in sources:
        binder.named(source)
    downloads = () if sources or has_own_files else _links(facts)
    plan = plan.model_copy(update={"files": binder.files, "downloads": downloads})
    return with_statements(plan, offline, opaque=builds)


def _writes_all_its_sources(statements: Sequence[str]) -> bool:
    """Whether a script's here-documents hold all that it compiles, so that it needs no other file."""
    headings = [one.partition("\n")[0] for one in statements if has_here_document(one)]
    written = {name for heading in headings for name in re.findall(r"> *(\S+)", heading)}
    compiled = [one.partition("\n")[0] for one in statements if purpose_of(one) == "tool"]
    inputs = {word for one in compiled for word in words(one) if language_of(word)}
    return bool(headings and compiled) and inputs <= written


def _in_repository(
    plan: Plan,
    report: Report,
    facts: Facts,
    sources: Sequence[Source],
    statements: Sequence[str],
    kept: Sequence[str],
) -> Plan | None:
    if not (chosen := choose_checkout(facts.reproducer.repositories, statements, report.created_at)):
        return None
    checkout, starts_outside = chosen
    inside = "" if starts_outside else f"{checkout.folder}/"
    files = tuple(file.model_copy(update={"name": inside + file.name}) for file in Binder(sources).files)
    unpinned = not checkout.commit and not checkout.before
    notes = (str(note("latest_commit")),) * unpinned
    plan = plan.model_copy(update={"repository": checkout, "files": files, "notes": notes})
    steps = kept if plan.scripted else with_build_folder(kept, checkout.folder)
    return with_statements(plan, [*([f"cd {checkout.folder}"] if inside else []), *steps], opaque=True)


def _links(facts: Facts) -> tuple[Link, ...]:
    """Several Compiler Explorer links are variants of one case, while attachments belong together."""
    links = [link for link in facts.reproducer.links if not _NO_SOURCE.search(link.url)]
    explorer = [link for link in links if link.kind == "compiler_explorer"]
    return tuple(explorer[:1] or links[:_MAX_DOWNLOADS])


def _lacking(plan: Plan) -> list[str]:
    lacking: list[str] = []
    if plan.listings:
        return lacking
    if (
        plan.kind == "slowdown"
        and plan.steps
        and not plan.downloads
        and not plan.vendor
        and not any(step.measured for step in plan.steps)
    ):
        lacking.append("a program to time, and the command that runs it")
    has_baseline = plan.good or plan.compares_flags or plan.bisect or plan.bad != NEWEST
    if plan.kind in ("slowdown", "codegen") and not has_baseline:
        lacking.append("a good version or commit to compare with")
    return lacking
