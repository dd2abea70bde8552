from typing import Annotated

import typer


def command(
    retry: Annotated[
        list[str] | None, typer.Option(metavar="ID", help='Run this failed job again; "all" for every one.')
    ] = None,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="ID", help='Give this failed job up; "all" for every one.')
    ] = None,
) -> None:
    """List the jobs that failed, run them again or give them up."""
    from bot.jobs.queue import JobQueue, migrate_queue
    from bot.model.errors import InputError
    from bot.render.quoting import one_line
    from bot.settings.server import load_settings
    from bot.store.database import open_database
    from bot.store.jobs import Job, drop_jobs, failed_jobs

    engine = open_database(load_settings().env.database_url)
    with engine.connect() as connection:
        failed = {job["id"]: job for job in failed_jobs(connection)}
    if not (retry or drop):
        for job in failed.values():
            subject = f"{job['kind']} #{job['number']}" if job["number"] else job["kind"]
            state = "parked" if job["status"] == "parked" else "will retry"
            print(
                job["id"], subject, f"{state} after {job['failures']}", one_line(job["error"], 300), sep="  "
            )
        if not failed:
            print("No job has failed.")
        return
    if retry and drop:
        raise InputError("--retry and --drop: give one of them")
    named = retry or drop or []
    chosen = list(failed) if "all" in named else named
    if unknown := [job_id for job_id in chosen if job_id not in failed]:
        raise InputError(f"{'--drop' if drop else '--retry'}: no failed job has the id {unknown[0]}")
    if drop:
        with engine.begin() as connection:
            drop_jobs(connection, chosen)
        print(f"Dropped: {len(chosen)}.")
        return
    migrate_queue(engine)
    queue = JobQueue(engine)
    for job_id in chosen:
        queue.submit(Job(job_id, failed[job_id]["kind"], failed[job_id]["number"]))
    print(f"Queued again: {len(chosen)}.")
