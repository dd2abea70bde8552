"""Reports about a back end whose commands name no target, because it was the reporter's default."""

import re

from bot.llvm.tools import COMPILERS
from bot.model.plan import Plan, Step
from bot.planning.recipes.statements import program_of

_TRIPLES = {
    r"aarch64|arm64": "aarch64-linux-gnu",
    r"arm64ec": "arm64ec-pc-windows-msvc",
    r"risc-?v32|rv32": "riscv32-linux-gnu",
    r"risc-?v(?:64)?|rv64": "riscv64-linux-gnu",
    r"systemz|s390x": "s390x-linux-gnu",
    r"powerpc\w*|ppc\w*": "powerpc64le-linux-gnu",
    r"loongarch(?:64)?": "loongarch64-linux-gnu",
    r"webassembly|wasm(?:32)?": "wasm32",
    r"mips(?:el)?": "mipsel-linux-gnu",
    r"arm": "armv7a-linux-gnueabihf",
    r"hexagon": "hexagon",
    r"avr": "avr",
    r"e?bpf": "bpf",
}
_NAMES_A_TARGET = re.compile(r"-target[= ]|triple[= ]|-arch[= ]|\bllc .*-march")


def with_reported_back_end(plan: Plan, title: str) -> Plan:
    """Compiles for it. Where the code needs that system's headers or processor, a pass proves nothing."""
    named = (
        (found[0], triple)
        for words, triple in _TRIPLES.items()
        if (found := re.search(rf"(?<![\w-])(?:{words})\b", title, re.IGNORECASE))
    )
    name, triple = next(named, ("", ""))
    texts = [*(step.command for step in plan.steps), *(file.text for file in plan.files)]
    is_settled = plan.scripted or plan.repository or plan.vendor or plan.other_tool or not plan.files
    if not triple or is_settled or "x86" in title.lower() or any(map(_NAMES_A_TARGET.search, texts)):
        return plan
    if any(step.measured for step in plan.steps) or any(re.search("# *include *<", one) for one in texts):
        return plan.model_copy(update={"other_tool": name, "kind_is_known": False})
    return plan.model_copy(
        update={
            part: tuple(_aimed(step, triple) for step in getattr(plan, part))
            for part in ("steps", "plain_steps")
        }
    )


def _aimed(step: Step, triple: str) -> Step:
    program = program_of(step.command)
    option = "--target" if program in COMPILERS else "-mtriple" if program in ("opt", "llc") else None
    if not option:
        return step
    option = "-triple" if re.search(r" -[cf]c1 ", step.command) else option
    start = re.search(rf"{re.escape(program)}(?: +-[cf]c1)?", step.command)
    assert start
    return Step(command=step.command.replace(start[0], f"{start[0]} {option}={triple}", 1))
