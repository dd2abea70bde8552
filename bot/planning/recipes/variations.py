"""What a person would try when a compiler does not fail as reported. None of it can clear a report."""

import re
from collections.abc import Iterator, Sequence

from bot.llvm.flags import for_old_releases_too
from bot.llvm.languages import is_surely_cxx
from bot.llvm.pipeline import stage_of
from bot.llvm.shell import words
from bot.llvm.tools import COMPILERS
from bot.model.facts import Source
from bot.model.plan import Attempt, File, Plan, Step
from bot.model.rerun_facts import RerunFacts
from bot.planning.recipes.directives import has_openmp, has_target_region, needed_version
from bot.planning.recipes.fragments import MAX_FRAGMENT_CHARACTERS, forgotten_headers, made_whole
from bot.planning.recipes.languages import SUFFIXES, compile_command, language_of, worth_compiling
from bot.planning.recipes.statements import program_of

_USUAL_GPUS = {"amdgcn-amd-amdhsa": "gfx90a", "nvptx64-nvidia-cuda": "sm_80"}
# The source, the flags, and what was changed. None stands for fewer flags than the report's.
Variation = tuple[Source, Sequence[str], str | None]


def with_variations(plan: Plan, sources: Sequence[Source], said: RerunFacts, *, is_guessed: bool) -> Plan:
    """`is_guessed` means that the report has neither a command nor a crash dump's."""
    expect = plan.expect
    is_recognisable = expect.kind in ("crash", "hang") or (expect.kind == "error" and expect.errors)
    if expect.runs_program or not is_recognisable:
        return plan
    for source, flags, change in _variations(plan, sources, said, is_guessed=is_guessed):
        plan, source = _with_file(plan, source)
        typed = [] if language_of(source.name or "") == source.language else ["-x", source.language or "c"]
        command = compile_command([source], [*flags, *typed], plan.hardware.target, link=False)
        plan = _with_attempt(plan, [for_old_releases_too(command)], change)
    return _with_whole_files(plan, sources)


def _variations(
    plan: Plan, sources: Sequence[Source], said: RerunFacts, *, is_guessed: bool
) -> Iterator[Variation]:
    kind, units = plan.expect.kind, worth_compiling(sources, plan.expect)
    # The steps may be for the IR that the reporter reduced the source to.
    source = next((one for one in [*units, *sources] if one.language in ("c", "c++", "fortran")), None)
    if not source or (plan.hardware.vendor and not has_openmp(source)):
        return
    version, headers = needed_version(source), forgotten_headers(source)
    if kind == "crash":  # a dump's flags may be unknown to a release, or hit an older bug
        yield source, [*said.standard_and_level, *version, *headers], None
    if not is_guessed:
        return
    flags = [*plan.sources.flags, *headers]
    flags += [] if any("-fopenmp-version" in flag for flag in flags) else version
    joined = Source(text="\n".join(one.text for one in units), language=source.language)
    if len(units) > 1 and len(joined.text) < MAX_FRAGMENT_CHARACTERS and not any(one.name for one in units):
        yield joined, flags, "blocks_joined"
    if kind == "error":  # another language or version may give the quoted error for another reason
        return
    if source.language != "fortran" and not (source.name or is_surely_cxx(source.text)):
        other = source.model_copy(update={"language": "c++" if source.language == "c" else "c"})
        yield other, flags, "other_language"
    if has_openmp(source) and not any(re.match("-fopenmp-version=6", flag) for flag in flags):
        yield (
            source,
            [*(flag for flag in flags if flag not in version), "-fopenmp-version=60"],
            "newer_openmp",
        )
    stage = stage_of(plan.expect.crash) if plan.expect.crash else None
    if stage in ("parser", "ir_generation"):
        return
    gpu = _USUAL_GPUS.get(said.back_end[1]) if said.back_end else None
    if gpu and has_target_region(source) and not plan.hardware.vendor:
        yield source, [*flags, f"--offload-arch={gpu}", "-nogpulib"], "offloaded"
    if not any(flag.startswith("-O") for flag in flags):
        yield source, [*flags, "-O2"], "optimized"


def _with_whole_files(plan: Plan, sources: Sequence[Source]) -> Plan:
    """The main attempt's commands, on a copy of their first input that has what it lacked."""
    commands = plan.main_attempt.commands
    for file in plan.sources.files:
        source = next((one for one in sources if one.text == file.text), None)
        using = [one for one in commands if file.name in words(one)]
        if source and using and (whole := made_whole(source)):
            name = f"whole-{file.name}"
            plan = plan.changed("sources", files=(*plan.sources.files, File(name=name, text=whole[0])))
            flags = forgotten_headers(source) if program_of(using[0]) in COMPILERS else []
            ours = [" ".join([name, *flags]) if word == file.name else word for word in words(using[0])]
            return _with_attempt(plan, [" ".join(ours)], whole[1])
    return plan


def _with_file(plan: Plan, source: Source) -> tuple[Plan, Source]:
    files = plan.sources.files
    name = next((file.name for file in files if file.text == source.text), None)
    if not name:
        name = f"source{len(files) + 1}.{SUFFIXES[source.language or 'c'][0]}"
        plan = plan.changed("sources", files=(*files, File(name=name, text=source.text)))
    return plan, source.model_copy(update={"name": name})


def _with_attempt(plan: Plan, commands: Sequence[str], change: str | None) -> Plan:
    tried = [set(words(command)) for one in plan.attempts for command in one.commands]
    if all(set(words(command)) in tried for command in commands):
        return plan
    steps = tuple(Step(command=command) for command in commands)
    attempt = Attempt(origin="plain", steps=steps, expect=plan.expect, change=change)
    return plan.with_attempts(*plan.attempts, attempt)
