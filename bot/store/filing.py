"""What a report can be found by: all that its page shows. Whatever saves a part of it also files it."""

import re
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from bot.model.decision import Decision
from bot.model.facts import Facts
from bot.model.headline import ratio_of
from bot.model.plan import is_full_hash
from bot.model.report import Report
from bot.model.result import Result
from bot.store.mentions import Mention, MentionKind, key_of, save_mentions
from bot.store.search_texts import Origin, save_text

# A hash and a pull request this close, as in "abc1234 [AMDGPU] Its subject (#123)", are one change.
_SAME_BREATH = 200


def file_report(connection: sa.Connection, report: Report, facts: Facts) -> None:
    assert report.number is not None
    replies = (text for reply in report.comments for text in (reply.author, reply.body))
    people = (report.author, *report.assignees)
    texts = (report.title, *_worded(facts), *(report.labels or ()), *people, report.body, *replies)
    save_text(connection, report.number, Origin.REPORT, texts)
    save_mentions(connection, report.number, Origin.REPORT, _named(facts) if report.kind == "issue" else ())


def file_decision(connection: sa.Connection, decision: Decision) -> None:
    """Its labels, and what GitHub said of its commits. Other reports' titles stay out."""
    assert decision.number is not None
    changes = [change for change in decision.changes.resolved if change.found]
    texts = [text for label in decision.labels for text in (label.name, *label.evidence)]
    culprits = []
    for change in changes:
        names = [*filter(None, [change.reference, change.sha, change.pull and f"#{change.pull}"])]
        texts += [*names, change.subject, change.reverted_by or "", change.relanded_by or ""]
        if change.reference in decision.facts.culprits:
            culprits += [Mention("culprit", name, change.reference) for name in names]
    save_text(connection, decision.number, Origin.DECISION, texts)
    save_mentions(connection, decision.number, Origin.DECISION, culprits)


def file_results(connection: sa.Connection, number: int, results: Sequence[Result]) -> None:
    """Newest first."""
    texts = _strings([result.model_dump() for result in results])
    save_text(connection, number, Origin.RERUNS, texts)
    found = [mention for result in results if result.verdict == "reproduced" for mention in _shown_by(result)]
    save_mentions(connection, number, Origin.RERUNS, found)


def kernel_of_region(name: str) -> str:
    """A rerun tells the OpenMP regions of one function apart, as `main:7`. A report does not."""
    return re.sub(r"(?::\d+)?(?: \(\d+\))?$", "", name) or name


def _worded(facts: Facts) -> Iterator[str]:
    """What a page shows in other words than the report's."""
    yield from (commit.sha for commit in facts.commits)
    yield from (f"#{pull.number}" for pull in facts.pulls)
    yield from (*facts.targets, *facts.inferred_targets, *facts.gpus, *facts.triples, facts.symptom or "")
    yield from (name for kernel in facts.kernels for name in (kernel.name, kernel.symbol))
    yield from (application.name for application in facts.applications)
    yield from (f"LLVM {release}" for side in ("good", "bad") for release in facts.releases(side))
    yield from (resource.name for resource in facts.resources)
    if facts.is_regression:
        yield "regression"
    if ratio := ratio_of(facts):
        yield f"{ratio:.2f}"


def _named(facts: Facts) -> Iterator[Mention]:
    one_name = facts.culprits[0] if _names_one_change_twice(facts) else None
    yield from (Mention("culprit", reference, one_name or reference) for reference in facts.culprits)
    yield from (_mention("kernel", kernel.name) for kernel in facts.kernels)
    yield from (_mention("application", application.name) for application in facts.applications)


def _names_one_change_twice(facts: Facts) -> bool:
    shas, pulls = facts.shas("culprit"), facts.pull_numbers("culprit")
    if not len(shas) == len(pulls) == 1:
        return False
    of_sha = [place for place in facts.places if (place.fact, place.value) == ("commit", shas[0])]
    of_pull = [place for place in facts.places if (place.fact, place.value) == ("pull", str(pulls[0]))]
    return any(
        one.source == other.source and abs(one.start - other.start) < _SAME_BREATH
        for one in of_sha
        for other in of_pull
    )


def _shown_by(result: Result) -> Iterator[Mention]:
    if result.first_bad and is_full_hash(result.first_bad):
        yield Mention("culprit", result.first_bad, result.first_bad)
    yield from (_mention("kernel", kernel_of_region(change.kernel)) for change in result.changes)


def _mention(kind: MentionKind, name: str) -> Mention:
    return Mention(kind, key_of(kind, name), name)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)
