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
    from bot.store.database import open_configured

    settings, engine = open_configured()
    failed = False
    if adopt:
        adopt_repositories(settings, engine)
    for diagnosis in examine(settings, engine):
        failed |= diagnosis.level == "fail"
        print(f"{diagnosis.level:<5} {diagnosis.subject}: {diagnosis.detail}", flush=True)
        if diagnosis.remedy:
            print(f"      → {diagnosis.remedy}")
    raise typer.Exit(1 if failed else 0)
