"""Starting the comparisons with a runner's newest build: one at a time, and only while no other run waits."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from bot.github.client import Json, Repository
from bot.jobs.comparisons.approval import may_run
from bot.jobs.comparisons.compiler_versions import is_newer
from bot.jobs.queue import handles
from bot.jobs.reruns import on_open, workflow_runs
from bot.jobs.reruns.orphaned_runs import yield_job
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.formats import fits, fitted
from bot.model.result import Offer
from bot.model.suite import KeptCase, SuitePlan
from bot.planning.runner_pools import labels_of_any_runner
from bot.store.cases import CaseHistory, cases_to_compare
from bot.store.inbox import Job
from bot.store.runs import ACTIVE, NO_COMMAND, NO_ISSUE, NOBODY, StoredRun, count_runs, find_runs, load_run
from bot.store.state import news_of
from bot.store.workflows import is_waiting


@handles("recheck")
def look(services: Services, _payload: Json) -> None:
    """The scheduled job. The start is a job beside the comparisons' own, so that it races none of them."""
    with services.engine.begin() as connection:
        if services.settings.config.recheck.enabled and not is_waiting(connection, "start_recheck"):
            services.queue.add(connection, Job(f"start_recheck:{now()}", "start_recheck", NO_ISSUE))


@handles("start_recheck")
def start_the_next(services: Services, _payload: Json) -> None:
    config = services.settings.config
    if not (services.repository and _may_start(services)):
        return
    pools = defaultdict(list)
    with services.engine.connect() as connection:
        for history in cases_to_compare(connection, now() - timedelta(days=config.recheck.keep_days)):
            if not (history.case.rests_until and now() < history.case.rests_until):
                labels = history.case.runner_labels or labels_of_any_runner(config.reproduce.runners)
                pools[labels].append(history)
        heard = {labels: news_of(labels).get(connection) for labels in pools}
    for labels, news in heard.items():
        due = [one for one in pools[labels] if news and _is_due(services, one, news.offer)]
        if plan := _plan(services, services.repository, due):
            _start(services, plan, labels)
            return
    for labels, news in heard.items():
        if news is None or now() - news.at >= timedelta(hours=config.recheck.ask_hours):
            # Only a result can tell what the runners have. One without cases comes at once.
            _start(services, SuitePlan(cases=()), labels)
            return


def _may_start(services: Services) -> bool:
    settings = services.settings.config.recheck
    with services.engine.connect() as connection:
        spent = count_runs(connection, now() - timedelta(weeks=1), kind="nightly", status=("done", "failed"))
        is_busy = find_runs(connection, status=ACTIVE) or any(
            is_waiting(connection, kind) for kind in ("conclude_run", "missed_issue")
        )
    has_runners = services.outbox.runner_repository is not None
    return settings.enabled and has_runners and spent < settings.runs_per_week and not is_busy


def _is_due(services: Services, history: CaseHistory, newest: Offer) -> bool:
    last = history.last_compared or (history.latest if history.case.is_rechecked else None)
    return bool(newest.compiler) and (last is None or is_newer(services, newest, last.build))


def _plan(services: Services, repository: Repository, due: Sequence[CaseHistory]) -> SuitePlan | None:
    """The longest unchecked cases that were last compared on one build, so that no change falls in a gap."""
    waiting = {one.case.number: one for one in due if fits(plan_for([one]))}
    while waiting:
        since = next(iter(waiting.values())).since
        batch = fitted(plan_for([one for one in waiting.values() if one.since == since])).cases
        histories = (waiting.pop(case.number) for case in batch)
        if approved := [one for one in histories if may_run(services, repository, one.case)]:
            return plan_for(approved)
    return None


def plan_for(histories: Sequence[CaseHistory]) -> SuitePlan:
    cases = (
        KeptCase(id=one.case.id, number=one.case.number, plan=one.case.plan, settled=one.settled)
        for one in histories
    )
    return SuitePlan(cases=tuple(cases), since=histories[0].since)


def _start(services: Services, plan: SuitePlan, labels: tuple[str, ...]) -> None:
    run = StoredRun(
        id=f"nightly-{now():%Y%m%d%H%M%S%f}-{NO_COMMAND}",
        kind="nightly",
        number=NO_ISSUE,
        requester=NOBODY,
        runner_labels=labels,
        plan=plan,
    )
    workflow_runs.start(services, run)


def make_way(services: Services) -> None:
    """For a person's run. Whatever its labels, an automatic one may hold the same machine."""
    with services.engine.begin() as connection:
        for run in find_runs(connection, status=ACTIVE, requester=NOBODY):
            services.queue.add(connection, yield_job(run))


@handles("yield_recheck")
def yield_run(services: Services, payload: Json) -> None:
    with services.engine.connect() as connection:
        run = load_run(connection, payload["run"])
    if run and run.status in ACTIVE:
        workflow_runs.cancel(services, run)
    if run and run.is_on_open:
        on_open.offer(services, run.number, turn=run.id)
