"""Choosing what is worth a mail to everyone who follows an issue."""

import re
from collections.abc import Collection, Iterable

from bot.extract.document import Document
from bot.model.change import Change
from bot.model.decision import Decision
from bot.model.facts import Kernel
from bot.model.match import Match
from bot.model.news import News

_MOST_PRECEDENTS = 3
# A smaller difference is within the noise of most machines.
_LEAST_RATIO = 1.03


def news_in(decision: Decision, document: Document, blamed: Collection[str]) -> News:
    """`blamed` holds the culprits as the text gives them, before GitHub had its say."""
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
