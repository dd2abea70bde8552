"""What is wrong with the queue, a line for each thing, for `llvm-triage jobs`."""

from collections.abc import Iterator

from bot.render.markdown import one_line
from bot.settings.config import JobSettings
from bot.store.base import Engine
from bot.store.health import queue_state, stuck_among, takes_writes
from bot.store.workflows import JobStatus, failed_jobs, unfinished_jobs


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
        yield f"{_heading(job)}  stuck since {job.due_at:%Y-%m-%d %H:%M:%S} UTC"
    for job in failed:
        fate = "parked" if job.parked else "will retry"
        yield f"{_heading(job)}  {fate} after {job.failures}  {one_line(job.cause or '', 300)}"
    if state.held_labels:
        yield f"Labels that the brake holds: {state.held_labels}. See `llvm-triage labels`."


def _heading(job: JobStatus) -> str:
    return f"{job.id}  {job.kind}" + (f" #{job.number}" if job.number else "")
