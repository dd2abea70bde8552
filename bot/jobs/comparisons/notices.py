"""The one comment that says that a problem is gone, or back."""

import shlex

from bot.github.client import Json
from bot.jobs.comparisons.approval import issue_if_still_approved
from bot.jobs.comparisons.compiler_versions import descends
from bot.jobs.queue import handles
from bot.jobs.services import Services
from bot.llvm.banners import read_banner
from bot.model.record import Record
from bot.render.environment import render
from bot.store.cases import CaseHistory, rechecked_case


class Notice(Record):
    """What the comment says, besides the observation that confirmed the change."""

    number: int
    run: str
    before: str  # the banner of the newest compiler that gave the former answer
    fix: str | None = None  # in spite of which the problem shows
    ends_in_error: bool = False  # as when a diagnostic has taken a crash's place


@handles("recheck_notice")
def tell(services: Services, payload: Json) -> None:
    notice = Notice.model_validate(payload, extra="ignore")
    with services.engine.connect() as connection:
        history = rechecked_case(connection, notice.number)
    if not (history and services.repository) or history.change.run_id != notice.run:
        return
    issue = issue_if_still_approved(services, services.repository, history.case)
    if issue is None or issue.get("locked"):
        return
    is_gone = history.change.state == "gone"
    if issue["state"] == "closed" and (is_gone or issue.get("state_reason") not in (None, "completed")):
        return
    body = render(
        "reproduce/notice.md",
        change=history.change,
        notice=notice,
        command=_bisecting_command(services, history, notice.before) if is_gone else None,
        scripted=history.case.plan.scripted,
        approval=history.case.comment_id,
        repository_url=f"{services.settings.config.github.web_url}/{services.repository.name}",
    )
    # Named for what it says, so that it is not said again after a backup was restored.
    purpose = f"recheck:{history.case.id}:{history.change.state}:{history.change.compiler}"
    services.answer(notice.number, purpose, body)


def _bisecting_command(services: Services, history: CaseHistory, last_bad: str) -> str | None:
    """Between two releases or two upstream commits, with the approved command's flags and runners."""
    new, old, plan = read_banner(history.change.compiler), read_banner(last_bad), history.case.plan
    if not (new and old):
        return None
    if history.change.toolchain.isdecimal() and old.tag and old.rank[0] != new.rank[0]:
        good, bad = history.change.toolchain, str(old.rank[0])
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
