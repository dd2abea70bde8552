"""`llvm-triage import`"""

from collections.abc import Iterator
from typing import Annotated

import typer


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE…", help="Reports; - is standard input.")],
) -> None:
    """Add reports to the history. Only what has changed is embedded again."""
    from bot.cli.progress import progress_bar
    from bot.history.history import BATCH, History
    from bot.history.similar.embedding import Embedder
    from bot.model.report import Report
    from bot.readers.files import BadReport, read_files
    from bot.settings.server import load_settings
    from bot.store.database import open_database

    settings = load_settings()
    engine = open_database(settings.env.database_url)
    history = History(engine, settings.config, Embedder(settings.config.similar.model))
    errors = []

    def good_reports() -> Iterator[Report]:
        for report in read_files(files, numbered=True):
            if isinstance(report, BadReport):
                errors.append(report.error)
            else:
                is_ours = str(report.tracker).casefold() == settings.env.repository.casefold()
                yield report.model_copy(update={"tracker": None}) if is_ours else report

    with progress_bar() as bar:
        task = bar.add_task("Importing", total=None)
        counts = history.add(good_reports(), lambda done: bar.advance(task, done))
        older = history.embeddable()
        bar.reset(task, description="Embedding older reports", total=len(older))
        for start in range(0, len(older), BATCH):
            counts.embedded += history.refresh(older[start : start + BATCH]).embedded
            bar.advance(task, BATCH)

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
