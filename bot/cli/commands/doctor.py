import typer


def command() -> None:
    """Check settings, credentials, permissions, labels, model, sandbox and toolchains."""
    from bot.cli.doctor import examine
    from bot.settings.server import load_settings
    from bot.store.database import open_database

    settings, failed = load_settings(), False
    for diagnosis in examine(settings, open_database(settings.env.database_url)):
        failed |= diagnosis.level == "fail"
        print(f"{diagnosis.level:<5} {diagnosis.subject}: {diagnosis.detail}", flush=True)
        if diagnosis.remedy:
            print(f"      → {diagnosis.remedy}")
    raise typer.Exit(1 if failed else 0)
