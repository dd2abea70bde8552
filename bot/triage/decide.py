"""From a report to a decision. Pure: what comes from the history is passed in as the Background."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from bot.extract.document import Document
from bot.model.change import Change
from bot.model.decision import Decision, Match, Suggestion
from bot.model.facts import Kernel
from bot.model.news import News
from bot.model.report import Report
from bot.render.comment import triage_comment
from bot.settings.server import Settings
from bot.triage.labels import choose_labels
from bot.triage.missing import missing_facts
from bot.triage.understand import Understanding

_MOST_PRECEDENTS = 3
# A smaller difference is within the noise of most machines.
_LEAST_RATIO = 1.03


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
    news = news_in(decision, understood.document, understood.claimed.culprits)
    # A maintainer who corrects the bot is shown what it now holds.
    if news == News() and not decision.missing and not understood.facts.corrected:
        return decision
    return decision.model_copy(
        update={
            "comment": triage_comment(decision, news, understood.claimed.culprits, settings.repository_url)
        }
    )


def news_in(decision: Decision, document: Document, blamed: Collection[str]) -> News:
    """Choose what is worth a comment. `blamed` holds the text's culprits, before any look-up."""
    facts, changes = decision.facts, decision.changes
    written = " ".join(" ".join(block.text for block in document.blocks).split())
    culprits = {
        change.sha: change
        for name in reversed(facts.culprits)
        if (change := changes.of(name)) and change.upstream
    }
    unmerged = (change for change in changes.resolved if change.found and not change.upstream)
    headline = facts.headline
    is_worked_out = headline and headline.worked_out and headline.ratio >= _LEAST_RATIO
    return News(
        timing=headline if is_worked_out and facts.symptom in ("slowdown", "slow_compile") else None,
        culprits=tuple(change for change in reversed(culprits.values()) if _tells_more(change, written)),
        not_upstream=tuple(change for change in unmerged if change.reference in blamed),
        range=None if facts.culprits else changes.range,
        kernels=tuple(
            dict.fromkeys(kernel.name for kernel in facts.kernels if _is_unreadable(kernel, written))
        ),
        precedents=_uncited((match for match in decision.similar if match.linked), written)[
            :_MOST_PRECEDENTS
        ],
        related_changes=_uncited(decision.related_changes, written),
    )


def _tells_more(change: Change, written: str) -> bool:
    is_revert_news = change.reverted_by and change.reverted_by[:7] not in written
    return bool(is_revert_news or change.subject not in written)


def _is_unreadable(kernel: Kernel, written: str) -> bool:
    """Anyone can see `stencil` in `_Z7stencilPf`, but not the scopes and arguments of a template."""
    is_mangled = kernel.name not in kernel.symbol
    return is_mangled and kernel.name not in written


def _uncited(matches: Iterable[Match], written: str) -> tuple[Match, ...]:
    return tuple(match for match in matches if not re.search(rf"[#/]{match.number}\b", written))
