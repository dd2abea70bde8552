"""`python -m examples.load`: put the example history in the database that DATABASE_URL names.

Facts, topics, labels, similar reports and comments come from the bot's own deciding code. What happened
around them (reruns, nightlies, branches, a removed label, a failed job, sent digests) is invented.
GitHub is never contacted.
"""

import os
import sys
from datetime import datetime, timedelta

from bot.analyst.analyst import Analyst
from bot.digest.week import Week
from bot.jobs.queue import JobQueue
from bot.jobs.services import Services
from bot.model.clock import now
from bot.model.errors import InputError
from bot.model.references import Reference
from bot.model.rerun_options import Options
from bot.outbox.outbox import Outbox
from bot.planning.planner import make_plan
from bot.settings.server import Settings, load_settings
from bot.store.actions import Status, record_action
from bot.store.backlog import finish_chores
from bot.store.base import Engine
from bot.store.cases import add_case
from bot.store.culprit_histories import save_histories
from bot.store.database import open_database
from bot.store.decisions import save_decision
from bot.store.digests import digest_key
from bot.store.events import record_event
from bot.store.examples import holds_real_data, make_room_for_examples
from bot.store.inbox import Job, drop_jobs
from bot.store.reports import record_fix, save_report
from bot.store.runs import StoredRun, save_run
from bot.store.schema import migrate_queue
from bot.store.workflows import unfinished_jobs
from bot.store.writes import StoredWrite, replace_write
from bot.triage.understand import understand
from examples.history import (
    MAINTAINER,
    Calendar,
    Example,
    example_culprit_history,
    example_recheck,
    example_result,
    read_examples,
)
from examples.nightlies import record_nightlies

# The example bot was in a dry run until this day.
LIVE_FROM = -28
FAILED_JOB = "example-delivery"
MAILBOX = "mail to gpu-team@example.org"


def load(settings: Settings, engine: Engine) -> int:
    """Replaces an earlier load. Returns the number of reports."""
    examples = read_examples()
    date = Calendar(Week.of(now(), settings.config.digest.zone), now())
    with engine.begin() as connection:
        if holds_real_data(connection):
            raise InputError("DATABASE_URL: this database holds real data; name a new one for the examples")
        make_room_for_examples(connection)
        drop_jobs(connection, [FAILED_JOB])
    analyst = Analyst(settings, engine)
    analyst.history.add(example.report(date) for example in examples)
    for example in examples:
        if example.kind == "pull":
            _save_pull(engine, example, date)
    for example in examples:
        if example.kind == "issue":
            _triage(engine, analyst, example, date)
            _record_what_followed(engine, example, date)
    _record_upkeep(engine, date)
    titles = {example.number: example.report(date).title for example in examples}
    record_nightlies(
        Services(settings, engine, JobQueue(engine), analyst, Outbox(settings, engine)), titles, date
    )
    with engine.begin() as connection:  # a worker has nothing to add to these decisions
        finish_chores(connection, "added", [example.number for example in examples])
        finish_chores(connection, "decide", [example.number for example in examples])
    return len(examples)


def _save_pull(engine: Engine, example: Example, date: Calendar) -> None:
    """The history skips one that is unchanged since an earlier load, whose fixes have just been dropped."""
    report = example.report(date)
    reading = understand(report)
    with engine.begin() as connection:
        save_report(connection, report, reading.facts, reading.topic_names)


def _triage(engine: Engine, analyst: Analyst, example: Example, date: Calendar) -> None:
    report, number = example.report(date), example.number
    if example.rerun:
        _record_rerun(engine, example, date(example.rerun["day"]), date)
    decision = analyst.analyze(report)
    is_live, at = example.opened >= LIVE_FROM, date(example.opened + 0.002)
    kept = tuple(label.name for label in decision.labels if is_live and label.name not in example.removed)
    with engine.begin() as connection:
        save_report(connection, report.model_copy(update={"labels": kept}), decision.facts, decision.topics)
        save_decision(connection, decision)
        status: Status = "done" if is_live else "dry_run"
        for label in decision.labels:
            record_action(connection, number, "label", status, label.name, "; ".join(label.evidence), at)
        if decision.comment:
            record_action(connection, number, "comment", status, "triage", decision.comment, at)


def _record_rerun(engine: Engine, example: Example, at: datetime, date: Calendar) -> None:
    report = example.report(date)
    run = StoredRun(
        id=f"example-{example.number}",
        number=example.number,
        requester=MAINTAINER,
        status="done",
        created_at=at,
        started_at=at,
        finished_at=at + timedelta(minutes=9),
        runner_labels=("example-runner",),
        plan=make_plan(report, understand(report).facts, Options()),
        result=example_result(example.rerun or {}),
    )
    with engine.begin() as connection:
        save_run(connection, run)
        record_action(connection, example.number, "dispatch", "done", run.id, "example-runner", at)


def _record_what_followed(engine: Engine, example: Example, date: Calendar) -> None:
    with engine.begin() as connection:
        if example.fixed_by:
            record_fix(connection, example.number, Reference(example.fixed_by))
        if example.course:
            save_histories(connection, example.number, [example_culprit_history(example, date)])
        if example.recheck:
            add_case(connection, *example_recheck(example, date))
        for name in example.removed:
            at = date(example.opened + 0.3)
            record_event(connection, example.number, "unlabeled", at, subject=name, actor=MAINTAINER)


def _record_upkeep(engine: Engine, date: Calendar) -> None:
    with engine.begin() as connection:
        for weeks_ago in (1, 2, 3):
            week, at = str(date.week - weeks_ago), date(7.3 - 7 * weeks_ago)
            replace_write(
                connection, None, StoredWrite(digest_key(week, MAILBOX), None, "sent", at, "example")
            )
            record_action(connection, None, "digest", "done", week, MAILBOX, at)
    migrate_queue(engine)
    queue = JobQueue(engine)
    queue.submit(Job(FAILED_JOB, "label"), 60)  # an empty event, so that retrying it does no harm
    with engine.connect() as connection:
        [job] = unfinished_jobs(connection, id=FAILED_JOB)
    queue.postpone(job, "Example failure: GitHub answered 502 Bad Gateway", 8, None)


def main() -> None:
    try:
        if not os.environ.get("DATABASE_URL"):
            raise InputError(
                "DATABASE_URL: name a database for the examples, such as sqlite:///example.sqlite"
            )
        settings = load_settings()
        count = load(settings, open_database(settings.env.database_url))
    except InputError as error:
        print(f"examples.load: {error}", file=sys.stderr)
        sys.exit(2)
    print(f"Loaded {count} example reports.", file=sys.stderr)


if __name__ == "__main__":
    main()
