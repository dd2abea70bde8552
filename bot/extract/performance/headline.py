"""Which comparison is the report's headline, and the order of the rest."""

import math
from collections.abc import Sequence
from itertools import chain, zip_longest

from bot.extract.performance.comparison import Comparison, Finding

# Two measurements this close are the same, on any machine that people report from.
_NOISE = 1.01


def most_telling_first(findings: Sequence[Finding], phase: str) -> tuple[Comparison | None, list[Comparison]]:
    """The headline, if anything got slower, and every comparison. `findings` are in the order of the text."""
    slower = [kept for finding in findings if (kept := [entry for entry in finding if _is_slower(entry)])]
    headline = _headline(slower, phase) if slower else None
    # Each finding's best comes before any finding's second, so that one long table hides nothing.
    ranked = [entry for entry in chain.from_iterable(zip_longest(*slower[:_MOST_FINDINGS])) if entry]
    others = [entry for finding in findings for entry in finding if not _is_slower(entry)]
    return headline, ([headline] if headline else []) + ranked + others


_MOST_FINDINGS = 20


def _is_slower(comparison: Comparison) -> bool:
    return comparison.ratio > (_NOISE if comparison.after else 1)


def _headline(findings: list[Finding], phase: str) -> Comparison:
    """The report leads with what matters to its author; the figures behind those words are more exact."""
    findings = [finding for finding in findings if (finding[0].phase or phase) == phase] or findings
    stated = [finding[0] for finding in findings if not finding[0].after]
    lead = stated[0] if stated else findings[0][0]
    if lead.scope == "kernel" or not stated:
        whole = [entry for finding in findings for entry in finding if entry.scope == "application"]
        unscoped = [finding[0] for finding in findings if not stated and finding[0].scope is None]
        lead = next(iter(whole + unscoped), lead)
    if lead.after:
        return lead
    measured = [finding for finding in findings if finding[0].after]
    return _measurement_of(lead, measured) or lead


def _measurement_of(words: Comparison, measured: list[Finding]) -> Comparison | None:
    """The pair that the words describe."""
    described = [
        entry
        for finding in measured
        for entry in finding
        if _agrees(
            words,
            entry,
            loosely=len(finding) <= 2
            and (entry.scope != "kernel" or words.scope == "kernel" or _is_only(measured)),
        )
    ]
    if described:
        return min(described, key=lambda entry: abs(math.log(entry.ratio / words.ratio)))
    if words.where.source == "title":
        return None
    # Words that match no figure are an aside if a measurement came first, and loose if one stands beside them.
    return next(
        (
            finding[0]
            for finding in measured
            if finding[0].scope != "kernel" and finding[0].where.number <= words.where.number
        ),
        None,
    )


def _is_only(measured: list[Finding]) -> bool:
    return len(measured) == 1


def _agrees(words: Comparison, pair: Comparison, *, loosely: bool) -> bool:
    """People round, and they take a percentage of either figure: 2.1 s to 3.1 s is called 33% as well as 48%."""
    if words.scope == "application" and pair.scope == "kernel":
        return False
    share = math.log(pair.ratio) / math.log(words.ratio)
    if not loosely:
        return 0.9 <= share <= 1.1
    of_the_larger = 1 / (2 - words.ratio) if words.ratio < 2 else words.ratio
    return 0.7 <= share <= (3 if words.at_least else 1.4) or abs(pair.ratio / of_the_larger - 1) < 0.05
