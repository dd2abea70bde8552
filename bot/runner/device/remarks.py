"""What OpenMP's optimization remarks say of each kernel. Where they contradict the image, it is right."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from posixpath import basename, join, normpath
from typing import NamedTuple

from bot.llvm.kernel_names import function_of
from bot.model.kernel_changes import figure_changes, pair_up
from bot.model.result import KernelFigures, SourceLine
from bot.runner.build import Build
from bot.runner.checks.case import Case
from bot.runner.device.units import TranslationUnit
from bot.runner.sandbox.bubblewrap import JOB

WRAPPER = "/triage/remarks.sh"
# A compilation puts the place before "remark:", and a link puts it after.
_REMARK = re.compile(
    r"^(?:remark: )?(?:([^:\n]{1,500}):(\d{1,7}):(\d{1,5}): )?(?:remark: )?(.{0,500}?) \[OMP(\d{3})\]",
    re.MULTILINE,
)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_ON_STACK, _IN_SHARED, _GLOBALIZED = 110, 111, 112
_MADE_SPMD, _PREVENTS_SPMD = 120, 121
_MACHINE_REMOVED, _OWN_MACHINE, _MACHINE_WITH_FALLBACK, _UNKNOWN_CALL = 130, 131, 132, 133
_MACHINES = (_MACHINE_REMOVED, _OWN_MACHINE, _MACHINE_WITH_FALLBACK)
_MAX_RECORDS, _MAX_BYTES, _MAX_FILES, _MAX_LINES = 2000, 2**22, 200, 1000
# The least that the runtime's stack for globalized variables adds to a kernel's shared memory.
_SHARED_STACK = 512
_FUNCTION_HEAD = re.compile(
    r"\b(?!(?:for|if|while|switch|catch|constexpr)\b)"
    r"(\w+) ?\((?:[^(){};#]|\([^(){};]*\)){0,500}\)[\s\w]{0,40}\{"
)
_DIRECTIVE = re.compile(r'(?:#\s*pragma |\(")omp .*')
_SOURCE_TOKEN = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'\\?.'|([(){};])""")


class Location(NamedTuple):
    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Remarks:
    """Sets, because the same remark comes several times, from the compilation and from the link."""

    places: Mapping[int, set[Location]]  # by the remark's number
    # By the file and line of a kernel: what prevents SPMD mode, each with a rank. The surest has the least.
    blockers: Mapping[tuple[str, int], set[tuple[int, Location]]]
    source: Callable[[str], Sequence[str]]  # a file's lines
    helpers: Mapping[Location, str]  # the functions of the variables that are declared apart from any region


def sides_to_ask(case: Case, sides: Sequence[Sequence[KernelFigures]]) -> range:
    """The sides that are built again for their remarks, which are worth it only with something to explain.

    The first build cannot give them: they need line tables, which change what the optimizer does.
    """
    if (
        case.shown
        or case.expect.kind not in ("slowdown", "codegen")
        or not any(one.mode for one in sides[-1])
    ):
        return range(0)
    pairs = [(good, bad) for good, bad in pair_up(sides[0], sides[-1]) if bad.mode]
    growth = (figure_changes(*pair).get("shared_bytes") for pair in pairs)
    if case.plan.searches.explain or any(one and one.bad - one.good >= _SHARED_STACK for one in growth):
        return range(len(sides))
    fell_back = any(bad.mode == "generic" and (good.mode != "generic" or good is bad) for good, bad in pairs)
    return range(len(sides) - fell_back, len(sides))


def read_remarks(side: Build, units: Sequence[TranslationUnit]) -> Remarks | None:
    """None unless openmp-opt ran on all the code, since its silence would then mean nothing."""
    names = side.names_in("state/remarks")
    units = [unit for unit in units if unit.model == "openmp"]
    if not (0 < len(names) <= _MAX_RECORDS and all(map(_is_optimized, units))):
        return None
    # A link repeats the paths that the compilations were given, which may be relative to other folders.
    # Flang drops the first slash of a full path.
    folders = dict.fromkeys([*(unit.call.folder for unit in units), "/"])

    @cache
    def source(path: str) -> Sequence[str]:
        is_readable = path.startswith(f"{JOB}/") and source.cache_info().currsize < _MAX_FILES
        return side.read(path.removeprefix(f"{JOB}/"), _MAX_BYTES).split("\n") if is_readable else [""]

    @cache
    def resolve(folder: str, file: str) -> str:
        paths = [normpath(join(one, file)) for one in (folder, *folders)]
        return next((path for path in paths if source(path) != [""]), paths[0])

    places = defaultdict[int, set[Location]](set)
    blockers = defaultdict[tuple[str, int], set[tuple[int, Location]]](set)
    for name in names:
        folder, _, said = side.read(f"state/remarks/{name}", _MAX_BYTES).partition("\n")
        # No remark names its kernel. But a kernel's obstacles come just before and after its state machine.
        waiting, latest = set[tuple[int, Location]](), set[tuple[int, Location]]()
        for file, line, column, words, code in _REMARK.findall(_COLOURS.sub("", said)):
            place = Location(resolve(folder, file) if file else "", int(line or 0), int(column or 0))
            places[number := int(code)].add(place)
            if number == _PREVENTS_SPMD:
                # Without the advice it is no call, and may be a store that SPMD mode could guard.
                waiting.add((0 if "spmd_amenable" in words else 2, place))
            elif number == _UNKNOWN_CALL:
                latest.add((1, place))
            elif number in (_MADE_SPMD, *_MACHINES):
                latest = blockers[place.file, place.line]
                latest |= waiting
                waiting = set()
    variables = sorted(places[_GLOBALIZED] | places[_IN_SHARED])[:_MAX_RECORDS]
    helpers = {one: function for one in variables if (function := _helper(source(one.file), one.line))}
    return Remarks(places, blockers, source, helpers)


def _is_optimized(unit: TranslationUnit) -> bool:
    levels = [flag for flag in unit.flags if re.fullmatch(r"-O\w*", flag)]
    return levels[-1:] not in ([], ["-O0"]) and not any(one.endswith("-opt-disable") for one in unit.flags)


def with_remarks(kernel: KernelFigures, remarks: Remarks) -> KernelFigures:
    if not (kernel.mode and (named := re.search(r":(\d+)(?: \(\d+\))?$", kernel.name))):
        return kernel
    line = int(named[1])
    files = {place.file for places in remarks.places.values() for place in places if place.line}
    # A file that cannot be read may be the kernel's, unless it is a header of the system's.
    is_sure = all(remarks.source(file) != [""] or not file.startswith(("/job", "/tmp")) for file in files)
    own = [file for file in files if _has_region(remarks.source(file), line, function_of(kernel.name))]
    if len(own) > 1 or not (own or is_sure):
        return kernel
    file = own[0] if own else ""
    region = _statement(remarks.source(file), line)

    def at(*numbers: int) -> set[Location]:
        return {place for number in numbers for place in remarks.places.get(number, ()) if place.line}

    def own_variables(places: set[Location]) -> list[SourceLine] | None:
        """Unknown if it seems to have none, but may reach a function that has some."""
        helpers = {place: name for place, name in remarks.helpers.items() if place in places}
        ours = {one for one in places if one.file == file and 0 <= one.line - line <= region.count("\n")}
        ours |= {place for place, name in helpers.items() if re.search(rf"\b{name}\b", region)}
        return [*_variables(remarks, ours)] if ours or not helpers else None

    found: dict[str, object] = {
        "globalized": own_variables(at(_GLOBALIZED) - at(_ON_STACK, _IN_SHARED)),
        "moved_to_shared": own_variables(at(_IN_SHARED)),
    }
    if kernel.mode == "generic":
        told = {number for number in _MACHINES if any(place[:2] == (file, line) for place in at(number))}
        if told and kernel.state_machine is None:
            found["state_machine"] = _MACHINE_REMOVED not in told
        found["spmd_blockers"] = _surest(remarks, remarks.blockers.get((file, line), set()))
    return KernelFigures.model_validate(dict(kernel) | found)


def _has_region(lines: Sequence[str], line: int, function: str) -> bool:
    """A kernel's symbol gives its function and line, but not its file."""
    directive = "".join(lines[line - 1 : line]).lower()
    return "target" in directive and ("!$omp" in directive or any(function in one for one in lines[:line]))


def _statement(lines: Sequence[str], line: int) -> str:
    """The text of a function, or of a directive and its statement, that starts on this line."""
    text, depth = "\n".join(lines[line - 1 :][:_MAX_LINES]), 0
    if text.lstrip().startswith("!"):
        return re.split(r"(?im)^\s*(?:!\$omp end target|end (?:subroutine|function|program))", text)[0]
    for token in (token for token in _SOURCE_TOKEN.finditer(text) if token[1]):
        depth += (token[1] in "({") - (token[1] in ")}")
        if depth <= 0 and token[1] in ";}":
            return text[: token.end()]
    return text


def _helper(lines: Sequence[str], line: int) -> str | None:
    """The name of the function around this line, unless that function has target regions itself."""
    first = max(line - _MAX_LINES, 0)
    before = _DIRECTIVE.sub("", "\n".join(lines[first:line])) + "{"
    if not (heads := [*_FUNCTION_HEAD.finditer(before)]):
        return None
    function = _statement(lines, first + 1 + before.count("\n", 0, heads[-1].start()))
    return None if re.search(r"omp\s+target", function) else heads[-1][1]


def _variables(remarks: Remarks, places: set[Location]) -> Iterator[SourceLine]:
    for place in sorted(places):
        name = re.match(r"\w*", _text(remarks, place)[max(place.column, 1) - 1 :])
        yield SourceLine(file=basename(place.file), line=place.line, text=name[0] if name else "")


def _surest(remarks: Remarks, blockers: set[tuple[int, Location]]) -> list[SourceLine]:
    located = sorted(one for one in blockers if one[1].line)
    places = {place[:2]: place for rank, place in located if rank == located[0][0]}.values()
    return [
        SourceLine(file=basename(place.file), line=place.line, text=_text(remarks, place).strip())
        for place in places
    ]


def _text(remarks: Remarks, place: Location) -> str:
    return "".join(remarks.source(place.file)[place.line - 1 : place.line])
