"""From a rerun that reproduced its report to the plan that rechecks it."""

from bot.model.plan import NEWEST, Builds, Checkout, Plan, RecheckTerms, Searches, is_commit
from bot.model.result import Result, Run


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
    first, second = (
        (plan.sources, plan.main_attempt.steps, plan.builds.good_flags, plan.builds.bad_flags)
        for plan in (one, other)
    )
    return first == second


def pinned_plan(plan: Plan, result: Result) -> Plan | None:
    """With the toolchains and sources that were used. None if it did not reproduce, or cannot be pinned."""
    bad, repository = showing_run(result), plan.sources.repository
    # A gist can be edited, so only its digest pins it.
    has_gist = any(link.kind == "gist" for link in plan.sources.downloads)
    if bad is None or (has_gist and not result.downloads_digest):
        return None
    # The result comes from a machine that ran a stranger's code, and commits are built outside the sandbox.
    planned = (plan.builds.good, plan.builds.bad)
    if any(is_commit(run.toolchain) and run.toolchain not in planned for run in result.runs):
        return None
    if repository:
        try:
            pinned = Checkout.model_validate(dict(repository) | {"commit": result.repository_commit or ""})
        except ValueError:  # the result names no commit
            return None
        plan = plan.changed("sources", repository=pinned)
    good = _baseline(plan, result, bad)
    flags = plan.builds.model_dump(include={"good_flags", "bad_flags", "good_is_unproven"})
    builds = Builds(good=good, bad=bad.toolchain, stand_ins=(NEWEST,), **flags)
    # These steps showed the problem, so their pass counts, whoever wrote them.
    plan = plan.with_attempts(*(one.model_copy(update={"is_faithful": True}) for one in plan.attempts))
    terms = RecheckTerms(downloads_digest=result.downloads_digest)
    return plan.model_copy(update={"builds": builds, "recheck": terms, "searches": Searches()})


def _baseline(plan: Plan, result: Result, bad: Run) -> str | None:
    """The good toolchain to compare with. A crash needs none, so its recheck survives that one's removal."""
    has_listing = any(attempt.origin == "listing" for attempt in plan.attempts)
    if result.kind in ("crash", "error", "hang") and not (plan.hardware.needs_gpu or has_listing):
        return None
    roles = ("good", "newest") if result.kind in ("slowdown", "codegen") else ("good",)
    return next(
        (run.toolchain for run in result.runs if run.role in roles and run.toolchain != bad.toolchain), None
    )
