"""From a report to a decision. Pure: whatever takes a look-up comes in as the Background."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bot.model.change import Changes
from bot.model.decision import Decision, Rerun
from bot.model.match import Match
from bot.model.report import Report
from bot.model.suggestion import Suggestion
from bot.render.comment import triage_comment
from bot.settings.server import Settings
from bot.triage.labels import choose_labels
from bot.triage.missing import missing_facts
from bot.triage.reading import Reading


@dataclass(frozen=True)
class Background:
    similar: Sequence[Match] = ()
    related_changes: Sequence[Match] = ()
    suggestions: Sequence[Suggestion] = ()
    changes: Changes = field(default_factory=Changes)
    removed_labels: Collection[str] = ()
    rerun: Rerun | None = None


def decide(report: Report, reading: Reading, background: Background, settings: Settings) -> Decision:
    config, topics = settings.config, reading.topic_names
    opted_in = [
        found
        for found in background.suggestions
        if found.name in config.learning.apply and found.confidence >= config.learning.apply_confidence
    ]
    labels = choose_labels(
        reading.weighed, opted_in, report.labels or (), background.removed_labels, config.labels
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
        facts=reading.facts,
        changes=background.changes,
        similar=tuple(background.similar),
        related_changes=tuple(background.related_changes),
        rerun=background.rerun,
        missing=missing_facts(reading.facts, background.rerun) if is_performance_issue else (),
    )
    if report.kind == "pull" or not topics or not _has_something_to_add(decision):
        return decision
    return decision.model_copy(update={"comment": triage_comment(decision, settings.repository_url)})


def _has_something_to_add(decision: Decision) -> bool:
    """A target or one version alone is plain from the report, and not worth a mail to its readers."""
    facts = decision.facts
    return bool(
        decision.missing
        or decision.related_changes
        or decision.rerun
        or any(match.linked for match in decision.similar)
        or facts.timings
        or facts.corrected
        or facts.culprits
        or (facts.names_side("good") and facts.names_side("bad"))
        or any(kernel.name != kernel.symbol for kernel in facts.kernels)
    )
