"""`llvm-triage import`"""

from collections.abc import Iterator
from typing import Annotated

import typer


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE…", help="Reports; - is standard input.")],
) -> None:
    """Add reports to the history. Only what has changed is embedded again."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from bot.config import load_settings
    from bot.history import History
    from bot.reports.files import BadReport, read_files
    from bot.reports.report import Report
    from bot.store.database import open_database

    settings = load_settings()
    history = History(open_database(settings.env.database_url), settings.config)
    errors = []

    def good_reports() -> Iterator[Report]:
        for report in read_files(files, numbered=True):
            if isinstance(report, BadReport):
                errors.append(report.error)
            else:
                yield report

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Importing", total=None)
        counts = history.add(good_reports(), lambda done: bar.advance(task, done))
        bar.reset(task, description="Embedding older reports", total=len(history.missing()))
        counts.embedded += history.embed_missing(lambda done: bar.advance(task, done))

    print(
        f"{counts.added} added, {counts.updated} updated, {counts.unchanged} unchanged, "
        f"{counts.skipped} skipped; {counts.embedded} embedded"
    )
    if waiting := len(history.missing()):
        typer.echo(f"llvm-triage: {waiting} will be embedded when the model can be loaded", err=True)
    for error in errors:
        typer.echo(f"llvm-triage: {error}", err=True)
    if errors:
        raise typer.Exit(2)
