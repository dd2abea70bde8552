"""Reading reports from files, each recognised by its content."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from bot.model.errors import first_problem
from bot.model.report import Report
from bot.readers.github_json import issues_in, report_from_file
from bot.readers.mail import is_mail, read_mails, read_pasted_mail
from bot.readers.markdown import read_markdown
from bot.readers.yaml_reports import read_yaml

MAX_FILE_BYTES = 1024**3
_PIECE_BYTES = 1024**2

_SCALAR = r"""(?:null|true|false|-?\d[\d.]*|"(?:[^"\\\n]|\\.)*+")"""
# Not any bracket starts JSON: titles begin "[OpenMP]", "[[nodiscard]]" and "{fmt}".
_JSON_START = re.compile(
    rf"""[\[\]\s,]*+ (?: \{{(?!\w*\}}\ +\w) | \Z | {_SCALAR}\s*+(?:,\s*+(?:[\[{{]|{_SCALAR})|[\]\s,]*+\Z) )
      | (?:{_SCALAR}\s*+\n)++ {_SCALAR}?\Z
      | .*+\n\{{.*"title"\s*:   # JSON Lines with a bad first line""",
    re.VERBOSE,
)
# JSON as it is pasted from a page or an editor: in a fence, or under comment lines.
_WRAPPED_JSON = re.compile(r"""(?:\s*+(?://.*|(?P<fence>`{3,}|~{3,})\w* *)\n){1,20}(?=[\s\[]*\{\s*")""")
_BETWEEN_VALUES = re.compile(r"[\s\ufeff,\[\]]*")


@dataclass(frozen=True)
class BadReport:
    """A report that could not be read. `error` names the file, the place and the cause."""

    error: str


def read_files(paths: Iterable[str | Path], *, numbered: bool = False) -> Iterator[Report | BadReport]:
    """The reports of each file in order; "-" is standard input. With `numbered`, each needs a number."""
    for path in paths:
        name = "standard input" if str(path) == "-" else str(path)
        try:
            for place, value in _values(_read(path)):
                yield _report(value, f"{name}, {place}", numbered)
        except OSError as error:
            yield BadReport(f"{name}: {error.strerror}")
        except UnicodeDecodeError as error:
            line, byte = error.object.count(b"\n", 0, error.start) + 1, error.object[error.start]
            cause = f"line {line} is not {error.encoding.upper()} text (byte 0x{byte:02x})"
            yield BadReport(f"{name}: {cause}; save the file as UTF-8")
        except ValueError as error:
            yield BadReport(f"{name}: {error}")


def _read(path: str | Path) -> bytes:
    """Without UTF-16, UTF-32 and CR, but not decoded, because a mail names its own charset."""
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb") as file:
        pieces = iter(partial(file.read, _PIECE_BYTES), b"")  # One `read(n)` would allocate all n bytes.
        data = b"".join(islice(pieces, MAX_FILE_BYTES // _PIECE_BYTES + 1))
    if len(data) > MAX_FILE_BYTES:
        raise ValueError("larger than the limit of 1 GiB; split it")
    if (encoding := json.detect_encoding(data)) != "utf-8":
        data = data.decode(encoding).encode()
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _values(data: bytes) -> Iterable[tuple[str, object]]:
    """Each report in GitHub's JSON shape, or else the error, with its place."""
    if is_mail(data.lstrip()):
        return read_mails(data.lstrip())
    if b"\0" in data[:200] or data.startswith(b"%PDF-"):
        raise ValueError("not text; unpack it if it is compressed")
    text = data.decode()
    if wrapper := _WRAPPED_JSON.match(text):
        inner = text[wrapper.end() :].rstrip().removesuffix(wrapper["fence"] or "")
        return _json_values("\n" * wrapper[0].count("\n") + inner)
    if not (start := text.lstrip()):
        raise ValueError("empty")
    if _JSON_START.match(start):
        return _json_values(text)
    return read_yaml(text) or [("line 1", read_pasted_mail(start) or read_markdown(start))]


def _json_values(text: str) -> Iterator[tuple[str, object]]:
    """Decodes arrays element by element, so that a bad one has a line and the rest are still read."""
    decoder = json.JSONDecoder()
    line, start, end, depth, is_broken = 1, 0, 0, 0, False
    while gap := _BETWEEN_VALUES.match(text, end):
        line += text.count("\n", start, gap.end())
        start, depth = gap.end(), depth + gap[0].count("[") - gap[0].count("]")
        if start == len(text):
            break
        try:
            value, end = decoder.raw_decode(text, start)
            found = list(issues_in(value))
        except (RecursionError, ValueError) as error:
            cause = "nested too deeply, or too long a number"
            if isinstance(error, json.JSONDecodeError):
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                cause += f" at line {error.lineno}, column {error.colno}"
            found, end, is_broken = [ValueError(f"not valid JSON ({cause})")], _next_object(text, start), True
        for position, value in enumerate(found, 1):
            yield f"line {line}" + f", item {position}" * (len(found) > 1), value
    if depth > 0 and not is_broken:
        yield f"line {line}", ValueError("not valid JSON (the file ends inside an array)")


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
        report = report_from_file(value)
    except ValidationError as error:
        return BadReport(f"{place}: {first_problem(error)}")
    if numbered and report.number is None:
        return BadReport(f"{place}: number: needed to store a report")
    return report
