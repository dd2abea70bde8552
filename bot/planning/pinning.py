"""From a rerun that reproduced its report to the plan that rechecks it."""

from bot.model.plan import NEWEST, Plan, RecheckTerms, is_commit
from bot.model.result import Result, Run

_REPRODUCER = {"files", "downloads", "repository", "steps", "flags", "good_flags", "bad_flags"}


def showing_run(result: Result) -> Run | None:
    """The newest build on which the problem showed."""
    if result.verdict != "reproduced":
        return None
    roles = ("bad", "newest") if result.persists else ("bad",)
    return next((run for run in reversed(result.runs) if run.role in roles), None)


def clearing_runs(result: Result, showing: Run) -> list[Run]:
    """The builds that worked with the same flags, and did not show the problem."""
    roles = ("good", "newest") if result.persists is False else ("good",)
    return [
        run for run in result.runs if run.role in roles and (run.outcome, run.flags) == ("ok", showing.flags)
    ]


def has_same_reproducer(one: Plan, other: Plan) -> bool:
    return one.model_dump(include=_REPRODUCER) == other.model_dump(include=_REPRODUCER)


def pinned_plan(plan: Plan, result: Result) -> Plan | None:
    """With the toolchains and sources that were used. None if it did not reproduce, or cannot be pinned."""
    bad = showing_run(result)
    # A gist can be edited, so only its digest pins it.
    has_loose_gist = any(link.kind == "gist" for link in plan.downloads) and not result.downloads_digest
    if bad is None or has_loose_gist or (plan.repository and not result.repository_commit):
        return None
    # The result comes from a machine that ran a stranger's code, and commits are built outside the sandbox.
    if any(is_commit(run.toolchain) and run.toolchain not in (plan.good, plan.bad) for run in result.runs):
        return None
    repository = plan.repository and plan.repository.model_copy(update={"commit": result.repository_commit})
    changes = {
        "recheck": RecheckTerms(downloads_digest=result.downloads_digest),
        "repository": repository,
        "good": _baseline(plan, result, bad),
        "bad": bad.toolchain,
        "stand_ins": (NEWEST,),
        "around": None,
        **dict.fromkeys(("bisect", "explain", "explain_if_quick", "reduce"), False),
    }
    try:
        return Plan.model_validate(dict(plan) | changes)
    except ValueError:
        return None


def _baseline(plan: Plan, result: Result, bad: Run) -> str | None:
    """A crash needs none, so it can still be rechecked when the runner has lost the good toolchain."""
    if result.kind in ("crash", "error", "hang") and not (plan.needs_gpu or plan.listings):
        return None
    roles = ("good", "newest") if result.kind in ("slowdown", "codegen") else ("good",)
    return next(
        (run.toolchain for run in result.runs if run.role in roles and run.toolchain != bad.toolchain), None
    )
