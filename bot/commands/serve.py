from typing import Annotated

import typer


def command(
    worker: Annotated[bool, typer.Option(help="Run the jobs in this process too.")] = True,
) -> None:
    """Serve the webhook and the dashboard."""
    from bot.config import load_settings
    from bot.service import run

    run(load_settings(), with_web=True, with_worker=worker)
