"""What is wrong with the queue and what waits in it, a line for each thing, for `llvm-triage jobs`."""

from collections.abc import Iterator

from bot.render.markdown import one_line
from bot.settings.config import JobSettings
from bot.store.base import Engine
from bot.store.health import queue_state, stuck_among, takes_writes
from bot.store.workflows import JobStatus, delayed_jobs, failed_jobs, unfinished_jobs

_TIME = "%Y-%m-%d %H:%M:%S UTC"


def troubles(engine: Engine, settings: JobSettings) -> Iterator[str]:
    with engine.connect() as connection:
        state = queue_state(connection, settings.worker_timeout_seconds)
        stuck = stuck_among(connection, unfinished_jobs(connection), settings.worker_timeout_seconds)
        failed = failed_jobs(connection)
    if not takes_writes(engine):
        yield f"The database takes no writes; is its disk full? Jobs stuck until it does: {state.due}."
    elif state.due and not state.workers:
        yield f"No worker is running. Jobs that wait for one: {state.due}."
    for job in stuck:
        yield _line(job, f"stuck since {job.due_at:{_TIME}}")
    for job in failed:
        yield _line(job, f"{'parked' if job.parked else 'will retry'} after {job.failures}")
    if state.held_labels:
        yield f"Labels that the brake holds: {state.held_labels}. See `llvm-triage labels`."


def waits(engine: Engine) -> list[str]:
    with engine.connect() as connection:
        return [_line(job, f"waits until {job.due_at:{_TIME}}") for job in delayed_jobs(connection)]


def _line(job: JobStatus, state: str) -> str:
    subject = f"{job.kind} #{job.number}" if job.number else job.kind
    return f"{job.id}  {subject}  {state}  {one_line(job.cause or '', 300)}".rstrip()
