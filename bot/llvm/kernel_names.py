"""Whether a kernel that was built or profiled is the one that a report names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.llvm.symbols import readable_name

_NUMBER = re.compile(r" \(\d+\)$")  # of an overload
_LINE = re.compile(r"(?::|_l)(\d+)$")
# Tools and people spell one template argument in several ways: `16u`, `(unsigned int)16` and `16`.
_SPELLING = re.compile(r"\([\w :]+\)(?=-?\d)|(?<=\d)[uUlL]+\b|(?<=unsigned) int\b|\b(?:\w+::)+|\s")
_PLACEHOLDER = re.compile(r"[A-Z]|\.\.\.|…|")
_CONSTANTS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class _Name:
    scopes: list[tuple[str, list[str]]]  # each namespace, class or function, with its template arguments
    line: str | None  # an OpenMP region's


def is_reported(kernel: str, reported: Sequence[str]) -> bool:
    """Both are symbols or names. What the report leaves out, such as a namespace, may be anything."""
    built = _parse(kernel)
    return any(_fits(built, one) and _is_on_line(built, one) for one in map(_parse, reported))


def meant_by(reported: str, kernels: Collection[str]) -> list[str]:
    """The kernels that a report's symbol or name stands for. A closer match rules out the looser ones."""
    if reported.startswith("_Z") and (symbol := reported.removesuffix(".kd")) in kernels:
        return [symbol]  # overloads differ only in their symbols
    wanted = _parse(reported)
    fitting = {kernel: name for kernel in kernels if _fits(name := _parse(kernel), wanted)}
    # A pasted function's lines may have moved, which does not matter if it has only one region.
    if len(fitting) > 1:
        fitting = {kernel: name for kernel, name in fitting.items() if _is_on_line(name, wanted)}
    in_that_scope = [kernel for kernel, name in fitting.items() if len(name.scopes) == len(wanted.scopes)]
    return in_that_scope or list(fitting)


def function_of(kernel: str) -> str:
    """`scale` for `ns::scale<float>`."""
    return _parse(kernel).scopes[-1][0]


def _fits(built: _Name, wanted: _Name) -> bool:
    return len(wanted.scopes) <= len(built.scopes) and all(
        ours == theirs and _has_arguments(given, asked)
        for (ours, given), (theirs, asked) in zip(built.scopes[::-1], wanted.scopes[::-1], strict=False)
    )


def _has_arguments(given: Sequence[str], asked: Sequence[str]) -> bool:
    """A report may leave out default arguments, and a profiler all of them."""
    return all(
        one == other or _PLACEHOLDER.fullmatch(other) for one, other in zip(given, asked, strict=False)
    )


def _is_on_line(built: _Name, wanted: _Name) -> bool:
    return None in (built.line, wanted.line) or built.line == wanted.line


def _parse(kernel: str) -> _Name:
    name, *line = _LINE.split(readable_name(_NUMBER.sub("", kernel)))
    scopes = []
    for scope in _split(name, "::"):
        word, _, arguments = scope.partition("<")
        plain = (_SPELLING.sub("", one) for one in _split(arguments.removesuffix(">"), ","))
        scopes.append((word, [_CONSTANTS.get(one, one) for one in plain] if arguments else []))
    return _Name(scopes, line[0] if line else None)


def _split(text: str, separator: str) -> list[str]:
    """Only outside brackets."""
    parts, start, depth = [], 0, 0
    for mark in re.finditer(rf"[<>()]|{separator}", text):
        depth += (mark[0] in "<(") - (mark[0] in ">)")
        if depth == 0 and mark[0] == separator:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return [*parts, text[start:]]
