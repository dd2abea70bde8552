"""A report's first error, and the place in LLVM's source where its assertion failed."""

import re

from bot.llvm.crash_match import is_telling

_ERROR = re.compile(r"(?:rror|atal) {0,4}: +(.{10,200})")
_FILE_AND_LINE = r"(?P<file>\w{1,60}\.(?:cpp|h|inc))(?::|\(|#L)(?P<line>\d{1,6})"
_FAILED_AT = (
    re.compile(rf"(?:Assertion failure|UNREACHABLE executed) at (?:\S{{0,300}}[/\\])?{_FILE_AND_LINE}"),
    re.compile(rf"[/\\ ]{_FILE_AND_LINE}: [^\n]{{0,1000}}Assertion"),
)


def first_error(text: str) -> str | None:
    """Later errors mostly follow from the first."""
    return next(filter(is_telling, (found[1].strip() for found in _ERROR.finditer(text))), None)


def failed_at(text: str) -> tuple[str, str] | None:
    """The source file and the line of the assertion that a text quotes."""
    found = next(filter(None, (pattern.search(text) for pattern in _FAILED_AT)), None)
    return (found["file"], found["line"]) if found else None


def names_place(text: str, file: str, line: str) -> bool:
    return bool(re.search(rf"\b{re.escape(file)}(?::|\(|#L){line}\b", text))


def is_raised_for_others(text: str, file: str) -> bool:
    """An assertion in a public header, such as a failed cast's, has callers all over the compiler."""
    return bool(re.search(rf"include[/\\]\S{{0,100}}\b{re.escape(file)}", text))
