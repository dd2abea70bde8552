"""The bot's one comment on an issue, which has what the thread does not have yet."""

import re
from collections.abc import Iterable

from bot.model.change import Change
from bot.model.decision import Decision, Match
from bot.model.facts import Facts, Kernel
from bot.render.environment import render
from bot.settings.server import Settings
from bot.triage.rerun_news import rerun_news
from bot.triage.understand import Understanding

# A smaller difference is within the noise of most machines.
_LEAST_RATIO = 1.03


def written_in(understood: Understanding) -> str:
    """The thread's text, with single spaces."""
    return " ".join(" ".join(block.text for block in understood.document.blocks).split())


def triage_comment(decision: Decision, understood: Understanding, settings: Settings) -> str | None:
    """None if there is nothing to tell or to ask for."""
    facts, changes, headline = decision.facts, decision.changes, decision.facts.headline
    written = written_in(understood)
    blamed = [change for change in changes.resolved if change.reference in understood.claimed.culprits]
    upstream = {
        change.sha: change
        for name in reversed(facts.culprits)
        if (change := changes.of(name)) and change.upstream
    }
    culprits = [change for change in reversed(upstream.values()) if _tells_more(change, written)]
    not_upstream = [change for change in blamed if change.found and not change.upstream]
    is_worked_out = headline and headline.worked_out and headline.ratio >= _LEAST_RATIO
    news = {
        "rerun": rerun_news(decision.rerun.on_open if decision.rerun else None, facts, written),
        "timing": headline if is_worked_out and facts.symptom in ("slowdown", "slow_compile") else None,
        "culprits": culprits,
        "not_upstream": not_upstream,
        "range": None if facts.culprits else changes.range,
        "kernels": list(dict.fromkeys(one.name for one in facts.kernels if _is_unreadable(one, written))),
        "precedents": _uncited((match for match in decision.similar if match.linked), written),
        "related_changes": _uncited((match for match in decision.related_changes if match.linked), written),
    }
    # A maintainer who corrects the bot is shown what it now holds.
    if not (any(news.values()) or decision.missing or facts.corrected):
        return None
    shown = {change.sha for change in (*culprits, *not_upstream)}
    return render(
        "triage.md",
        decision=decision,
        facts=facts,
        news=news,
        releases=_nearest_releases(facts),
        repository_url=settings.repository_url,
        reduced_url=_reduced_url(decision, settings),
        unknown=[change.reference for change in blamed if not change.found],
        other_culprits=[
            name for name in facts.culprits if not ((one := changes.of(name)) and one.sha in shown)
        ],
    )


def _reduced_url(decision: Decision, settings: Settings) -> str | None:
    """The dashboard has the test, and so has the workflow run's artifact."""
    if dashboard := settings.config.digest.dashboard_url:
        return f"{dashboard.rstrip('/')}/reports/{decision.number}#reruns"
    run = decision.rerun and decision.rerun.on_open and decision.rerun.on_open.workflow_run_id
    return (
        f"{settings.config.github.web_url}/{settings.env.runner_repository}/actions/runs/{run}"
        if run
        else None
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


def _nearest_releases(facts: Facts) -> dict[str, list[str]]:
    """The releases on either side of the first failure, since a long thread names many."""
    good, bad = facts.releases("good"), facts.releases("bad")
    if not (good and bad) or {"good", "bad"} & set(facts.corrected):
        return {"good": good[:3], "bad": bad[:3]}
    older = [name for name in good if _order(name) < _order(bad[0])]
    return {"good": older[-1:], "bad": bad[:1]} if older else {"good": good[:1], "bad": bad[-1:]}


def _order(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]
