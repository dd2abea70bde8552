from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.model.clock import now
from bot.model.errors import InputError

if TYPE_CHECKING:
    from bot.model.report import Report
    from bot.model.suite import KeptCase
    from bot.settings.runner import RunnerSettings

command = typer.Typer(help="Keep reports as the cases that `compare` runs.", no_args_is_help=True)


@command.command()
def add(
    files: Annotated[list[str], typer.Argument(metavar="FILE…", help="Reports; - is standard input.")],
    checkout: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A local Git repository that stands in for the report's."),
    ] = None,
) -> None:
    """Keep reports as cases. An application is built once, and its kernels are kept."""
    from bot.readers.files import BadReport, read_files
    from bot.runner.obstacle import CannotRunError
    from bot.store.database import open_configured
    from bot.store.kept_cases import keep_from_a_file

    if checkout and not checkout.is_dir():
        raise InputError(f"{checkout}: no such folder")
    settings, engine = open_configured()
    runner = settings.config.runner.model_copy(update={"checkout": checkout.resolve()} if checkout else {})
    errors = []
    for report in read_files(files, numbered=True):
        if isinstance(report, BadReport):
            errors.append(report.error)
            continue
        try:
            case = _case_of(report.without_comments_by(settings.config.ignored_logins), runner)
        except (CannotRunError, OSError) as error:
            errors.append(f"#{report.number} is not kept: {error}")
            continue
        with engine.begin() as connection:
            keep_from_a_file(connection, case, now())
        print(f"#{case.number} is kept.", *case.plan.departures, flush=True)
    _end(errors)


def _case_of(report: "Report", settings: "RunnerSettings") -> "KeptCase":
    from bot.model.rerun_options import Options
    from bot.model.suite import KeptCase
    from bot.planning.planner import make_plan
    from bot.runner.obstacle import CannotRunError
    from bot.runner.suite.frozen import freeze, is_frozen
    from bot.triage.understand import understand

    plan = make_plan(report, understand(report).facts, Options(all_builds=True))
    if plan.missing:
        raise CannotRunError("report_lacks", missing="; ".join(plan.missing))
    assert report.number
    return KeptCase(
        number=report.number, title=report.title, plan=plan if is_frozen(plan) else freeze(plan, settings)
    )


@command.command("list")
def list_(
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each case.")] = False,
) -> None:
    """List the kept cases."""
    import json

    from bot.render.markdown import one_line
    from bot.store.database import open_configured
    from bot.store.kept_cases import kept_cases

    with open_configured()[1].connect() as connection:
        cases = kept_cases(connection)
    if not cases:
        typer.echo("No case is kept. `llvm-triage cases add FILE` keeps one.", err=True)
    for case in cases:
        kind, source = case.plan.expect.kind, "approved" if case.is_approved else "file"
        fields = {"number": case.number, "title": case.title, "kind": kind, "source": source}
        line = f"#{case.number:<7} {kind:<13} {source:<9} {one_line(case.title)}"
        print(json.dumps(fields | {"notes": list(map(str, case.plan.departures))}) if as_json else line)


@command.command()
def remove(numbers: Annotated[list[int], typer.Argument(metavar="NUMBER…")]) -> None:
    """Stop keeping cases. That ends an approved one's rechecks too."""
    from bot.store.database import open_configured
    from bot.store.kept_cases import kept_cases, remove_cases

    with open_configured()[1].begin() as connection:
        kept = sorted({case.number for case in kept_cases(connection)} & set(numbers))
        remove_cases(connection, kept)
    for number in kept:
        print(f"#{number} is removed.")
    _end([f"#{number} is not a kept case" for number in numbers if number not in kept])


def _end(errors: list[str]) -> None:
    for error in errors:
        typer.echo(f"llvm-triage: {error}", err=True)
    raise typer.Exit(2 if errors else 0)
