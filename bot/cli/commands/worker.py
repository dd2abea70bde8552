def command() -> None:
    """Run the jobs, without the web server."""
    from bot.cli.service import run
    from bot.settings.server import load_settings

    run(load_settings(), with_web=False, with_worker=True)
