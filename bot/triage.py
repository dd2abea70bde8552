"""From a report to a decision. Pure: whatever takes a look-up comes in as the Context."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from bot.config import Settings
from bot.culprit.change import Changes
from bot.decision import Decision, Missing, Rerun
from bot.extract.facts import Commit, Facts
from bot.labels.choice import choose_labels
from bot.labels.suggestion import Suggestion
from bot.reading import Reading
from bot.render.comment import triage_comment
from bot.reports.report import Report
from bot.similar.match import Match


@dataclass(frozen=True)
class Context:
    similar: Sequence[Match] = ()
    related_changes: Sequence[Match] = ()
    suggestions: Sequence[Suggestion] = ()
    changes: Changes = field(default_factory=Changes)
    removed_labels: Collection[str] = ()
    rerun: Rerun | None = None


def decide(report: Report, reading: Reading, context: Context, settings: Settings) -> Decision:
    config, topics = settings.config, tuple(topic.name for topic in reading.topics)
    opted_in = [
        found
        for found in context.suggestions
        if found.name in config.learning.apply and found.confidence >= config.learning.apply_confidence
    ]
    labels = choose_labels(
        reading.topics, opted_in, report.labels or (), context.removed_labels, config.labels
    )
    settled = {label.name for label in labels} | set(context.removed_labels)
    is_performance_issue = report.kind == "issue" and "performance" in topics
    decision = Decision(
        number=report.number,
        kind=report.kind,
        title=report.title,
        topics=topics,
        labels=labels,
        suggested_labels=tuple(found for found in context.suggestions if found.name not in settled),
        facts=reading.facts,
        changes=context.changes,
        similar=tuple(context.similar),
        related_changes=tuple(context.related_changes),
        rerun=context.rerun,
        missing=missing_facts(reading.facts, context.rerun) if is_performance_issue else (),
    )
    if report.kind == "pull" or not topics or not _has_something_to_add(decision):
        return decision
    return decision.model_copy(update={"comment": triage_comment(decision, settings.repository_url)})


def with_rerun(facts: Facts, rerun: Rerun | None) -> Facts:
    """What a rerun measured or bisected fills in what the report left open."""
    if rerun is None or rerun.verdict != "reproduced":
        return facts
    found: dict[str, object] = {}
    if rerun.ratio and facts.slowdown is None:
        found["slowdown"] = round(rerun.ratio, 3)
    if rerun.first_bad and re.fullmatch("[0-9a-f]{40}", rerun.first_bad) and not _has_culprit(facts):
        others = (commit for commit in facts.commits if not rerun.first_bad.startswith(commit.sha))
        found["commits"] = (Commit(sha=rerun.first_bad, role="culprit"), *others)
    return facts.model_copy(update=found)


def missing_facts(facts: Facts, rerun: Rerun | None) -> tuple[Missing, ...]:
    # A missed optimisation is shown by its code; nobody needs it timed.
    shown_by_code = facts.has_reproducer and facts.symptom != "slowdown" and not facts.is_regression
    has_numbers = (
        facts.timings or facts.resources or facts.series or facts.slowdown or (rerun and rerun.ratio)
    )
    has_versions = _has_culprit(facts) or (_has_bad(facts) and (_has_good(facts) or not facts.is_regression))
    needs: dict[Missing, object] = {
        "numbers": has_numbers or shown_by_code,
        "versions": has_versions or shown_by_code,
        "reproducer": facts.has_reproducer or (rerun and rerun.verdict == "reproduced"),
    }
    return tuple(need for need, met in needs.items() if not met)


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
        or _has_culprit(facts)
        or (_has_good(facts) and _has_bad(facts))
        or any(kernel.name != kernel.symbol for kernel in facts.kernels)
    )


def _has_culprit(facts: Facts) -> bool:
    return bool(facts.shas("culprit") or facts.pull_numbers("culprit"))


def _has_good(facts: Facts) -> bool:
    return bool(facts.llvm_versions.good or facts.shas("good"))


def _has_bad(facts: Facts) -> bool:
    return bool(facts.llvm_versions.bad or facts.shas("bad"))
