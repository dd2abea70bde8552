"""A week's new regressions, worst first, with those of one culprit together."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from bot.digest.content import Regression
from bot.digest.report_states import DigestCase
from bot.model.headline import GRAVEST_FIRST, ratio_of
from bot.model.references import Reference


def is_trouble(case: DigestCase) -> bool:
    """Whether something broke or became slow, as against a wish, a question or a missed optimisation."""
    facts = case.facts
    return bool(facts.is_regression or facts.symptom or facts.slowdown or case.culprit)


def rank(cases: Iterable[DigestCase], change_of: Callable[[Reference], Reference]) -> list[Regression]:
    """Groups the reports by culprit, and sorts the groups by their worst report."""
    groups = defaultdict(list)
    for case in sorted(cases, key=gravity):
        groups[change_of(case.culprit) if case.culprit else case.number].append(case)
    return [_regression(case, members[0].culprit) for members in groups.values() for case in members]


def gravity(case: DigestCase) -> tuple[int, float, int]:
    """A sort key: wrong results, crashes and hangs, then by ratio, then those with no figure."""
    symptom = case.facts.symptom
    place = GRAVEST_FIRST.index(symptom) if symptom in GRAVEST_FIRST else len(GRAVEST_FIRST)
    return place, -(ratio_of(case.facts) or 0), case.number


def _regression(case: DigestCase, culprit: str | None) -> Regression:
    facts = case.facts
    return Regression(
        number=case.number,
        title=case.report.title,
        topics=case.topics,
        symptom=facts.symptom,
        ratio=ratio_of(facts),
        targets=facts.targets or facts.inferred_targets,
        culprit=culprit,
        rerun=case.rerun,
        closed=case.report.state == "closed",
    )
