"""A server's comparison: of the runner's newest build with an earlier one, or of a pull request."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from bot.model.expectation import as_figure
from bot.model.notes import note
from bot.model.plan import Builds, Plan, Searches, nightly_day
from bot.model.result import Result
from bot.model.suite import CaseChange, KeptCase, PullRequest, Recheck, SuitePlan, SuiteResult
from bot.runner.job import rerun
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import require_sandbox
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.suite.changes import compare_builds
from bot.runner.suite.frozen import in_kept_form
from bot.runner.suite.observations import Observations
from bot.runner.toolchains.catalog import Toolchains, tools_in
from bot.runner.toolchains.warm_tree import pull_request_builds
from bot.settings.runner import RunnerSettings

_MOST_EXPLAINED = 5
# With a compiler, these make a GPU's image and read it.
_FOR_IMAGES = (
    *("lld", "llvm-objdump", "llvm-readelf", "llvm-link", "llc", "opt", "clang-offload-bundler"),
    *("clang-linker-wrapper", "clang-nvlink-wrapper", "clang-offload-packager", "llvm-offload-binary"),
)


def compare_for_a_server(
    plan: SuitePlan, settings: RunnerSettings, keep: Callable[[SuiteResult], object] = lambda _: None
) -> SuiteResult:
    """Raises CannotRunError only for what stops every case. `keep` gets each result on the way."""
    deadline = time.monotonic() + settings.limits.job_seconds
    frozen = [in_kept_form(case, _until(deadline, settings)) for case in plan.cases]
    if plan.pull:
        return _compare_pull_request(plan.pull, frozen, settings, deadline)
    toolchains = Toolchains(settings)
    good, bad = toolchains.before_the_latest(plan.since), toolchains.latest
    observations = Observations(settings)
    keep(result := compare_builds(frozen, good, bad, settings, observations, deadline, confirms=True))
    changes = {change.number: change for change in result.cases}

    news = [case for case in frozen if case.number in changes and changes[case.number].is_news]
    if news and nightly_day(good) and nightly_day(bad):
        with suppress(CannotRunError):
            toolchains.upstream.resolve("main")  # the first copy takes longer than a search may
        for case in sorted(news, key=lambda case: changes[case.number].is_for_the_better)[:_MOST_EXPLAINED]:
            found = _with_suspects(changes[case.number], case.plan, good, bad, _until(deadline, settings))
            changes[case.number] = found
            keep(result := result.with_case(found))
    # One by one, since some are timed.
    for case in plan.cases:
        if case.is_approved and case.number in changes and time.monotonic() < deadline:
            recheck = _recheck(case, changes[case.number], bad, settings, deadline)
            keep(result := result.with_case(changes[case.number].model_copy(update={"recheck": recheck})))
    return result


def _until(deadline: float, settings: RunnerSettings) -> RunnerSettings:
    limits = settings.limits.model_copy(update={"job_seconds": deadline - time.monotonic()})
    return settings.model_copy(update={"limits": limits})


def _with_suspects(
    change: CaseChange, plan: Plan, good: str, bad: str, settings: RunnerSettings
) -> CaseChange:
    """A rerun with `explain`, on the same two builds."""
    if kernels := change.deciding_kernels:
        own = {
            "kernels": (kernels[0].bad.symbol or kernels[0].bad.name,),
            "complaints": (),
            "instead_of": None,
            "stands_alone": False,
        }
        figure = as_figure(plan.expect).model_copy(update=own)
        plan = plan.with_attempts(plan.main_attempt.model_copy(update={"expect": figure}))
        plan = plan.changed("hardware", needs_gpu=False)
    without, having = (bad, good) if change.is_for_the_better else (good, bad)
    flags = plan.builds.bad_flags
    builds = Builds(good=without, bad=having, good_flags=flags, bad_flags=flags)
    plan = plan.model_copy(update={"builds": builds, "searches": Searches(explain=True), "recheck": None})
    found = rerun(plan, settings)
    # Otherwise they would follow from the report's own stack, which is not this failure's.
    if not kernels and found.verdict != "reproduced":
        return change
    return change.model_copy(
        update={"pass_name": found.cause and found.cause.pass_name, "suspects": found.suspects}
    )


def _recheck(
    case: KeptCase, change: CaseChange, toolchain: str, settings: RunnerSettings, deadline: float
) -> Recheck:
    if case.settled and change.answers[1] == case.settled:
        return Recheck(answer=case.settled, why=change.why if change.change == "same" else None)
    assert case.plan.recheck
    terms = case.plan.recheck.model_copy(update={"toolchain": toolchain})
    plan = case.plan.changed("builds", stand_ins=(toolchain,)).model_copy(update={"recheck": terms})
    first = _answer(rerun(plan, _until(deadline, settings)))
    if first.answer in (case.settled, "unknown"):
        return first
    second = _answer(rerun(plan, _until(deadline, settings)))
    if second.answer != first.answer:
        return Recheck(answer="unknown", why=note("second_run_differs"))
    return second.model_copy(update={"is_confirmed": True})


def _answer(result: Result) -> Recheck:
    if result.verdict not in ("reproduced", "not_reproduced"):
        return Recheck(answer="unknown", why=result.why)
    return Recheck(
        answer="shows" if result.verdict == "reproduced" else "absent",
        why=result.why,
        ends_in_error=result.runs[-1].outcome == "error",
        ratio=result.ratio,
    )


def _compare_pull_request(
    pull: PullRequest, cases: list[KeptCase], settings: RunnerSettings, deadline: float
) -> SuiteResult:
    require_sandbox(settings)
    targets = {target for case in cases for target in ninja_targets(case.plan)}
    with (
        pull_request_builds(pull.base, pull.head, targets, settings, deadline) as (base, head),
        # What a stranger's build answered is kept from every other job.
        scratch_folder() as folder,
    ):
        settings = settings.model_copy(update={"toolchains": {"base": base, "head": head}})
        observations = Observations(settings, folder)
        return compare_builds(cases, "base", "head", settings, observations, deadline, confirms=True)


def ninja_targets(plan: Plan) -> Iterable[str]:
    """For the tools that a case runs, by all their names. A build system is taken to run clang."""
    for tool in tools_in([one for attempt in plan.attempts for one in attempt.commands]) or ["clang"]:
        is_driver = tool.endswith(("clang", "clang++", "clang-cl", "hipcc", "flang", "flang-new"))
        yield from ("flang", "flang-new") if "flang" in tool else ("clang" if is_driver else tool,)
        if is_driver and plan.hardware.vendor:
            yield from _FOR_IMAGES
