from typing import Annotated

import typer

from bot.model.errors import InputError

_TOOLCHAIN = "a release (19), a commit, a name or a folder"


def command(
    good: Annotated[str, typer.Option(metavar="T", help=f"The build to compare with: {_TOOLCHAIN}.")],
    bad: Annotated[str, typer.Option(metavar="T", help="The build under test.")],
    only: Annotated[
        list[int] | None, typer.Option(metavar="NUMBER", help="Only this case, with its steps. Repeatable.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Run again what was observed before.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON.")] = False,
) -> None:
    """Run every kept case on two builds, and say what broke, was fixed, hurt or helped."""
    from bot.cli.progress import progress_bar
    from bot.cli.toolchain_folders import toolchain_folders
    from bot.render.environment import render
    from bot.runner.obstacle import CannotRunError
    from bot.runner.suite.changes import compare_builds
    from bot.runner.suite.frozen import in_kept_form
    from bot.runner.suite.observations import Observations
    from bot.store.database import open_configured
    from bot.store.kept_cases import kept_cases

    settings, engine = open_configured()
    runner = settings.config.runner
    runner = runner.model_copy(
        update={"toolchains": runner.toolchains | toolchain_folders(runner, good, bad)}
    )
    with engine.connect() as connection:
        cases = [case for case in kept_cases(connection) if not only or case.number in only]
    if unknown := sorted({*(only or ())} - {case.number for case in cases}):
        raise InputError(f"#{unknown[0]} is not a kept case")
    if not cases:
        typer.echo("No case is kept. `llvm-triage cases add FILE` keeps one.", err=True)
    with progress_bar() as bar:
        cases = [in_kept_form(case, runner) for case in cases]
        task = bar.add_task("Comparing", total=len(cases))
        try:
            result = compare_builds(
                cases,
                good,
                bad,
                runner,
                Observations(runner, reuse=not fresh),
                advance=lambda: bar.advance(task),
            )
        except CannotRunError as obstacle:
            raise InputError(str(obstacle)) from None
    if as_json:
        print(result.model_dump_json())
        return
    text = render(
        "compare.md",
        result=result,
        titles={case.number: case.title for case in cases},
        shown=cases if only else (),
    )
    print(text, end="")
