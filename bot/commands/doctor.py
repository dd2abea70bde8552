import typer


def command() -> None:
    """Check settings, credentials, permissions, labels, model, sandbox and toolchains."""
    from bot.config import load_settings
    from bot.doctor import examine
    from bot.store.database import open_database

    settings, failed = load_settings(), False
    for finding in examine(settings, open_database(settings.env.database_url)):
        failed |= finding.level == "fail"
        print(f"{finding.level:<5} {finding.subject}: {finding.detail}", flush=True)
        if finding.remedy:
            print(f"      → {finding.remedy}")
    raise typer.Exit(1 if failed else 0)
