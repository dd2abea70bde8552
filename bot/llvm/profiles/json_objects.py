"""Finds JSON objects among other output, and reads their fields without trusting their types."""

import json
import re
from collections.abc import Iterator
from typing import Any

_OPENING = re.compile(r'\{\s*"')
# Each decoding error costs a pass over the text, so their number is limited.
_MOST_FAILURES = 32


def json_objects(text: str) -> Iterator[tuple[dict[str, Any], int]]:
    """Each outermost object, with the line on which it starts."""
    decoder = json.JSONDecoder(parse_int=float)
    position = counted = line = failures = 0
    while failures < _MOST_FAILURES and (opening := _OPENING.search(text, position)):
        line += text.count("\n", counted, opening.start())
        counted = opening.start()
        try:
            document, position = decoder.raw_decode(text, opening.start())
        except (json.JSONDecodeError, RecursionError):
            failures += 1
            position = opening.end()
        else:
            yield document, line


def objects_in(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    entries = document.get(key)
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def text_in(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    return value if isinstance(value, str) else ""


def number_in(entry: dict[str, Any], key: str) -> float:
    value = entry.get(key)
    return value if isinstance(value, float) else 0.0
