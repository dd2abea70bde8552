from pathlib import Path
from typing import Annotated

import typer


def command(
    manifest: Annotated[Path, typer.Argument(metavar="MANIFEST", help="deploy/github-app.json, or a copy.")],
    url: Annotated[
        str, typer.Option(help="Where GitHub reaches the bot, such as https://triage.example.org.")
    ],
) -> None:
    """Create the GitHub App through your browser, and save its key and secret in this folder."""
    from bot.cli.github_app import KEY_FILE, SETTINGS_FILE, register
    from bot.settings.server import load_settings

    page = register(load_settings(), manifest, url)
    print(f"Created {page}. Its key is in {KEY_FILE}, and its settings are in {SETTINGS_FILE}.")
