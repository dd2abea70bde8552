"""The `/triage culprit=… good=… bad=… slowdown=…` command, as a maintainer types it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt

from bot.model.text import normalize

USAGE = (
    "Usage: /triage culprit=COMMIT|#PULL good=COMMIT|RELEASE bad=COMMIT|RELEASE slowdown=1.5|30%. "
    "Give any of the four; the value none clears one."
)
_MARKDOWN = MarkdownIt("commonmark").disable(["inline", "text_join", "lheading"])
_COMMAND = re.compile(r" {0,3}/triage(?!\S)", re.IGNORECASE)
_PAIR = re.compile(r"(\w+) ?= ?(\S+)|\S+")
_COMMIT = re.compile(r"(?:https://github\.com/llvm/llvm-project/commit/)?([0-9a-f]{7,40})")
_PULL = re.compile(r"(?:https://github\.com/llvm/llvm-project/pull/|#|pr#?)?([1-9]\d{0,5})/?")
_RELEASE = re.compile(r"(?:(?:llvm|llvmorg|clang)-?)?([1-9]\d?)(?:\.(?:\d{1,2}|x)){0,2}")
_SLOWDOWN = re.compile(r"\+?(\d{1,6}(?:[.,]\d{1,6})?)([x×%]?)")
EXPECTED_VALUES = {
    "culprit": "a commit or a pull request",
    "good": "a commit or a release",
    "bad": "a commit or a release",
    "slowdown": "a ratio or a percentage above zero",
}


class CorrectionError(ValueError):
    """A malformed `/triage`. The message quotes nothing from the comment, so it is safe to post."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} {USAGE}")


@dataclass(frozen=True)
class Correction:
    """One `key=value`. With none of the four values, it clears the fact."""

    key: str
    start: int
    end: int
    sha: str | None = None
    pull: int | None = None
    release: str | None = None
    ratio: float | None = None


def parse_correction(body: str) -> tuple[Correction, ...] | None:
    """None when no line of the comment, outside code and quotes, starts with `/triage`.

    A bare `/triage` corrects nothing, and only calls the bot in.
    """
    if "/triage" not in body.lower():
        return None
    text = normalize(body)
    commands = list(_arguments(text))
    pairs = (pair for start, end in commands for pair in _PAIR.finditer(text, start, end))
    return tuple(map(_correction, pairs)) if commands else None


def _arguments(text: str) -> Iterator[tuple[int, int]]:
    paragraphs = (
        token for token in _MARKDOWN.parse(text) if token.type == "paragraph_open" and token.level == 0
    )
    shown = {number for token in paragraphs if token.map for number in range(*token.map)}
    start = 0
    for number, line in enumerate(text.split("\n")):
        if number in shown and (command := _COMMAND.match(line)):
            yield start + command.end(), start + len(line)
        start += len(line) + 1


def _correction(pair: re.Match[str]) -> Correction:
    key = (pair[1] or "").lower()
    if key not in EXPECTED_VALUES:
        raise CorrectionError("Each argument must be culprit=, good=, bad= or slowdown= with a value.")
    value, (start, end) = pair[2].lower().rstrip(",;").strip("`"), pair.span(2)
    if value == "none":
        return Correction(key, start, end)
    if key == "slowdown":
        if (figure := _SLOWDOWN.fullmatch(value)) and (number := float(figure[1].replace(",", "."))) > 0:
            return Correction(
                key, start, end, ratio=round(1 + number / 100, 6) if figure[2] == "%" else number
            )
    elif commit := _COMMIT.fullmatch(value):
        return Correction(key, start, end, sha=commit[1])
    elif key == "culprit" and (pull := _PULL.fullmatch(value)):
        return Correction(key, start, end, pull=int(pull[1]))
    elif key != "culprit" and (release := _RELEASE.fullmatch(value)):
        return Correction(key, start, end, release=release[1])
    raise CorrectionError(f"The value of {key} must be {EXPECTED_VALUES[key]}.")
