"""Which comparison is the report's headline, and the order of the rest."""

import math
from collections.abc import Sequence
from itertools import chain, zip_longest

from bot.extract.performance.candidates import CandidateGroup, TimingCandidate

# Measurements within this ratio are treated as equal.
_NOISE = 1.01
_MOST_FINDINGS = 20


def most_telling_first(
    findings: Sequence[CandidateGroup], phase: str
) -> tuple[TimingCandidate | None, list[TimingCandidate]]:
    """The headline, if anything got slower, and every comparison. `findings` are in the order of the text."""
    slower = [kept for finding in findings if (kept := [entry for entry in finding if _is_slower(entry)])]
    headline = _headline(slower, phase) if slower else None
    # Interleave the groups, so that one long table cannot crowd out the others.
    ranked = [entry for entry in chain.from_iterable(zip_longest(*slower[:_MOST_FINDINGS])) if entry]
    others = [entry for finding in findings for entry in finding if not _is_slower(entry)]
    return headline, ([headline] if headline else []) + ranked + others


def _is_slower(comparison: TimingCandidate) -> bool:
    return comparison.ratio > (_NOISE if comparison.after else 1)


def _headline(findings: list[CandidateGroup], phase: str) -> TimingCandidate:
    """The report's first claim, replaced by the measured figures behind it if there are any."""
    measured = [finding for finding in findings if finding[0].after]
    lead = _lead([finding for finding in findings if (finding[0].phase or phase) == phase] or findings)
    if not lead.after:
        lead = _described_pair(lead, measured) or lead
    return _unrounded(lead, measured)


def _lead(findings: list[CandidateGroup]) -> TimingCandidate:
    """The first stated ratio, or else the first measured pair, preferring the whole application."""
    stated = [finding[0] for finding in findings if not finding[0].after]
    stated.sort(key=lambda words: not words.explicit and words.where.source != "title")
    if stated and stated[0].scope != "kernel":
        return stated[0]
    whole = [entry for finding in findings for entry in finding if entry.scope == "application"]
    unscoped = [finding[0] for finding in findings if finding[0].scope is None]
    return (whole or stated or unscoped or findings[0])[0]


def _described_pair(words: TimingCandidate, measured: list[CandidateGroup]) -> TimingCandidate | None:
    """The measured pair that matches a stated ratio. Among many pairs, the match must be close."""
    may_be_a_kernel = words.scope == "kernel" or len(measured) == 1
    described = [
        pair
        for finding in measured
        for pair in finding
        if agrees(words, pair, loosely=len(finding) <= 2 and (may_be_a_kernel or pair.scope != "kernel"))
    ]
    return min(described, key=lambda pair: abs(math.log(pair.ratio / words.ratio)), default=None)


def agrees(words: TimingCandidate, pair: TimingCandidate, *, loosely: bool) -> bool:
    """People round, and take a percentage of either figure: 2 s to 3 s is called 33% as well as 50%."""
    if words.scope == "application" and pair.scope == "kernel":
        return False
    share = math.log(pair.ratio) / math.log(words.ratio)
    if not loosely:
        return 0.9 <= share <= 1.1
    of_the_larger = 1 / (2 - words.ratio) if words.ratio < 2 else words.ratio
    return 0.7 <= share <= (3 if words.at_least else 1.4) or abs(pair.ratio / of_the_larger - 1) < 0.05


def _unrounded(lead: TimingCandidate, measured: list[CandidateGroup]) -> TimingCandidate:
    """Replaces rounded figures, as in "from about 2 to 78 minutes", by exact ones from elsewhere."""
    elsewhere = (pair for finding in measured if lead not in finding for pair in finding)
    alike = [pair for pair in elsewhere if _has_same_figures(lead, pair)]
    exact = max(alike, key=digits_of, default=lead)
    return (
        exact if (lead.at_least and not exact.at_least) or digits_of(lead) <= 2 < digits_of(exact) else lead
    )


def _has_same_figures(one: TimingCandidate, other: TimingCandidate) -> bool:
    slack = 3 if one.at_least else 1.25
    return all(
        ours
        and theirs
        and ours.unit.dimension == theirs.unit.dimension
        and 1 / slack < ours.cost / theirs.cost < slack
        for ours, theirs in ((one.before, other.before), (one.after, other.after))
    )


def digits_of(pair: TimingCandidate) -> int:
    figures = (f"{quantity.value:.6g}" for quantity in (pair.before, pair.after) if quantity)
    return max((len(figure.replace(".", "").strip("0")) for figure in figures), default=0)
