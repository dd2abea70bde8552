"""References to a change: a commit's hash of any length, or "#123" for a pull request."""

import re

SHORTEST_HASH = 7

_HASH = re.compile(rf"[0-9a-f]{{{SHORTEST_HASH},40}}")
_NUMBER = re.compile(r"(?:#|pr\s*#?|\S*/(?:pull|issues)/)([0-9]{1,18})(?:[/#]\S*)?")


def parse_reference(text: str) -> str | None:
    """From "PR 123", "#123", a hash, or the address of either on GitHub."""
    text = text.strip().lower()
    if number := _NUMBER.fullmatch(text):
        return f"#{int(number[1])}"
    text = text.rpartition("/commit/")[2]
    return text if _HASH.fullmatch(text) else None


def shorter_spellings(sha: str) -> list[str]:
    return [sha[:length] for length in range(SHORTEST_HASH, len(sha))]


def is_same_change(one: str, other: str) -> bool:
    return one == other or (one[0] != "#" and (one.startswith(other) or other.startswith(one)))
