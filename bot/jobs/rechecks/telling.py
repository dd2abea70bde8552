"""The one comment that says that a problem is gone, or back."""

from bot.github.client import Json
from bot.jobs.rechecks.standing import issue_if_still_approved
from bot.jobs.services import Services
from bot.llvm.banners import read_banner
from bot.model.plan import NEWEST
from bot.render.environment import render
from bot.store.rechecks import KeptRerun, load_kept_rerun


def tell(services: Services, payload: Json) -> None:
    with services.engine.connect() as connection:
        kept = load_kept_rerun(connection, payload["number"])
    if not (kept and services.repository) or kept.ended or kept.sighting.run_id != payload["run"]:
        return
    issue = issue_if_still_approved(services, services.repository, kept)
    if issue is None or issue.get("locked"):
        return
    was_dismissed = issue["state"] == "closed" and issue.get("state_reason") not in (None, "completed")
    if was_dismissed or (issue["state"], kept.sighting.state) == ("closed", "gone"):
        return
    body = render(
        "reproduce/notice.md",
        sighting=kept.sighting,
        before=payload["before"],
        fix=payload["fix"],
        ends=_ends_of_a_bisection(kept, payload["before"]),
        approval=kept.comment_id,
        repository_url=f"{services.settings.config.github.web_url}/{services.repository.name}",
    )
    services.publish(kept.number, f"recheck:{payload['run']}", body)


def _ends_of_a_bisection(kept: KeptRerun, last_bad: str) -> tuple[str, str] | None:
    """The good and the bad: two releases, or the commits of two nightly builds."""
    good, bad = kept.sighting.toolchain, kept.plan.bad
    if good.isdecimal() and bad.isdecimal():
        return (good, bad) if good != bad else None
    new, old = read_banner(kept.sighting.compiler), read_banner(last_bad)
    return (new.commit, old.commit) if good == NEWEST and new and old and new.commit and old.commit else None
