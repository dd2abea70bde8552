from typing import Annotated

import typer


def command(
    adopt: Annotated[
        bool, typer.Option("--adopt", help="Accept the repositories that have the configured names today.")
    ] = False,
) -> None:
    """Check settings, credentials, permissions, labels, model, sandbox and toolchains."""
    from bot.cli.doctor import examine
    from bot.cli.tracker import adopt_repositories
    from bot.settings.server import load_settings
    from bot.store.database import open_database

    settings, failed = load_settings(), False
    engine = open_database(settings.env.database_url)
    if adopt:
        adopt_repositories(settings, engine)
    for diagnosis in examine(settings, engine):
        failed |= diagnosis.level == "fail"
        print(f"{diagnosis.level:<5} {diagnosis.subject}: {diagnosis.detail}", flush=True)
        if diagnosis.remedy:
            print(f"      → {diagnosis.remedy}")
    raise typer.Exit(1 if failed else 0)
