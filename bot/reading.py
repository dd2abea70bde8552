"""From a report to its facts and topics. Pure, and light enough for any process to import."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.extract.collect import read_facts
from bot.extract.document import Document
from bot.extract.facts import Facts
from bot.labels.topic import Topic
from bot.labels.weighing import decide_topics
from bot.reports.report import Report


@dataclass(frozen=True)
class Reading:
    document: Document
    facts: Facts
    topics: tuple[Topic, ...]


def read_report(report: Report, culprit_paths: Sequence[str] = ()) -> Reading:
    """`culprit_paths` are the files that the culprit commit changed, if it has been looked up."""
    document = Document.of(report)
    facts = read_facts(report, document)
    return Reading(document, facts, decide_topics(document, facts, culprit_paths))
