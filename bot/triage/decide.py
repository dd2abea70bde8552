"""From a report to a decision. Pure: what comes from the history is passed in as the Background."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.model.decision import Decision, Match, Suggestion
from bot.model.report import Report
from bot.settings.server import Settings
from bot.triage.comment import triage_comment
from bot.triage.labels import choose_labels
from bot.triage.missing import missing_facts
from bot.triage.understand import Understanding


@dataclass(frozen=True)
class Background:
    similar: Sequence[Match] = ()
    related_changes: Sequence[Match] = ()
    suggestions: Sequence[Suggestion] = ()
    removed_labels: Collection[str] = ()


def decide(report: Report, understood: Understanding, background: Background, settings: Settings) -> Decision:
    config, topics = settings.config, understood.topic_names
    opted_in = [
        found
        for found in background.suggestions
        if found.name in config.learning.apply and found.confidence >= config.learning.apply_confidence
    ]
    labels = choose_labels(
        understood.weighed, opted_in, report.labels or (), background.removed_labels, config.labels
    )
    settled = {label.name for label in labels} | set(background.removed_labels)
    is_performance_issue = report.kind == "issue" and "performance" in topics
    decision = Decision(
        number=report.number,
        kind=report.kind,
        title=report.title,
        topics=topics,
        labels=labels,
        suggested_labels=tuple(found for found in background.suggestions if found.name not in settled),
        facts=understood.facts,
        changes=understood.changes,
        similar=tuple(background.similar),
        related_changes=tuple(background.related_changes),
        rerun=understood.known.rerun,
        missing=missing_facts(understood.facts, understood.known.rerun) if is_performance_issue else (),
    )
    if report.kind == "pull" or not topics:
        return decision
    comment = triage_comment(decision, understood, settings)
    return decision.model_copy(update={"comment": comment})
