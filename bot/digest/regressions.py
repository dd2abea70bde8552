"""A week's new regressions, worst first, with those of one culprit together."""

from collections.abc import Iterable

from bot.digest.content import Regression
from bot.digest.report_states import DigestCase
from bot.model.headline import GRAVEST_FIRST, ratio_of
from bot.model.references import Reference, references_to


def is_trouble(case: DigestCase) -> bool:
    """Whether something broke or became slow, as against a wish, a question or a missed optimisation."""
    facts = case.facts
    return bool(facts.is_regression or facts.symptom or facts.slowdown or case.culprit)


def rank(cases: Iterable[DigestCase]) -> list[Regression]:
    """Groups the reports by culprit, and sorts the groups by their worst report."""
    groups: list[tuple[set[str], list[DigestCase]]] = []
    for case in sorted(cases, key=gravity):
        names = _names_of_culprit(case)
        shared = [group for group in groups if group[0] & names]
        if not shared:
            groups.append((names, [case]))
            continue
        # A report that names both a commit and its pull request can join two groups.
        known, members = shared[0]
        for other in shared[1:]:
            groups.remove(other)
            known |= other[0]
            members += other[1]
        known |= names
        members.append(case)
    return [
        regression_of(case, members[0].culprit)
        for _, members in groups
        for case in sorted(members, key=gravity)
    ]


def gravity(case: DigestCase) -> tuple[int, float, int]:
    """A sort key: wrong results, crashes and hangs, then by ratio, then those with no figure."""
    symptom = case.facts.symptom
    place = GRAVEST_FIRST.index(symptom) if symptom in GRAVEST_FIRST else len(GRAVEST_FIRST)
    return place, -(ratio_of(case.facts) or 0), case.number


def _names_of_culprit(case: DigestCase) -> set[str]:
    """Every name of its culprit, so that short hashes, long hashes and pull requests match."""
    if case.culprit is None:
        return set()
    names = [case.culprit]
    if change := case.decision and case.decision.changes.of(case.culprit):
        names += references_to(change.sha, change.pull)
    elif len(case.facts.shas("culprit")) == len(pulls := case.facts.pull_numbers("culprit")) == 1:
        names.append(Reference.of_pull(pulls[0]))
    return {name.key for name in names}


def regression_of(case: DigestCase, culprit: str | None) -> Regression:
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
