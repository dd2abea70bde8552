"""Signs that a report has numbers, versions or a reproducer. Any sign stops the bot asking for one."""

import re

from bot.extract.document import Document
from bot.model.facts import Offer

_SIGNS: dict[Offer, re.Pattern[str]] = {
    "numbers": re.compile(
        r"""\d\ ?(?:%|[x×]\b|times|[mnuµ]?s\b|sec|min|hour|cycles|[a-z]{1,8}/s|fps|[gt]flop) | twice
              | \bhalf\b | doubl
          | magnitude | !\[ | <img | /assets/ | /files/\d | \blnt\b | time-tracker | quick-bench
          | \|[^|\d\n]*+\d[^|\n]*+\|""",
        re.VERBOSE,
    ),
    "reproducer": re.compile(
        r"""https?://(?!(?:github\.com/llvm/llvm-project/(?:commit|issues|pull|compare)|reviews\.llvm|llvm\.org/bz))
          | (?<!/)\b(?:github|gitlab)\.com/(?!llvm/)
          | attach | \bspec(?:\b|\d|cpu|int|fp) | \b[1-8]\d\d\.[a-z]{3} | test-suite | tsvc
          | polyhedron | coremark
          | benchmark | dhrystone | polybench | \w\.(?:c|cc|cpp|cu|hip|f90|ll|py)\b""",
        re.VERBOSE,
    ),
}
_A_BUILD = re.compile(
    r"\b\d+\.\d+(?:\.\d+)?\b(?! ?(?:%|x|[mnu]?s\b))|\b\d{4}-\d\d-\d\d\b|\b(?=[a-f]*\d)[0-9a-f]{7,40}\b"
)
TRACKING = re.compile(r"track(?:ing|er)|\bmeta\b|umbrella|checklist")
_NO_COMPLAINT = re.compile(
    rf"{TRACKING.pattern}|\brfc\b|proposal|feature request|question|\?$|investigate|look into|\btodo\b"
    r"|back-?port|cherry|release/\d|^(?:\W*\[[^\]]*\])*\W*(?:add|support|implement|document|enable|improve|remove|delete)\b"
)


def read_offers(document: Document) -> tuple[Offer, ...]:
    text = "\n".join(block.lower for block in document.abridged)
    # A report with code needs no numbers: the code shows the missed optimization.
    has_code = any(line.kind in ("source", "command") for line in document.lines)
    offers = {offer for offer, sign in _SIGNS.items() if has_code or sign.search(text)}
    # Two versions, dates or commits, or a link to a change or to LNT, date the problem.
    if len(set(_A_BUILD.findall(text))) > 1 or any(sign in text for sign in ("/pull/", "/commit/", "//lnt.")):
        offers.add("versions")
    return tuple(sorted(offers))


def is_complaint(document: Document) -> bool:
    return not _NO_COMPLAINT.search(document.title.lower)
