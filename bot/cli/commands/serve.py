from typing import Annotated

import typer


def command(
    worker: Annotated[bool, typer.Option(help="Run the jobs in this process too.")] = True,
) -> None:
    """Serve the webhook and the dashboard."""
    from bot.cli.service import run

    run(with_web=True, with_worker=worker)
