"""Timings, series and resource figures in a report."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from bot.extract.document import Document
from bot.extract.lines import Line, line_around
from bot.extract.missing_info import TRACKING
from bot.extract.performance.candidates import CandidateGroup, TimingCandidate
from bot.extract.performance.grids import find_grids
from bot.extract.performance.headline import agrees, digits_of, most_telling_first
from bot.extract.performance.metrics import (
    Concern,
    Phase,
    concern_of,
    is_about_size,
    phase_in,
    speaks_of_speed,
)
from bot.extract.performance.resources import find_resources, may_hold_resources
from bot.extract.performance.series import find_series
from bot.extract.performance.timings import find_comparisons
from bot.extract.slowdown_phrases import RUNNING, is_aside
from bot.extract.symptom import read_regression, read_symptom
from bot.llvm.crashes import read_crash
from bot.llvm.profiles.quantities import uses_decimal_comma
from bot.model.facts import Place, Resource, Series, Timing

_FAILURES = ("crash", "hang", "wrong_result")
_FIRST_POST = ("title", "body")
_A_BUILD_IS = re.compile(r"build (?:is|was|got) ")
_MOST_FACTS = 24
_PLAIN_CHANGE = 1.1
_ROW_WORDS = 4  # Output that was pasted with no fence has short lines.
_A_RATIO = re.compile(r"\|[^|]*\d ?[%x×]|[-+−]\d[\d.]* ?%|\d[x×](?!\w)")
_TIMING_MARK = re.compile(
    r"\d(?: ?(?:[mnuµμ]?s|[mu]?secs?|\w{0,5}seconds|min\w*|hours?|[a-z]{1,12}/s(?:ec)?|[gt]flops|fps)\b"
    r"|%[ ,.)]|[x×] \w{4}| times )"
)
_TIMING_WORDS = re.compile(
    r"slow(?:er|down|s |ed )|faster|as (?:long|fast|slow)| doubl| halve| [(\[]m?s[)\]]|[gm]b/s|, context \d"
)
_Fact = TypeVar("_Fact")


@dataclass(frozen=True)
class Performance:
    timings: tuple[Timing, ...] = ()
    slowdown: float | None = None
    series: Series | None = None
    resources: tuple[Resource, ...] = ()
    places: tuple[Place, ...] = ()


def read_performance(document: Document, *, is_pull: bool = False) -> Performance:
    """In a pull request, only a comparison that is explicitly a slowdown counts."""
    text = "\n".join(block.lower for block in document.abridged)
    concern = concern_of(document)
    has_timings = concern in ("slowdown", "speed") or _TIMING_WORDS.search(text) or _TIMING_MARK.search(text)
    has_resources = may_hold_resources(text)
    if not has_timings and not has_resources:
        return Performance()
    lines = document.lines
    grids = list(find_grids(lines))
    decimal_comma = uses_decimal_comma(text)
    series = find_series(lines, decimal_comma, concern)
    findings = find_comparisons(document, grids, series, decimal_comma) if has_timings else []
    judged = (_credible(one, "failure" if is_pull else concern, document.title.lower) for one in findings)
    findings = _of_builds(list(filter(None, judged)), document)
    # Ignore changes much smaller than the title's when choosing the phase.
    least = max((1 + (one.ratio - 1) / 3 for one, *_ in findings if one.where.source == "title"), default=0)
    may_replies_tell = not _is_of_a_slow_program(document)
    phases: list[Phase] = [
        one.phase
        for one, *_ in findings
        if one.phase
        and one.ratio >= least
        and not is_aside(document.lines[one.where.number].text)
        and (one.where.source in _FIRST_POST or may_replies_tell)
    ]
    phase = phase_in(document.title.text) or (phases[0] if phases else None)
    # A phase that only an aside states is not that of the other figures.
    if phase is None:
        phase = (
            "run"
            if not findings or any(one.phase for one, *_ in findings)
            else _unstated_phase(document, text)
        )
    if phase is None:
        findings, phase = [], "run"
    headline, comparisons = most_telling_first(findings, phase)
    timings = _distinct(
        (_timing(entry, phase, _is_worked_out(entry, comparisons)), entry.where)
        for entry in comparisons[:200]
    )
    resources = _distinct(find_resources(lines, grids) if has_resources else [])
    places = [_place("timing", str(timing.ratio), where) for timing, where in timings.items()]
    places += [_place("resource", resource.name, where) for resource, where in resources.items()]
    if series:
        places.append(_place("series", series.series.points[0].sha, series.lines[0], series.lines[-1]))
    return Performance(
        timings=tuple(timings),
        slowdown=_rounded(headline.ratio) if headline else None,
        series=series.series if series else None,
        resources=tuple(resources),
        places=tuple(places),
    )


def _credible(finding: CandidateGroup, concern: Concern, title: str) -> CandidateGroup:
    """Figures of no known order measure only a slowdown that the report states, and only if they agree."""
    directions = {entry.assumed for entry in finding if entry.assumed and entry.ratio > _PLAIN_CHANGE}
    direction = max(finding, key=lambda entry: entry.ratio * abs(entry.assumed)).assumed

    def is_credible(entry: TimingCandidate) -> bool:
        is_a_threshold = TRACKING.search(title) and entry.at_least and not entry.after
        if is_a_threshold or (entry.is_vague and is_about_size(title)):
            return False
        if entry.assumed:
            return concern == "slowdown" and entry.assumed == direction and len(directions) < 2
        return entry.explicit or concern != "failure"

    return list(filter(is_credible, finding))


def _of_builds(findings: list[CandidateGroup], document: Document) -> list[CandidateGroup]:
    """Drops ratios between things that are not builds, and a crash report's asides about speed."""
    symptom = read_symptom([document.title], crashed=False)
    is_a_failure = symptom and symptom.value in _FAILURES and not speaks_of_speed(document.title.text)
    is_regression = read_regression(document.abridged)
    kept = (
        [
            one
            for one in finding
            if (one.is_dated or not is_a_failure) and (is_regression or not one.names_no_build)
        ]
        for finding in findings
    )
    return list(filter(None, kept))


def _is_of_a_slow_program(document: Document) -> bool:
    """Whether the first post complains of run time, so that a reply's compile times are an aside."""
    post = [block for block in document.of_kind("prose") if block.source in _FIRST_POST]
    symptom = read_symptom(post, crashed=False)
    return bool(symptom and symptom.value == "slowdown") and any(RUNNING.search(one.lower) for one in post)


def _unstated_phase(document: Document, text: str) -> Phase | None:
    """For figures that do not say what was timed. "The PGO build is slower" can mean either phase."""
    if RUNNING.search(text):
        return "run"
    symptom = read_symptom(document.abridged, crashed=False)
    if symptom and symptom.value == "slow_compile":
        return None if _A_BUILD_IS.match(symptom.block.lower, symptom.start) else "compile"
    return "compile" if read_crash("\n".join(block.text for block in document.blocks)) else "run"


def _is_worked_out(pair: TimingCandidate, comparisons: list[TimingCandidate]) -> bool:
    """Whether the ratio is news: the report gives none or a rough one, and it is not obvious."""
    if not (pair.before and pair.after):
        return False
    worded = (other for other in comparisons if other.ratio > 1 and not other.after)
    if stated := [other for other in worded if agrees(other, pair, loosely=True)]:
        return all(not one.at_least and pair.ratio - 1 > 1.25 * (one.ratio - 1) for one in stated)
    if _A_RATIO.search(pair.where.raw):
        return False
    block, at = pair.where.block, pair.where.start - pair.where.block.offset
    is_a_sentence = (
        block.kind == "prose" and len("".join(line_around(block.text, at, at)).split()) > _ROW_WORDS
    )
    return not is_a_sentence or pair.before.unit != pair.after.unit or digits_of(pair) > 2


def _timing(comparison: TimingCandidate, usual_phase: Phase, worked_out: bool) -> Timing:
    before, after = comparison.before, comparison.after
    # Mixed units are given in the smaller of the two.
    unit = min(before.unit, after.unit, key=lambda unit: unit.scale) if before and after else None
    return Timing(
        before=_rounded(before.value * before.unit.scale / unit.scale, 12) if before and unit else None,
        after=_rounded(after.value * after.unit.scale / unit.scale, 12) if after and unit else None,
        unit=unit.name if unit else None,
        ratio=_rounded(comparison.ratio),
        phase=comparison.phase or usual_phase,
        scope=comparison.scope or "application",
        name=comparison.name,
        worked_out=worked_out,
    )


def _rounded(value: float, digits: int = 4) -> float:
    return float(f"{value:.{digits}g}")


def _distinct(found: Iterable[tuple[_Fact, Line]]) -> dict[_Fact, Line]:
    """The first few different facts, each with the place where it first stands."""
    facts: dict[_Fact, Line] = {}
    for fact, where in found:
        facts.setdefault(fact, where)
        if len(facts) == _MOST_FACTS:
            break
    return facts


def _place(fact: str, value: str, first: Line, last: Line | None = None) -> Place:
    last = last if last and last.source == first.source else first
    end = last.start + len(last.text)
    return Place(fact=fact, value=value, source=first.source, start=first.start, end=end)
