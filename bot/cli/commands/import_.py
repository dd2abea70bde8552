from collections.abc import Iterator
from typing import Annotated

import typer


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE…", help="Reports; - is standard input.")],
) -> None:
    """Add reports to the history. Only what has changed is embedded again."""
    from bot.cli.progress import progress_bar
    from bot.history.history import BATCH, History
    from bot.model.report import Report
    from bot.readers.files import BadReport, read_files
    from bot.store.database import open_configured

    settings, engine = open_configured()
    history = History(engine, settings.config)
    errors = []

    def good_reports() -> Iterator[Report]:
        for report in read_files(files, numbered=True):
            if isinstance(report, BadReport):
                errors.append(report.error)
            else:
                is_ours = str(report.tracker).casefold() == settings.env.repository.casefold()
                yield report.model_copy(update={"tracker": None}) if is_ours else report

    with progress_bar() as bar:
        counts = history.add(bar.track(good_reports(), description="Importing"))
        older = history.embeddable()
        for start in bar.track(range(0, len(older), BATCH), description="Embedding older reports"):
            counts.embedded += history.refresh(older[start : start + BATCH]).embedded

    print(
        f"{counts.added} added, {counts.updated} updated, {counts.unchanged} unchanged, "
        f"{counts.skipped} skipped; {counts.embedded} embedded"
    )
    if waiting := len(history.missing()):
        typer.echo(f"llvm-triage: {waiting} will be embedded when the model can be loaded", err=True)
    errors += (
        f"{one.tracker}#{one.number}: another tracker's report has this number" for one in counts.clashing
    )
    for error in errors:
        typer.echo(f"llvm-triage: {error}", err=True)
    if errors:
        raise typer.Exit(2)
