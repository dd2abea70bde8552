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
    """List the jobs that failed, are stuck or wait; run failed ones again, or give them up."""
    from bot.cli.troubles import troubles, waits
    from bot.model.errors import InputError
    from bot.settings.server import load_settings
    from bot.store.database import open_database
    from bot.store.inbox import drop_jobs, retry_jobs
    from bot.store.workflows import failed_jobs

    settings = load_settings()
    engine = open_database(settings.env.database_url)
    if not (retry or drop):
        print(
            "\n".join(troubles(engine, settings.config.jobs)) or "No job has failed.",
            *waits(engine),
            sep="\n",
        )
        return
    with engine.connect() as connection:
        failed = [job.id for job in failed_jobs(connection)]
    if retry and drop:
        raise InputError("--retry and --drop: give one of them")
    named = retry or drop or []
    chosen = failed if "all" in named else named
    if unknown := [job_id for job_id in chosen if job_id not in failed]:
        raise InputError(f"{'--drop' if drop else '--retry'}: no failed job has the id {unknown[0]}")
    with engine.begin() as connection:
        (drop_jobs if drop else retry_jobs)(connection, chosen)
    print(f"{'Dropped' if drop else 'Queued again'}: {len(chosen)}.")
