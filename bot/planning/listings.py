"""The attempt for a report that shows the compiler's output: print the output, and compare the lines."""

import re
from collections.abc import Sequence
from itertools import takewhile

from bot.llvm.instructions import is_intel_syntax, read_functions, target_of
from bot.llvm.shell import words
from bot.llvm.tools import COMPILERS
from bot.model.expectation import ExpectedListing, Listing
from bot.model.plan import Attempt, File, Plan, Step
from bot.model.rerun_facts import RerunFacts, ShownCode
from bot.planning.recipes.languages import language_of
from bot.planning.recipes.statements import program_of

_MAX_INSTRUCTIONS = 600
_ABOUT_OUTPUT = re.compile(
    r"-(?:[cSEg]|emit-llvm|fsyntax-only|l\w+|masm=\w+|-?(?:filetype|x86-asm-syntax|o)=.*|-?disable-output|-?print-.*)"
)
_NAMES_A_TARGET = re.compile(r"-target[= ]|-mtriple|-triple |-arch[= ]|-march=(?!.*\d)|\.(?:cu|hip)\b")


def with_listing_attempt(plan: Plan, said: RerunFacts) -> Plan:
    is_a_failure = plan.expect.kind in ("crash", "error", "hang") and not plan.pass_proves_nothing
    if plan.sources.repository or plan.scripted or is_a_failure:
        return plan
    compiling = [one for one in plan.main_attempt.commands if program_of(one) in (*COMPILERS, "opt", "llc")]
    source = next((file for one in compiling for file in plan.sources.files if file.name in words(one)), None)
    miscompiles = plan.expect.kind == "wrong_result"
    if not (source and (shown := _outputs(said.shown_code, source.text, miscompiles=miscompiles))):
        return plan
    # Assembly is the last word, unless the title blames a pass.
    language = "llvm" if said.pass_name else "assembly"
    first = min(shown, key=lambda one: (one.role == "expected", one.language != language))
    alike = [
        one
        for one in shown
        if one.language == first.language and target_of(one.text) == target_of(first.text)
    ]
    listings = [_listing(one) for one in {one.role or "wrong": one for one in reversed(alike)}.values()]
    if first.language == "llvm" == language_of(source.name):
        listings.append(_input(source, listings[0].functions))
    if not all(0 < len(listing.instructions) <= _MAX_INSTRUCTIONS for listing in listings):
        return plan
    typed = [one for one in compiling if source.name in words(one)]
    step = Step(command=_printing(typed, source, first, said), measured=True)
    expect = ExpectedListing(**plan.expect.shared, listings=tuple(listings), miscompiles=miscompiles)
    is_faithful = plan.main_attempt.is_faithful and _pipeline(step.command) in map(_pipeline, typed)
    attempt = Attempt(origin="listing", steps=(step,), expect=expect, is_faithful=is_faithful)
    return plan.with_attempts(*plan.attempts, attempt)


def _pipeline(command: str) -> list[str]:
    return [program_of(command), *re.findall(r" -O\w*", command)]


def _outputs(shown: Sequence[ShownCode], source: str, *, miscompiles: bool) -> list[ShownCode]:
    """The blocks that are output of `source`, less those whose role stays open."""
    found = []
    for one in shown:
        if one.target_function and "@src" in source:
            role = "wrong" if miscompiles else "expected"
            found.append(ShownCode(role=role, language="llvm", text=one.target_function))
        elif "".join(source.split()) not in "".join(one.text.split()):
            found.append(one)

    def is_the_complaint(code: ShownCode) -> bool:
        """Output that nothing contrasts with, or only what was expected."""
        others = (one.role for one in found if one.language == code.language and one is not code)
        return all(role == "expected" for role in others) and (miscompiles or code.language == "assembly")

    return [one for one in found if one.role or is_the_complaint(one)]


def _listing(code: ShownCode) -> Listing:
    functions = read_functions(code.text, code.language)
    names = tuple(name for name, _ in functions)
    is_excerpt = "" in names or bool(re.search(r"^\W*(?:\.\.\.|…)", code.text, re.MULTILINE))
    instructions = tuple(one for _, body in functions for one in body)
    return Listing(
        role=code.role or "wrong",
        language=code.language,
        functions=() if is_excerpt else names,
        instructions=instructions,
    )


def _input(source: File, names: Sequence[str]) -> Listing:
    functions = read_functions(source.text, "llvm")
    chosen = [one for one in functions if one[0] in names] or functions
    instructions = tuple(one for _, body in chosen for one in body)
    return Listing(role="input", language="llvm", functions=tuple(names), instructions=instructions)


def _printing(commands: Sequence[str], source: File, wanted: ShownCode, said: RerunFacts) -> str:
    """The report's own command where it has one for this kind of output."""
    is_ir, wants_ir = language_of(source.name) == "llvm", wanted.language == "llvm"
    tool = ("opt" if wants_ir else "llc") if is_ir else None
    fitting = [one for one in commands if program_of(one) == tool] or commands
    command = min(fitting, key=lambda one: not re.search(r" -O[1-3szf]", one))
    typed = _without_output(command)
    if tool == "opt" and typed[0] != tool:
        typed = ["opt", f"-passes={said.pass_name}" if said.pass_name else "-O2", source.name]
    elif tool == "llc" and typed[0] != tool:
        selector = ["-global-isel"] if said.names_global_isel else []
        typed = ["llc", *selector, *(word for word in typed if word.startswith("-mcpu=")), source.name]
    if tool == "opt":
        return " ".join([*typed, "-S", "-o", "-"])
    added = [] if tool else _compiler_flags(typed, said, wants_ir=wants_ir)
    if " -S" in command and ("-emit-llvm" in command) == wants_ir:  # it printed this very output
        added = [flag for flag in added if flag != "-O2"]
    target = None if wants_ir else target_of(wanted.text)
    if target == "x86_64":
        added += ["--x86-asm-syntax=intel" if tool else "-masm=intel"] if is_intel_syntax(wanted.text) else []
    elif target and not _NAMES_A_TARGET.search(" ".join(typed)) and "target triple" not in source.text:
        added.append(f"-mtriple={target}" if tool else f"--target={target}")
    return " ".join([*typed, *added, "-o", "-"])


def _compiler_flags(typed: Sequence[str], said: RerunFacts, *, wants_ir: bool) -> list[str]:
    line = " ".join(typed)
    level = [] if " -O" in line or said.names_no_optimization else ["-O2"]
    device = ["--cuda-device-only"] if re.search(r"\.(?:cu|hip)\b|-x (?:cuda|hip)", line) else []
    device = [flag for flag in device if flag not in typed]
    return [*level, *device, "-S", *(["-emit-llvm"] if wants_ir else [])]


def _without_output(command: str) -> list[str]:
    typed = list(takewhile(lambda word: not re.match(r"\||[12&]?>", word), words(command)))
    return [
        word
        for before, word in zip(["", *typed], typed, strict=False)
        if "-o" not in (before, word)
        and (before in ("-mllvm", "-Xclang") or not _ABOUT_OUTPUT.fullmatch(word))
    ]
