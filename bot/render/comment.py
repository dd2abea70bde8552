"""The bot's one comment on an issue."""

from collections.abc import Collection

from bot.model.decision import Decision
from bot.model.facts import Facts
from bot.model.news import News
from bot.render.environment import render


def triage_comment(decision: Decision, news: News, blamed: Collection[str], repository_url: str) -> str:
    facts = decision.facts
    told = [decision.changes.of(reference) for reference in facts.culprits]
    shown = {change.sha for change in news.culprits} | {change.sha for change in news.not_upstream}
    return render(
        "triage.md",
        decision=decision,
        facts=facts,
        news=news,
        releases=_nearest_releases(facts),
        repository_url=repository_url,
        unknown=[
            change.reference
            for change in decision.changes.resolved
            if change.reference in blamed and not change.found
        ],
        other_culprits=[
            reference
            for reference, change in zip(facts.culprits, told, strict=True)
            if not (change and change.sha in shown)
        ],
    )


def _nearest_releases(facts: Facts) -> dict[str, list[str]]:
    """The releases on either side of the first failure, since a long thread names many."""
    good, bad = facts.releases("good"), facts.releases("bad")
    if not (good and bad) or {"good", "bad"} & set(facts.corrected):
        return {"good": good[:3], "bad": bad[:3]}
    older = [name for name in good if _order(name) < _order(bad[0])]
    return {"good": older[-1:], "bad": bad[:1]} if older else {"good": good[:1], "bad": bad[-1:]}


def _order(release: str) -> list[int]:
    return [int(part) for part in release.split(".")]
