"""The bot's one comment on an issue."""

from collections.abc import Collection

from bot.model.decision import Decision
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
