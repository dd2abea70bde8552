def command() -> None:
    """Run the jobs, without the web server."""
    from bot.config import load_settings
    from bot.service import run

    run(load_settings(), with_web=False, with_worker=True)
