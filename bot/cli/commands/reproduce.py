from pathlib import Path
from typing import Annotated

import typer

from bot.model.errors import InputError

_TOOLCHAIN = "a release (19), a commit, a name or a folder"


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A report; - is standard input.")],
    good: Annotated[str | None, typer.Option(metavar="T", help=f"The good toolchain: {_TOOLCHAIN}.")] = None,
    bad: Annotated[str | None, typer.Option(metavar="T", help="The bad toolchain.")] = None,
    good_flags: Annotated[str | None, typer.Option(help="Flags to add on the good side.")] = None,
    bad_flags: Annotated[str | None, typer.Option(help="Flags to add on the bad side.")] = None,
    script: Annotated[
        Path | None, typer.Option(help="A Bash script to run instead of the report's steps.")
    ] = None,
    all_builds: Annotated[bool, typer.Option("--all", help="Try every build at hand.")] = False,
    bisect: Annotated[bool, typer.Option("--bisect", help="Find the first bad release or commit.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Find the stage and the pass at fault.")] = False,
    reduce: Annotated[
        bool, typer.Option("--reduce", help="Cut the reproducer down to a small test.")
    ] = False,
    checkout: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A local Git repository that stands in for the report's."),
    ] = None,
    plan_only: Annotated[bool, typer.Option("--plan", help="Show the plan and run nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON.")] = False,
) -> None:
    """Rerun a report's reproducer here, in the sandbox."""
    import logging
    from functools import partial

    from bot.analyst.triager import Triager
    from bot.cli.toolchain_folders import toolchain_folders
    from bot.model.formats import encode_result
    from bot.model.rerun_options import Options
    from bot.model.result import Result
    from bot.planning.planner import make_plan
    from bot.readers.files import BadReport, read_files
    from bot.render.environment import render
    from bot.runner.job import rerun, until_stopped
    from bot.settings.server import load_settings

    if checkout and not checkout.is_dir():
        raise InputError(f"{checkout}: no such folder")
    config = load_settings().config
    folders = toolchain_folders(config.runner, good, bad)
    options = Options(
        good=good,
        bad=bad,
        folders=frozenset(folders),
        good_flags=good_flags,
        bad_flags=bad_flags,
        all_builds=all_builds,
        bisect=bisect,
        explain=explain,
        reduce=reduce,
        script=_read(script),
    )
    reports = list(read_files([file]))
    if len(reports) != 1:
        raise InputError(f"{file}: holds {len(reports)} reports, and reproduce takes one")
    if isinstance(reports[0], BadReport):
        raise InputError(reports[0].error)
    report = reports[0].without_comments_by(config.ignored_logins)
    with Triager() as triager:
        plan = make_plan(report, triager.facts_to_rerun(report), options)
    if plan_only:
        print(plan.model_dump_json() if as_json else render("reproduce/plan.md", plan=plan).rstrip())
        return
    logging.basicConfig(format="%(message)s")
    logging.getLogger("bot.runner").setLevel(logging.INFO)
    settings = config.runner.model_copy(update={"toolchains": config.runner.toolchains | folders})
    if checkout:
        settings = settings.model_copy(update={"checkout": checkout.resolve()})
    given = {"--script": script, "--checkout": checkout}
    arguments = [file, *(word for flag, path in given.items() if path for word in (flag, str(path)))]
    reply, printed = partial(render, "reproduce/result.md", plan=plan, arguments=arguments), ""

    def print_verdict(result: Result) -> None:
        nonlocal printed
        if not (printed or as_json):
            printed = reply(result=result).partition("\n")[0] + "\n"
            print(printed, end="", flush=True)

    result = until_stopped(partial(rerun, plan, settings), plan.expect.kind, print_verdict)
    if as_json:
        print(encode_result(result))
    else:
        # A bisection adds to the first sentence, which is then printed again.
        print(reply(result=result).removeprefix(printed), end="")


def _read(script: Path | None) -> str | None:
    try:
        return script.read_text("utf-8-sig", errors="replace") if script else None
    except OSError as error:
        raise InputError(f"{script}: {error.strerror}") from None
