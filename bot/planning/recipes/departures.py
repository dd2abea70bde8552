"""How the steps differ from the report's commands, and whether a pass can still clear the report."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.llvm.flags import for_old_releases_too
from bot.llvm.shell import words
from bot.llvm.tools import OTHER_COMPILERS, TOOLS
from bot.model.notes import Note, note
from bot.model.plan import Plan
from bot.planning.recipes.languages import language_of
from bot.planning.recipes.launchers import has_unknown_launcher, with_compiler_first, without_time_limit
from bot.planning.recipes.statements import program_of

_MAX_NOTES = 6
# Options that choose where files are read and written, and how messages look.
_OF_NO_CONSEQUENCE = re.compile(
    r"""-[cSo] | -[xILlMj].* | -isystem | -Wl,.* | -mllvm | --x86-asm-syntax=.* | --gcc-toolchain=.*
      | -f(no-)?(color-diagnostics|crash-diagnostics|diagnostics-.*|verbose-asm)
      | --target=x86_64.*linux.*""",
    re.VERBOSE,
)
# Not one that names a folder or a file.
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*+)(?!\}?[/.])")
# `A="$A -g"` only adds to what the reporter's shell had.
_ASSIGNED = re.compile(r"""(?<![\w-])(\w++)(?: in |=(?!(?:"[^"\n]{0,500}?|\S{0,500}?)\$\{?\1\b))""")
_SET_HERE = re.compile(r"PWD|HOME|CC|CXX|FC|\w*PATH")
_ONLY_READS = re.compile(r"cat|cp|mv|rm|diff|grep|head|tail|wc|file|llvm-\w+")


class Departure(NamedTuple):
    note: Note
    matters: bool  # the problem may be absent only because of it


def with_departures(plan: Plan, departures: Sequence[Departure], *, has_command: bool = True) -> Plan:
    is_faithful = has_command and not any(one.matters for one in departures)
    attempts = (one.model_copy(update={"is_faithful": is_faithful}) for one in plan.attempts)
    notes = {str(one.note): one.note for one in sorted(departures, key=lambda one: not one.matters)}
    return plan.with_attempts(*attempts).model_copy(update={"departures": tuple(notes.values())[:_MAX_NOTES]})


def left_out(typed: str) -> Departure:
    return Departure(note("command_left_out", typed=typed), matters=True)


def adapted(typed: str, run: str) -> list[Departure]:
    """For a command of the report's steps. Other names for its files are no departure."""
    plain = with_compiler_first(typed)
    before, after = _options(plain.partition("FileCheck")[0]), _options(run)
    if without_time_limit(plain) == typed and before == after and "FileCheck" not in typed:
        return []
    lost = any(re.match(r"--?debug|--sysroot|--gcc-", option) for option in before - after)
    return [Departure(note("command_adapted", typed=typed, command=run), lost or has_unknown_launcher(typed))]


def unknowable(statements: Sequence[str]) -> list[Departure]:
    """Options whose meaning only the reporter's machine knew: an unset variable, or its own processor."""
    script = "\n".join(statements)
    assigned = set(_ASSIGNED.findall(script))
    used = " ".join(one for one in words(script) if not _OF_NO_CONSEQUENCE.fullmatch(one))
    unset = [name for name in _VARIABLE.findall(used) if not (name in assigned or _SET_HERE.fullmatch(name))]
    departures = [Departure(note("variable_unset", name=f"${name}"), matters=True) for name in unset]
    return departures + for_own_processor(script)


def for_own_processor(text: str) -> list[Departure]:
    """For commands, a script or a build file."""
    native = re.findall(r"--?m(?:arch|cpu|tune)=native\b", re.sub(r"(?m)^\s*#.*", "", text))
    return [Departure(note("native_processor", option=one), matters=True) for one in native]


def rebuilt(typed: str, run: str) -> list[Departure]:
    """For a command that only gave its flags to ours, such as a crash dump's."""
    before = _options(for_old_releases_too(typed.replace(" -target ", " --target=")))
    different = {one for one in before ^ _options(run) if not _OF_NO_CONSEQUENCE.fullmatch(one)}
    # Compiler Explorer adds -g to every command.
    matters = any(not ("<source>" in typed and re.fullmatch(r"-g(?:dwarf-\d)?", one)) for one in different)
    return [Departure(note("command_adapted", typed=typed, command=run), matters)] if different else []


def may_affect_the_compiler(statement: str) -> bool:
    """Whether it is an unknown compiler, a pipe into one of our tools, or a limit or options for them."""
    typed, program = words(statement), program_of(statement)
    if program == "ulimit" or ("|" in typed and set(typed) & set(TOOLS)):
        return True
    if re.match(r"alias \S+=.* -\w|make .*FLAGS=", statement):
        return True
    is_known = _ONLY_READS.fullmatch(program) or set(typed) & set(OTHER_COMPILERS)
    return not is_known and bool(_options(statement)) and any(map(language_of, typed))


def _options(command: str) -> set[str]:
    return {plain for word in words(command) if re.match(r"-.", plain := re.sub("[\"']", "", word))}
