"""Reading history.toml, and dating it from today."""

import tomllib
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from bot.digest.week import Week
from bot.model.culprit_history import CulpritHistory, Landing
from bot.model.plan import Plan
from bot.model.record import Record
from bot.model.report import Comment, Report, ReportKind
from bot.model.result import Result
from bot.store.cases import StoredCase, StoredObservation
from bot.store.examples import EXAMPLE_AUTHOR

MAINTAINER = "example-maintainer"


class Calendar:
    def __init__(self, week: Week, today: datetime) -> None:
        self.week = week
        self._passed = today - week.start

    def __call__(self, day: float) -> datetime:
        """Days count from this week's start; this week's are squeezed so that none is in the future."""
        return self.week.start + (timedelta(days=day) if day < 0 else self._passed * day / 7)


class Reply(Record):
    day: float
    body: str


class Example(Record):
    number: int
    kind: ReportKind = "issue"
    title: str
    body: str
    opened: float
    closed: float | None = None
    reason: str = "completed"
    fixed_by: str | None = None
    assignee: str | None = None
    paths: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()  # labels of the bot's that a maintainer took off
    reply: tuple[Reply, ...] = ()
    rerun: dict[str, Any] | None = None  # a Result, and its day
    course: str | None = None  # the name of one in the table `course`
    recheck: dict[str, Any] | None = None  # an observation's state and toolchain, and its day

    def report(self, date: Calendar) -> Report:
        closed_at = None if self.closed is None else date(self.closed)
        return Report(
            number=self.number,
            kind=self.kind,
            title=f"[Example] {self.title}",
            body=self.body,
            author=EXAMPLE_AUTHOR,
            state="closed" if closed_at else "open",
            state_reason=self.reason if closed_at else None,
            labels=(),
            assignees=(self.assignee,) if self.assignee else (),
            paths=self.paths,
            comments=tuple(
                Comment(id=n, author=MAINTAINER, maintainer=True, body=reply.body, created_at=date(reply.day))
                for n, reply in enumerate(self.reply, 1)
            ),
            created_at=date(self.opened),
            closed_at=closed_at,
            merged_at=closed_at if self.kind == "pull" else None,
        )


def example_result(rerun: dict[str, Any]) -> Result:
    """Marked as invented wherever a real result names what it ran on."""
    runs = [run | {"compiler": "example compiler"} for run in rerun["runs"]]
    marks = {"hardware": "example hardware", "disclosures": ["Example data: nothing was run or measured."]}
    return Result.model_validate({key: rerun[key] for key in rerun.keys() - {"day"}} | marks | {"runs": runs})


def example_culprit_history(example: Example, date: Calendar) -> CulpritHistory:
    """Each commit is given by its name in the table `commit`."""
    tables = read_tables()
    commits = {
        name: Landing(sha=one["sha"], subject=f"[Example] {one['subject']}", at=date(one["day"]))
        for name, one in tables["commit"].items()
    }

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolved(part) for key, part in value.items()}
        return [*map(resolved, value)] if isinstance(value, list) else commits.get(value, value)

    return CulpritHistory(number=example.number, **resolved(tables["course"][example.course]))


def example_recheck(example: Example, date: Calendar) -> tuple[StoredCase, list[StoredObservation]]:
    found, run_id = dict(example.recheck or {}), f"example-{example.number}"
    at, answer = date(found.pop("day")), {"answer": "absent" if found["state"] == "gone" else "shows"}
    case = StoredCase(
        id=run_id,
        number=example.number,
        comment_id=1,
        approved_at=date(example.opened),
        is_rechecked=True,
        looked_at=at,
        runner_labels=("example-runner",),
        plan=Plan(),
    )
    return case, [
        StoredObservation(
            compiler="example compiler", at=at, run_id=run_id, is_confirmed=True, **found | answer
        )
    ]


def read_examples() -> list[Example]:
    return [Example.model_validate(table) for table in read_tables()["report"]]


def read_tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("history.toml").read_text(encoding="utf-8"))
