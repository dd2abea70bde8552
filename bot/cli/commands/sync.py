from datetime import datetime, time
from functools import cache
from typing import Annotated

import typer


def command(
    since: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            help="Read comments and merged pull requests from this day on. Default: [sync] since.",
        ),
    ] = None,
) -> None:
    """Add the repository's issues to the history. It resumes, and never labels or comments."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from bot.cli.tracker import claim_database
    from bot.github.client import Repository
    from bot.history.history import History
    from bot.history.sync import Sync
    from bot.model.clock import as_utc
    from bot.store.database import open_configured

    settings, engine = open_configured()
    claim_database(settings, engine)
    repository = Repository(settings.env.repository, settings, engine)
    history = History(engine, settings.config)
    start = as_utc(since or datetime.combine(settings.config.sync.since, time()))
    # GitHub does not say how long a listing is, so the bar shows the date reached.
    columns = ("{task.description}", BarColumn(), TextColumn("{task.completed:,} {task.fields[reached]}"))
    with Progress(*columns, TimeElapsedColumn(), console=Console(stderr=True)) as bar:
        task = cache(lambda name: bar.add_task(name, total=None, reached=""))
        synced = Sync(engine, repository, history, start).run(
            lambda name, count, day: bar.update(task(name), advance=count, reached=f"up to {day}")
        )
    print(
        f"Read {synced['issue']:,} issues, {synced['pull']:,} merged pull requests "
        f"and {synced['comment']:,} comments."
    )
