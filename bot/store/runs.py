"""Each rerun and comparison that was started, from its plan to its result."""

import json
import re
from collections.abc import Collection
from datetime import datetime
from typing import Literal

import sqlalchemy as sa
from pydantic import Field

from bot.llvm.crash_match import crash_sites
from bot.llvm.crashes import read_crash
from bot.model.affected_builds import BuildAnswer
from bot.model.cause import Cause
from bot.model.clock import now
from bot.model.decision import Rerun, RunOnOpen
from bot.model.facts import Crash
from bot.model.notes import Note, note
from bot.model.plan import Plan
from bot.model.record import Record
from bot.model.result import Result
from bot.model.suite import SuitePlan, SuiteResult
from bot.store.base import Time, matching, metadata, upsert
from bot.store.inbox import Job
from bot.store.search_index import index_results

# "dispatching": the request to GitHub may or may not have arrived. "failed": it ended without a result.
# "rehearsed": a dry run would have started it.
RunStatus = Literal["dispatching", "queued", "running", "done", "cancelled", "failed", "rehearsed"]
# "recheck" and "nightly" compare one case or many with the runner's newest build, and "pull" a pull request.
RunKind = Literal["rerun", "recheck", "nightly", "pull"]
OF_MANY_CASES = ("nightly", "pull")
ACTIVE = ("dispatching", "queued", "running")
# The requester of a run that the bot starts by itself.
NOBODY = ""
# Stands for the id of a command in the id of a new issue's run.
NO_COMMAND = 0
# The number of a nightly comparison.
NO_ISSUE = 0
# A reduced test is news if it has at most this share of the lines.
_WORTH_TELLING = 2 / 3
_CHANGES_OF_STEPS = ("changed_command", "plainer_command", "built_for_host", "with_command")
_OMISSIONS = ("command_left_out", "variable_unset", "native_processor")
_OTHER_FAILURES = ("not_as_reported", "another_error")
_CHANGES_OF_CODE = ("blocks_joined", "put_in_a_function", "given_an_end", "callees_declared")

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, nullable=False, index=True),
    sa.Column("requester", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("created_at", Time, nullable=False, index=True),
    sa.Column("started_at", Time),
    sa.Column("finished_at", Time),
    sa.Column("workflow_run_id", sa.BigInteger, index=True),
    sa.Column("runner_labels", sa.JSON, nullable=False),
    sa.Column("problem", sa.Text),
    sa.Column("plan", sa.JSON, nullable=False),
    sa.Column("result", sa.JSON(none_as_null=True)),
    sa.Column("recheck_of", sa.Text),
    sa.Column("kind", sa.Text, nullable=False, server_default="rerun"),
    sa.Column("comparison", sa.JSON(none_as_null=True)),
)


class StoredRun(Record):
    id: str
    number: int
    requester: str
    status: RunStatus = "dispatching"
    created_at: datetime = Field(default_factory=now)
    started_at: datetime | None = None
    finished_at: datetime | None = None
    workflow_run_id: int | None = None
    runner_labels: tuple[str, ...] = ()
    problem: str | None = None  # why it failed, or why it was sent to other runners
    kind: RunKind = "rerun"
    plan: Plan | SuitePlan
    result: Result | None = None  # a comparison has one only if it could not run
    comparison: SuiteResult | None = None
    recheck_of: str | None = None  # the approved run that a recheck repeats

    @property
    def is_automatic(self) -> bool:
        return self.requester == NOBODY

    @property
    def is_on_open(self) -> bool:
        return self.is_automatic and self.kind == "rerun"

    @property
    def comment_id(self) -> int:
        """Of the command that asked for it or, if nobody did, that approved its plan."""
        return int(self.id.rpartition("-")[2])


def run_job(job_id: str, kind: str, run: StoredRun) -> Job:
    return Job(job_id, kind, run.number, json.dumps({"run": run.id}))


def save_run(connection: sa.Connection, run: StoredRun) -> None:
    upsert(
        connection,
        runs,
        run.model_dump() | run.model_dump(mode="json", include={"plan", "result", "comparison"}),
    )
    if run.result and run.kind not in OF_MANY_CASES:
        reindex_runs(connection, run.number)


def reindex_runs(connection: sa.Connection, number: int) -> None:
    index_results(
        connection, number, [run.result for run in find_runs(connection, number=number) if run.result]
    )


def drop_run(connection: sa.Connection, run_id: str) -> None:
    for number in connection.scalars(runs.delete().where(runs.c.id == run_id).returning(runs.c.number)).all():
        reindex_runs(connection, number)


def comparisons_with(
    connection: sa.Connection, numbers: Collection[int], **columns: object
) -> list[StoredRun]:
    """Those of many cases that hold any of these."""
    found = find_runs(connection, kind=OF_MANY_CASES, **columns)
    return [run for run in found if isinstance(run.plan, SuitePlan) and run.plan.numbers & set(numbers)]


def drop_from_comparisons(connection: sa.Connection, numbers: Collection[int]) -> None:
    """They hold a copy of each case, and what it printed."""
    for run in comparisons_with(connection, numbers):
        assert isinstance(run.plan, SuitePlan)
        cases = tuple(case for case in run.plan.cases if case.number not in numbers)
        plan = run.plan.model_copy(update={"cases": cases})
        comparison = run.comparison and run.comparison.among(plan.numbers)
        save_run(connection, run.model_copy(update={"plan": plan, "comparison": comparison}))


def find_runs(connection: sa.Connection, most: int | None = None, /, **columns: object) -> list[StoredRun]:
    """Newest first. A list or tuple for a column means any of its values."""
    query = runs.select().where(*matching(runs, columns)).order_by(runs.c.created_at.desc()).limit(most)
    return [StoredRun.model_validate(dict(row)) for row in connection.execute(query).mappings()]


def load_run(connection: sa.Connection, run_id: str) -> StoredRun | None:
    return next(iter(find_runs(connection, id=run_id)), None)


def count_runs(connection: sa.Connection, since: datetime, **columns: object) -> int:
    query = sa.select(sa.func.count()).where(runs.c.created_at > since, *matching(runs, columns))
    return connection.scalar(query) or 0


def rerun_of(result: Result) -> Rerun:
    cause = result.cause or Cause()
    return Rerun(
        **result.model_dump(include=set(Rerun.model_fields) - {"builds"}),
        builds=_table_of(result),
        first_affected=result.first_affected.toolchain if result.first_affected else None,
        crash=_crash_of(result),
        stage=cause.stage,
        pass_name=cause.pass_name,
        reduced_lines=len(result.reduced.text.splitlines()) if result.reduced else None,
        has_assembly=bool(result.attachments),
        suspect_shas=() if result.seeks_the_fix else tuple(suspect.sha for suspect in result.suspects),
    )


def _crash_of(result: Result) -> Crash | None:
    crashes = (read_crash(run.log) for run in result.runs if run.outcome == "crash" and run.role != "good")
    crash = next(filter(None, crashes), None)
    return crash and crash.model_copy(update={"frames": tuple(crash_sites(crash.frames))})


def _table_of(result: Result) -> tuple[BuildAnswer, ...]:
    return tuple(one.model_copy(update={"why": None}) for one in result.builds if result.is_table)


def on_open_of(result: Result, workflow_run_id: int | None = None) -> RunOnOpen:
    shown = rerun_of(result) if result.verdict == "reproduced" else Rerun(verdict=result.verdict)
    notes = [*result.notes, *(one.why for one in result.builds if one.why)]
    before = result.reduced.lines_before if result.reduced else 0
    is_smaller = (shown.reduced_lines or 0) <= _WORTH_TELLING * before
    other_failure = result.why if result.why and result.why.code in _OTHER_FAILURES else None
    return RunOnOpen(
        pass_name=shown.pass_name,
        reduced_lines=shown.reduced_lines if is_smaller else None,
        is_reduced_to_ir=bool(result.reduced and result.reduced.name.endswith(".ll")),
        builds=_table_of(result),
        other_failure=other_failure,
        changes=_changed_steps(notes) or (_last_step(result) if other_failure else ()),
        omissions=tuple(one for one in notes if one.code in _OMISSIONS),
        code_changes=tuple(one for one in notes if one.code in _CHANGES_OF_CODE),
        unmatched=_decided_by(result, "crash_is_unmatched", "crash_has_other_message"),
        baseline=next(iter(_decided_by(result, "is_the_baseline")), None),
        workflow_run_id=workflow_run_id,
    )


def _changed_steps(notes: list[Note]) -> tuple[Note, ...]:
    """A later attempt's commands replace the plan's adapted ones."""
    changed = [one for one in notes if one.code in _CHANGES_OF_STEPS][:1]
    return tuple(changed or (one for one in notes if one.code == "command_adapted"))


def _last_step(result: Result) -> tuple[Note, ...]:
    """The report may give no command, and a wrong guess at one can cause an error."""
    step = re.match(r"\$ (.+)", result.runs[-1].log) if result.runs else None
    return (note("failed_step", command=step[1]),) if step else ()


def _decided_by(result: Result, *codes: str) -> tuple[BuildAnswer, ...]:
    decisive = (one for one in result.builds if one.answer != "unknown")
    return tuple(one for one in decisive if one.why and one.why.code in codes)


def latest_reruns(connection: sa.Connection, numbers: list[int]) -> dict[int, Rerun]:
    """For each report that has one, the newest result that says something about it. Rechecks do not count."""
    found: dict[int, Rerun] = {}
    for run in reversed(find_runs(connection, number=numbers, status="done", kind="rerun")):
        if run.result and run.result.verdict != "cannot_run":
            on_open = found[run.number].on_open if run.number in found else None
            on_open = on_open_of(run.result, run.workflow_run_id) if run.is_on_open else on_open
            changes = {"is_automatic": run.is_on_open, "on_open": on_open}
            found[run.number] = rerun_of(run.result).model_copy(update=changes)
    return found
