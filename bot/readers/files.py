"""Reading reports from files, each recognised by its content."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from bot.model.errors import first_problem
from bot.model.report import Report
from bot.readers.github_json import report_from_json
from bot.readers.mail import read_mail

MAX_FILE_BYTES = 1024**3
_PIECE_BYTES = 1024**2

_JSON_START = re.compile(
    r"""\s*(?:
        \{
      | \[\s*(?:\{|\]?\s*\Z)                        # not any bracket: titles begin "[OpenMP]"
      | \[\s*(?:null|\d+|"[^"\n]*")\s*(?:,|\]\s*\Z)  # an array whose first element is no report
      | \S.*\n\{.*"title"\s*:                        # JSON Lines with a bad first line
    )""",
    re.VERBOSE,
)
# JSON as it is pasted from a page or an editor: in a fence, or under comment lines.
_WRAPPED_JSON = re.compile(r"""(?:\s*(?://.*|(?P<fence>`{3,}|~{3,})\w* *)\n){1,20}(?=[\s\[]*\{\s*")""")
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")
_BETWEEN_ELEMENTS = re.compile(r"[\s\ufeff,\[\]]*")


@dataclass(frozen=True)
class BadReport:
    """A report that could not be read. `error` names the file, the place and the cause."""

    error: str


def read_files(paths: Iterable[str | Path], *, numbered: bool = False) -> Iterator[Report | BadReport]:
    """The reports of each file in order; "-" is standard input. With `numbered`, each needs a number."""
    for path in paths:
        name = "standard input" if str(path) == "-" else str(path)
        try:
            text = _read_text(path)
        except OSError as error:
            yield BadReport(f"{name}: {error.strerror}")
        except ValueError as error:
            yield BadReport(f"{name}: {error}")
        else:
            for line, value in _values(text):
                yield _report(value, f"{name}, line {line}", numbered)


def _read_text(path: str | Path) -> str:
    if str(path) == "-":
        data = _read_input()
        size = len(data)
    else:
        size = Path(path).stat().st_size
        data = Path(path).read_bytes() if size <= MAX_FILE_BYTES else b""
    if size > MAX_FILE_BYTES:
        raise ValueError("larger than the limit of 1 GiB; split it")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line, byte = error.object.count(b"\n", 0, error.start) + 1, error.object[error.start]
        cause = f"line {line} is not {error.encoding.upper()} text (byte 0x{byte:02x})"
        raise ValueError(f"{cause}; save the file as UTF-8") from None
    if not text.strip():
        raise ValueError("empty")
    if "\0" in text[:200]:
        raise ValueError("not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_input() -> bytes:
    """Reads in pieces, because one `read(n)` allocates all n bytes."""
    pieces = iter(partial(sys.stdin.buffer.read, _PIECE_BYTES), b"")
    return b"".join(islice(pieces, MAX_FILE_BYTES // _PIECE_BYTES + 1))


def _values(text: str) -> Iterator[tuple[int, object]]:
    if wrapper := _WRAPPED_JSON.match(text):
        inner = text[wrapper.end() :].rstrip().removesuffix(wrapper["fence"] or "")
        yield from _json_values("\n" * wrapper[0].count("\n") + inner)
    elif _JSON_START.match(text):
        yield from _json_values(text)
    elif mail := read_mail(text):
        yield 1, mail
    else:
        title, _, body = text.lstrip().partition("\n")
        body = re.sub(r"\A={3,} *\n", "", body)
        yield 1, {"title": re.sub(r"^#+\s+", "", title).strip(), "body": body.strip("\n")}


def _json_values(text: str) -> Iterator[tuple[int, object]]:
    """Each value of an array, of JSON Lines or of objects in a row, with its line; or else the error."""
    decoder = json.JSONDecoder()
    between = _BETWEEN_ELEMENTS if text.lstrip().startswith("[") else _BETWEEN_VALUES
    line, start, end = 1, 0, 0
    while (gap := between.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            value = ValueError(f"not valid JSON ({cause} at line {error.lineno}, column {error.colno})")
            end = _next_object(text, start)
        except (RecursionError, ValueError):
            value, end = (
                ValueError("not valid JSON (nested too deeply, or too long a number)"),
                _next_object(text, start),
            )
        yield line, value


def _next_object(text: str, start: int) -> int:
    """Where to resume after broken JSON: at the next object with the same indentation."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    indent = before[: len(before) - len(before.lstrip())]
    found = text.find(f"\n{indent}{{", start)
    return found if found >= 0 else len(text)


def _report(value: object, place: str, numbered: bool) -> Report | BadReport:
    if isinstance(value, ValueError):
        return BadReport(f"{place}: {value}")
    try:
        report = report_from_json(value)
    except ValidationError as error:
        return BadReport(f"{place}: {first_problem(error)}")
    if numbered and report.number is None:
        return BadReport(f"{place}: number: needed to store a report")
    return report
