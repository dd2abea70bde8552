"""The one source of a report's facts and topics. Pure, and light enough for any process to import."""

from dataclasses import dataclass, field, replace
from typing import Self

from bot.extract.collect import read_facts
from bot.extract.document import Document
from bot.model.change import Changes
from bot.model.decision import Rerun
from bot.model.facts import Facts
from bot.model.report import Report
from bot.model.thread import excerpt
from bot.model.topic import Topic, TopicName
from bot.triage.corrections import apply_corrections
from bot.triage.findings import apply_look_ups, apply_rerun
from bot.triage.topics.weights import HOLDS, weigh_topics


@dataclass(frozen=True)
class Known:
    """What the text cannot say: GitHub's answers about its commits, and the latest rerun's result."""

    changes: Changes = field(default_factory=Changes)
    rerun: Rerun | None = None


@dataclass(frozen=True, eq=False)
class Understanding:
    document: Document
    claimed: Facts  # before `known` was applied; only for choosing what to look up, and saying what was wrong
    known: Known
    facts: Facts
    weighed: tuple[Topic, ...]  # also the topics whose evidence is too slight to hold

    @property
    def topics(self) -> tuple[Topic, ...]:
        return tuple(topic for topic in self.weighed if topic.confidence >= HOLDS)

    @property
    def topic_names(self) -> tuple[TopicName, ...]:
        return tuple(topic.name for topic in self.topics)

    @property
    def changes(self) -> Changes:
        """GitHub's answers, without those about commits and ranges that an edit took out of the text."""
        known, named = self.known.changes, {*self.claimed.references(), *self.facts.culprits}
        resolved = tuple(change for change in known.resolved if change.reference in named)
        has_ends = self.facts.shas("good") and self.facts.shas("bad") and resolved == known.resolved
        return Changes(resolved=resolved, range=known.range if has_ends else None)

    def given(self, known: Known) -> Self:
        """What `understand` would give with `known`, without reading the text again."""
        facts = _settle(self.claimed, known)
        paths = _culprit_paths(facts, known)
        is_same = paths == _culprit_paths(self.facts, self.known)
        weighed = self.weighed if is_same else weigh_topics(self.document, self.claimed, paths)
        return replace(self, known=known, facts=facts, weighed=weighed)


def understand(report: Report, known: Known | None = None) -> Understanding:
    """Read the text, then apply the maintainers' corrections, GitHub's answers and the rerun's result."""
    report, known = report.model_copy(update={"comments": excerpt(report.comments)}), known or Known()
    document = Document.of(report)
    claimed = apply_corrections(read_facts(report, document), report.comments)
    facts = _settle(claimed, known)
    weighed = weigh_topics(document, claimed, _culprit_paths(facts, known))
    return Understanding(document, claimed, known, facts, weighed)


def _settle(claimed: Facts, known: Known) -> Facts:
    """Look-ups come first, so that a bisection's result can take a refuted culprit's place."""
    return apply_rerun(apply_look_ups(claimed, known.changes), known.rerun)


def _culprit_paths(facts: Facts, known: Known) -> list[str]:
    culprits = filter(None, map(known.changes.of, facts.culprits))
    return [path for change in culprits if change.upstream for path in change.paths]
