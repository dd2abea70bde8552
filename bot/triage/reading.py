"""From a report to its facts and topics. Pure, and light enough for any process to import."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.extract.collect import read_facts
from bot.extract.document import Document
from bot.model.change import Change
from bot.model.decision import Rerun
from bot.model.facts import Commit, Facts
from bot.model.plan import is_full_hash
from bot.model.report import Report
from bot.model.topic import Topic, TopicName
from bot.triage.corrections import apply_corrections
from bot.triage.topics.weighing import HOLDS, weigh_topics


@dataclass(frozen=True, eq=False)
class Reading:
    document: Document
    facts: Facts
    weighed: tuple[Topic, ...]  # also the topics whose evidence is too slight to hold

    @property
    def topics(self) -> tuple[Topic, ...]:
        return tuple(topic for topic in self.weighed if topic.confidence >= HOLDS)

    @property
    def topic_names(self) -> tuple[TopicName, ...]:
        return tuple(topic.name for topic in self.topics)


def read_report(report: Report) -> Reading:
    """What the text says, with the maintainers' corrections."""
    document = Document.of(report)
    facts = apply_corrections(read_facts(report, document), report.comments)
    return Reading(document, facts, weigh_topics(document, facts, ()))


def enriched(reading: Reading, rerun: Rerun | None, looked_up: Iterable[Change]) -> Reading:
    """With what the text cannot say: a rerun's result, and the topics of the culprit's files."""
    facts = with_rerun(reading.facts, rerun)
    culprits = [change for change in looked_up if change.upstream and change.reference in facts.culprits]
    paths = [path for change in culprits for path in change.paths]
    topics = weigh_topics(reading.document, reading.facts, paths) if paths else reading.weighed
    return Reading(reading.document, facts, topics)


def with_rerun(facts: Facts, rerun: Rerun | None) -> Facts:
    """What a rerun measured, explained or bisected fills in what the report left open."""
    if rerun is None or rerun.verdict != "reproduced":
        return facts
    found: dict[str, object] = {"stage": rerun.stage, "faulty_pass": rerun.pass_name}
    if rerun.ratio and facts.slowdown is None:
        found["slowdown"] = round(rerun.ratio, 3)
    if rerun.first_bad and is_full_hash(rerun.first_bad) and not facts.culprits:
        others = (commit for commit in facts.commits if not rerun.first_bad.startswith(commit.sha))
        found["commits"] = (Commit(sha=rerun.first_bad, role="culprit"), *others)
    return facts.model_copy(update=found)
