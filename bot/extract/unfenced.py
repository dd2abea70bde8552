"""Telling code, commands and dumps from prose where no fence says which is which."""

import re
from collections.abc import Sequence
from itertools import accumulate

from bot.llvm.line_kinds import is_code

_CODE_END = ("{", "}", "};", ");", " \\", "*/")
_CODE_BEFORE_COMMENT = re.compile(r"[;{}] *(?://|/\*)")
_PLAIN_WORD = re.compile(r"(?<!\S)[(\"*]{0,2}[A-Za-z][a-z']*[.,:?!)\"*]{0,3}(?!\S)")
_SENTENCE_WORD = re.compile(
    r"(?<!\S)(?:the|is|are|was|that|with|I|we|it|of|to|this|but|when|on|and|a)(?!\S)", re.IGNORECASE
)
_INLINE_CODE = re.compile(r"`[^`]{1,200}`|https?://\S+")
_SAMPLE = 400


def _is_code(line: str) -> bool | None:
    """None when the line alone does not tell."""
    sample = line[:_SAMPLE]
    if is_code(sample) or _CODE_BEFORE_COMMENT.search(sample):
        return True
    sample = _INLINE_CODE.sub("it", sample)
    tokens, words = len(sample.split()), len(_PLAIN_WORD.findall(sample))
    wordy = words >= 0.5 * tokens
    sentence = wordy and words >= 3 and bool(_SENTENCE_WORD.search(sample))
    if line.startswith(("- ", "* ")) and line[2:3].isalpha() and not any(mark in sample for mark in "={}"):
        return False if words >= 3 else None
    if line.endswith(_CODE_END) or (line.endswith(";") and not sentence):
        return not (sentence and words >= 8)
    if sentence or (wordy and words >= 2 and line[0].isupper() and line[-1] in ".:?!"):
        return False
    if line.startswith(("##", "**")) or "`" in line:
        return False
    return None


def is_mostly_code(lines: Sequence[str]) -> bool:
    """People indent sentences too, so indentation alone does not make code."""
    looks = [_is_code(line.strip()) for line in lines if line.strip()]
    return looks.count(True) >= max(1, looks.count(False))


def code_lines(lines: Sequence[str], *, presumed: bool = False) -> list[bool]:
    """Which of one paragraph's lines are code. An unclear line goes with its neighbours."""
    looks = [_is_code(line.strip()) if line.strip() else None for line in lines]
    first = next((look for look in looks if look is not None), presumed)
    return list(accumulate(looks, lambda last, look: last if look is None else look, initial=first))[1:]
