"""For a report that shows the compiler's output: a command that prints it, and the report's lines."""

import re
from collections.abc import Sequence
from itertools import takewhile

from bot.extract.document import Document
from bot.llvm.instructions import is_intel_syntax, read_functions, target_of
from bot.llvm.passes import pass_named
from bot.llvm.shell import words
from bot.llvm.tools import COMPILERS
from bot.model.facts import Facts
from bot.model.plan import File, Listing, Plan, Step
from bot.model.report import Report
from bot.planning.listings import ShownCode, read_listings
from bot.planning.recipes.languages import language_of
from bot.planning.recipes.statements import program_of

_MAX_INSTRUCTIONS = 600
_ABOUT_OUTPUT = re.compile(
    r"-(?:[cSEg]|emit-llvm|fsyntax-only|l\w+|masm=\w+|-?(?:filetype|x86-asm-syntax|o)=.*|-?disable-output|-?print-.*)"
)
_NAMES_A_TARGET = re.compile(r"-target[= ]|-mtriple|-triple |-arch[= ]|-march=(?!.*\d)|\.(?:cu|hip)\b")


def with_listings(plan: Plan, report: Report, facts: Facts) -> Plan:
    if plan.repository or plan.scripted or (plan.kind_is_known and plan.kind in ("crash", "error", "hang")):
        return plan
    compiling = [one.command for one in plan.steps if program_of(one.command) in (*COMPILERS, "opt", "llc")]
    source = next((file for one in compiling for file in plan.files if file.name in words(one)), None)
    if not source:
        return plan
    miscompiles = plan.kind == "wrong_result"
    shown = read_listings(
        Document.of(report).blocks, source.text, facts.llvm_versions, miscompiles=miscompiles
    )
    if not shown:
        return plan
    # Assembly is the last word, unless the title blames a pass.
    language = "llvm" if pass_named(report.title) else "assembly"
    first = min(shown, key=lambda one: (one.role != "wrong", one.language != language))
    alike = [
        one
        for one in shown
        if one.language == first.language and target_of(one.text) == target_of(first.text)
    ]
    listings = [_listing(one) for one in {one.role: one for one in reversed(alike)}.values()]
    if first.language == "llvm" == language_of(source.name):
        listings.append(_input(source, listings[0].functions))
    if not all(0 < len(listing.instructions) <= _MAX_INSTRUCTIONS for listing in listings):
        return plan
    typed = [one for one in compiling if source.name in words(one)]
    command = _printing(typed, source, first, report.title)
    step = Step(command=command, measured=True)
    return plan.model_copy(update={"listings": tuple(listings), "emitting_steps": (step,)})


def _listing(code: ShownCode) -> Listing:
    functions = read_functions(code.text, code.language)
    names = tuple(name for name, _ in functions)
    is_excerpt = "" in names or bool(re.search(r"^\W*(?:\.\.\.|…)", code.text, re.MULTILINE))
    instructions = tuple(one for _, body in functions for one in body)
    return Listing(
        role=code.role,
        language=code.language,
        functions=() if is_excerpt else names,
        instructions=instructions,
    )


def _input(source: File, names: Sequence[str]) -> Listing:
    functions = read_functions(source.text, "llvm")
    chosen = [one for one in functions if one[0] in names] or functions
    instructions = tuple(one for _, body in chosen for one in body)
    return Listing(role="input", language="llvm", functions=tuple(names), instructions=instructions)


def _printing(commands: Sequence[str], source: File, wanted: ShownCode, title: str) -> str:
    """The report's own command where it has one for this kind of output."""
    is_ir, wants_ir = language_of(source.name) == "llvm", wanted.language == "llvm"
    tool = ("opt" if wants_ir else "llc") if is_ir else None
    fitting = [one for one in commands if program_of(one) == tool] or commands
    typed = _without_output(min(fitting, key=lambda one: not re.search(r" -O[1-3szf]", one)))
    if tool == "opt" and typed[0] != tool:
        typed = ["opt", f"-passes={name}" if (name := pass_named(title)) else "-O2", source.name]
    elif tool == "llc" and typed[0] != tool:
        selector = ["-global-isel"] if re.search(r"global ?isel|gisel", title, re.IGNORECASE) else []
        typed = ["llc", *selector, *(word for word in typed if word.startswith("-mcpu=")), source.name]
    if tool == "opt":
        return " ".join([*typed, "-S", "-o", "-"])
    added = [] if tool else _compiler_flags(typed, wants_ir=wants_ir, title=title)
    target = None if wants_ir else target_of(wanted.text)
    if target == "x86_64":
        added += ["--x86-asm-syntax=intel" if tool else "-masm=intel"] if is_intel_syntax(wanted.text) else []
    elif target and not _NAMES_A_TARGET.search(" ".join(typed)) and "target triple" not in source.text:
        added.append(f"-mtriple={target}" if tool else f"--target={target}")
    return " ".join([*typed, *added, "-o", "-"])


def _compiler_flags(typed: Sequence[str], *, wants_ir: bool, title: str) -> list[str]:
    line = " ".join(typed)
    level = [] if " -O" in line or "-O0" in title else ["-O2"]
    device = ["--cuda-device-only"] if re.search(r"\.(?:cu|hip)\b|-x (?:cuda|hip)", line) else []
    return [*level, *device, "-S", *(["-emit-llvm"] if wants_ir else [])]


def _without_output(command: str) -> list[str]:
    typed = list(takewhile(lambda word: not re.match(r"\||[12&]?>", word), words(command)))
    return [
        word
        for before, word in zip(["", *typed], typed, strict=False)
        if "-o" not in (before, word)
        and (before in ("-mllvm", "-Xclang") or not _ABOUT_OUTPUT.fullmatch(word))
    ]
