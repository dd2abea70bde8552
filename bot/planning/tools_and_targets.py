"""Attempts for a report about a tool or a back end that its commands do not name."""

import re
import shlex
from collections.abc import Sequence

from bot.extract.rerun.tools import uses_tool
from bot.llvm.tools import COMPILERS
from bot.model.facts import Source
from bot.model.plan import Attempt, Plan, Step
from bot.model.rerun_facts import RerunFacts
from bot.planning.recipes.file_names import Binder
from bot.planning.recipes.languages import family_of, fits
from bot.planning.recipes.statements import program_of

_NAMES_A_TARGET = re.compile(r"-target[= ]|triple[= ]|-arch[= ]|\bllc .*-march")


def with_reported_tool(plan: Plan, said: RerunFacts, sources: Sequence[Source]) -> Plan:
    """Runs that tool where we know how. A pass still proves nothing, for want of the reporter's set-up."""
    if plan.scripted or plan.sources.repository or plan.expect.kind not in ("crash", "hang", "error"):
        return plan
    if not said.tool or uses_tool(" ".join(plan.main_attempt.commands), said.tool):
        return plan
    plan = plan.model_copy(update={"other_tool": said.tool})
    source = next((one for one in sources if family_of(one.language) == "c"), None)
    binder = Binder(sources)
    if not (command := source and _command(said, binder.named(source), plan.sources.flags)):
        return plan
    own = [one for one in plan.attempts if one.origin == "reporter"]
    files = {file.name: file for file in (*(plan.sources.files if own else ()), *binder.files)}
    attempt = Attempt(origin="assumed", steps=(Step(command=command),), expect=plan.expect, is_faithful=False)
    plan = plan if own else plan.model_copy(update={"departures": ()})
    return plan.changed("sources", files=tuple(files.values())).with_attempts(*own, attempt)


def _command(said: RerunFacts, source: Source, flags: Sequence[str]) -> str | None:
    name, flags = source.name or "", [flag for flag in flags if fits(flag, source.language)]
    if said.tool == "clang-tidy" and said.tidy_checks:
        return shlex.join(["clang-tidy", f"--checks=-*,{','.join(said.tidy_checks)}", name, "--", *flags])
    if said.tool == "clangd":
        return shlex.join(["clangd", f"--check={name}"])
    if said.tool == "clang-format":
        return shlex.join(["clang-format", name])
    return shlex.join(["clang", "--analyze", *flags, name]) if said.tool == "the static analyzer" else None


def with_reported_back_end(plan: Plan, said: RerunFacts) -> Plan:
    """Compiles for it. Where the code needs that system's headers or processor, a pass proves nothing."""
    main, files = plan.main_attempt, plan.sources.files
    texts = [*main.commands, *(file.text for file in files)]
    is_settled = plan.scripted or plan.sources.repository or plan.other_tool
    if not (said.back_end and files) or is_settled or any(map(_NAMES_A_TARGET.search, texts)):
        return plan
    name, triple = said.back_end
    is_ir = all(file.name.endswith((".ll", ".mir")) for file in files)
    # For a GPU, any other language has a host side, or names its target in another way.
    if (plan.hardware.vendor or triple.startswith(("amdgcn", "nvptx"))) and not is_ir:
        return plan
    if any(step.measured for step in main.steps) or any(re.search("# *include *<", one) for one in texts):
        return plan.model_copy(update={"other_tool": name})
    attempts = [one for one in plan.attempts if one.origin == "reporter"]
    for one in plan.attempts[plan.attempts.index(main) :]:
        steps = tuple(_aimed(step, triple) for step in one.steps)
        origin = "retargeted" if one.origin in ("reporter", "completed") else one.origin
        if all(steps != earlier.steps for earlier in attempts):
            attempts.append(one.model_copy(update={"origin": origin, "steps": steps}))
    return plan.with_attempts(*attempts)


def _aimed(step: Step, triple: str) -> Step:
    program = program_of(step.command)
    option = "--target" if program in COMPILERS else "-mtriple" if program in ("opt", "llc") else None
    if not option:
        return step
    if option == "--target" and triple.startswith(("amdgcn", "nvptx")):
        triple += " -nogpulib -S"
    option = "-triple" if re.search(r" -[cf]c1 ", step.command) else option
    start = re.search(rf"{re.escape(program)}(?: +-[cf]c1)?", step.command)
    assert start
    return Step(command=step.command.replace(start[0], f"{start[0]} {option}={triple}", 1))
