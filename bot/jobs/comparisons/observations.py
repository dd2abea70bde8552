"""What a comparison adds to each case: an observation and, if the problem is gone or back, a notice."""

import logging
from datetime import timedelta

from bot.jobs.comparisons.compiler_versions import fix_within, is_newer
from bot.jobs.comparisons.notices import Notice
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.result import Offer
from bot.model.suite import CaseChange, Recheck, SuitePlan, SuiteResult
from bot.store.cases import (
    CaseHistory,
    Compared,
    ProblemState,
    StoredFigures,
    StoredObservation,
    add_compared,
    add_observation,
    kept_histories,
    note_look,
)
from bot.store.inbox import Job
from bot.store.runs import StoredRun

log = logging.getLogger(__name__)

# After a comparison that was cancelled or ended without a result.
REST = timedelta(days=1)


def take_in(services: Services, run: StoredRun, plan: SuitePlan) -> None:
    """Safe to repeat."""
    result = run.comparison
    changes = {change.number: change for change in result.cases} if result else {}
    with services.engine.connect() as connection:
        histories = kept_histories(connection, [case.id for case in plan.cases])
    if histories and not changes:
        log.warning("a comparison gave no answer: %s", run.result.reason if run.result else run.problem)
    for history in histories:
        case = history.case
        if case.approved_at > run.created_at or any(one.run_id == run.id for one in history.observations):
            continue
        if result and case.number in changes:
            _add(services, run, result, history, changes[case.number])
        elif not changes:
            with services.engine.begin() as connection:
                note_look(connection, case.id, run.created_at, now() + REST)


def _add(
    services: Services, run: StoredRun, result: SuiteResult, history: CaseHistory, change: CaseChange
) -> None:
    (good, bad), case, recheck = result.builds, history.case, change.recheck
    state, notice = (
        _judge(services, run, history, bad, recheck) if recheck and case.is_rechecked else (None, None)
    )
    told = change.model_copy(update={"kernels": tuple(change.deciding_kernels[:1]), "recheck": None})
    # A runner that lags must not take the case back, or the next comparison would repeat what was found.
    is_behind = history.last_compared and is_newer(services, history.last_compared.build, bad)
    shared = {"run_id": run.id, "at": run.finished_at or now(), "was_asked_for": not run.is_automatic}
    before = StoredObservation(
        **shared | dict(good),
        answer=change.answers[0],
        figures=StoredFigures(kernels=tuple(pair.good for pair in change.kernels)),
        compared=Compared(good=good, change=CaseChange(number=case.number, change="same")),
    )
    after = StoredObservation(
        **shared | dict(bad),
        answer=recheck.answer if recheck else change.answers[1],
        figures=StoredFigures(
            kernels=tuple(pair.bad for pair in change.kernels), ratio=recheck.ratio if recheck else None
        ),
        state=state,
        is_confirmed=state is not None,
        compared=None if is_behind else Compared(good=good, change=told),
    )
    with services.engine.begin() as connection:
        # One that the time limit kept from its recheck goes first the next time.
        if recheck or not case.is_rechecked:
            note_look(connection, case.id, run.created_at, None)
        if change.kernels and good != bad and not history.last_compared:
            add_observation(connection, case.id, before)
        add_compared(connection, history, after)
        if notice:
            job = Job(
                f"notice:{run.id}:{case.number}", "recheck_notice", case.number, notice.model_dump_json()
            )
            services.queue.add(connection, job)


def _judge(
    services: Services, run: StoredRun, history: CaseHistory, build: Offer, recheck: Recheck
) -> tuple[ProblemState | None, Notice | None]:
    """What the answer means for the issue. A change of that takes two runs."""
    latest, gone_with, number = history.latest, history.gone_with, history.case.number
    before, fix = latest.compiler, None
    state: ProblemState
    if recheck.answer == "unknown" or not is_newer(services, build, latest.build):
        return None, None
    if recheck.answer == "absent":
        state = "gone"
    elif latest.state != "shows":
        state = "back"
    elif gone_with and is_newer(services, build, gone_with):
        state, before = "back", gone_with.compiler
    else:
        fix = fix_within(services, build.compiler, number)
        state = "back" if fix else "shows"
    if state != latest.state and not recheck.is_confirmed:
        return None, None
    was_said = state == "gone" and gone_with  # by the approved run's own comment
    if state == latest.state or was_said:
        return state, None
    return state, Notice(
        number=number, run=run.id, before=before, fix=fix, ends_in_error=recheck.ends_in_error
    )
