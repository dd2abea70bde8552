"""Indexes all that a report's page shows for search. Code that saves a part must call this too."""

import re
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from bot.llvm.passes import pass_named
from bot.model.cause import STAGE_NAMES
from bot.model.culprit_history import CulpritHistory, Landing
from bot.model.decision import Decision
from bot.model.facts import Facts
from bot.model.headline import ratio_of
from bot.model.notes import Note
from bot.model.record import Record
from bot.model.references import SHORTEST_HASH, Reference, references_to
from bot.model.report import Report
from bot.model.result import Result
from bot.store.mentions import MentionKind, Naming, key_of, page_name, save_mentions
from bot.store.search_texts import Origin, save_text

# What may stand between a hash and a pull request that are one change. A comma or an "and" makes them two.
_ALIAS = r"(?:[^\w,;.&+\n]|pr|pull request|commit|merged|landed|as|in|from|via|https://[\w./-]{1,99}/){1,20}"
_HASH, _PULL = r"\b(?P<sha>[0-9a-f]{7,40})\b", r"(?:(?<=#)|(?<=pull/)|(?<=pr ))(?P<pull>\d+)\b"
_ONE_CHANGE = [re.compile(one + _ALIAS + other) for one, other in ((_HASH, _PULL), (_PULL, _HASH))]


def index_report(connection: sa.Connection, report: Report, facts: Facts) -> None:
    assert report.number is not None
    people = (report.author, *report.assignees)
    texts = (report.title, *_worded(facts), *(report.labels or ()), *people, report.body)
    save_text(connection, report.number, Origin.REPORT, texts)
    save_mentions(
        connection, report.number, Origin.REPORT, _named(report, facts) if report.kind == "issue" else ()
    )


def index_decision(connection: sa.Connection, decision: Decision) -> None:
    """Indexes the labels and the resolved commits, but not the titles of similar reports."""
    assert decision.number is not None
    changes = [change for change in decision.changes.resolved if change.found]
    texts = [text for label in decision.labels for text in (label.name, *label.evidence)]
    culprits = []
    for change in changes:
        names = [change.reference, *references_to(change.sha, change.pull)]
        texts += [*names, change.subject, change.reverted_by or "", change.relanded_by or ""]
        if change.reference in decision.facts.culprits:
            culprits += [Naming("culprit", name, change.reference) for name in names]
    save_text(connection, decision.number, Origin.DECISION, texts)
    save_mentions(connection, decision.number, Origin.DECISION, culprits)


def index_results(connection: sa.Connection, number: int, results: Sequence[Result]) -> None:
    """`results` are newest first. Repeated lines are dropped, and assembly is last, as long texts are cut."""
    texts = [text for result in results for text in _strings(result.model_copy(update={"attachments": ()}))]
    texts += _strings([result.attachments for result in results])
    lines = dict.fromkeys(line for text in texts for line in text.splitlines())
    stages = (STAGE_NAMES[one.cause.stage] for one in results if one.cause and one.cause.stage)
    save_text(connection, number, Origin.RERUNS, [*stages, *lines])
    found = [mention for result in results for mention in _shown_by(result)]
    save_mentions(connection, number, Origin.RERUNS, found)


def index_histories(connection: sa.Connection, number: int, histories: Sequence[CulpritHistory]) -> None:
    landings = [landing for history in histories for landing in _landings(history)]
    texts = [text for one in landings for text in (*references_to(one.sha, one.pull), one.subject)]
    for branch in (branch for history in histories for branch in history.branches):
        texts += [branch.branch, "backport missing" if branch.lacks else branch.standing]
        texts += [f"backport {branch.backport.state}"] if branch.backport else []
    save_text(connection, number, Origin.BRANCHES, texts)
    found = [
        Naming("culprit", key, history.culprit.sha)
        for history in histories
        if history.culprit
        for key in references_to(history.culprit.sha, history.culprit.pull)
        + [Reference(pick.sha) for pick in history.cherry_picks]
    ]
    save_mentions(connection, number, Origin.BRANCHES, found)


def changed_kernels(result: Result) -> dict[str, str]:
    """Each changed kernel with its page's name. The OpenMP regions `main:7` and `main:9` share `main`."""
    names = [change.kernel for change in result.changes] if result.verdict == "reproduced" else []
    return {name: re.sub(r"(?::\d+)?(?: \(\d+\))?$", "", name) or name for name in names}


def _landings(history: CulpritHistory) -> Iterator[Landing]:
    on_main = (
        history.culprit,
        history.reverted_by,
        history.relanded_by,
        *history.fixes,
        history.fix_reverted_by,
    )
    return filter(None, (*on_main, *(branch.by for branch in history.branches)))


def _worded(facts: Facts) -> Iterator[str]:
    """The words on a report's page that its text may lack."""
    yield from facts.references()
    yield from (*facts.targets, *facts.gpus, *facts.triples, facts.symptom or "")
    yield from (f"{target} (inferred)" for target in facts.inferred_targets)
    yield from (name for kernel in facts.kernels for name in (kernel.name, kernel.symbol))
    yield from (application.name for application in facts.applications)
    yield from (f"LLVM {release}" for side in ("good", "bad") for release in facts.releases(side))
    yield from (resource.name for resource in facts.resources)
    yield from (facts.stage or "", facts.faulty_pass or "")
    if facts.crash and facts.crash.pass_name:  # as `opt -passes=` spells it
        yield pass_named(facts.crash.pass_name) or ""
    if facts.is_regression:
        yield "regression"
    if ratio := ratio_of(facts):
        yield f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.0f}"


def _named(report: Report, facts: Facts) -> Iterator[Naming]:
    hashes = dict(_hashes_of_pulls(report, facts))
    yield from (Naming("culprit", one, hashes.get(one, one)) for one in facts.culprits)
    yield from (_mention("kernel", kernel.name) for kernel in facts.kernels)
    yield from (_mention("application", application.name) for application in facts.applications)


def _hashes_of_pulls(report: Report, facts: Facts) -> Iterator[tuple[str, str]]:
    """Each pull request that the text gives as another name of a blamed commit."""
    shas = {sha[:SHORTEST_HASH]: sha for sha in facts.shas("culprit")}
    if shas and any(culprit.pull for culprit in facts.culprits):
        text = "\n".join([report.title, report.body, *(reply.body for reply in report.comments)]).lower()
        for named in (named for pattern in _ONE_CHANGE for named in pattern.finditer(text)):
            if sha := shas.get(named["sha"][:SHORTEST_HASH]):
                yield f"#{named['pull']}", sha


def _shown_by(result: Result) -> Iterator[Naming]:
    if result.culprit:
        yield Naming("culprit", result.culprit, result.culprit)
    yield from (_mention("kernel", name) for name in changed_kernels(result).values())


def _mention(kind: MentionKind, name: str) -> Naming:
    return Naming(kind, key_of(kind, name), page_name(kind, name))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str | Note):
        yield str(value)
    elif isinstance(value, Record):
        yield from _strings([part for _, part in value])
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _strings(part)
