"""The one comment that says that a problem is gone, or back."""

import shlex

from bot.github.client import Json
from bot.jobs.queue import handles
from bot.jobs.rechecks.ordering import descends
from bot.jobs.rechecks.standing import issue_if_still_approved
from bot.jobs.services import Services
from bot.llvm.banners import read_banner
from bot.render.environment import render
from bot.store.rechecks import KeptRerun, Notice, load_kept_rerun


@handles("recheck_notice")
def tell(services: Services, payload: Json) -> None:
    notice = Notice.model_validate(payload)
    with services.engine.connect() as connection:
        kept = load_kept_rerun(connection, notice.number)
    if not (kept and services.repository) or kept.ended or kept.sighting.run_id != notice.run:
        return
    issue = issue_if_still_approved(services, services.repository, kept)
    if issue is None or issue.get("locked"):
        return
    is_gone = kept.sighting.state == "gone"
    if issue["state"] == "closed" and (is_gone or issue.get("state_reason") not in (None, "completed")):
        return
    body = render(
        "reproduce/notice.md",
        sighting=kept.sighting,
        notice=notice,
        command=_bisecting_command(services, kept, notice.before) if is_gone else None,
        scripted=kept.plan.scripted,
        approval=kept.comment_id,
        repository_url=f"{services.settings.config.github.web_url}/{services.repository.name}",
    )
    services.publish(kept.number, f"recheck:{notice.run}", body)


def _bisecting_command(services: Services, kept: KeptRerun, last_bad: str) -> str | None:
    """Between two releases or two upstream commits, with the approved command's flags and runners."""
    new, old, plan = read_banner(kept.sighting.compiler), read_banner(last_bad), kept.plan
    if not (new and old):
        return None
    if kept.sighting.toolchain.isdecimal() and old.tag and old.rank[0] != new.rank[0]:
        good, bad = kept.sighting.toolchain, str(old.rank[0])
    elif new.commit and old.commit and descends(services, new.commit, old.commit):
        good, bad = new.commit, old.commit
    else:
        return None
    # The fixed toolchain is to pass with the very flags that failed.
    flags = shlex.join(plan.builds.bad_flags)
    options = {"good": good, "bad": bad, "good-flags": flags, "bad-flags": flags, "runner": plan.pool}
    return " ".join(
        ["/reproduce bisect", *(f"{key}={shlex.quote(one)}" for key, one in options.items() if one)]
    )
