def command() -> None:
    """Run the jobs, without the web server."""
    from bot.cli.service import run

    run(with_web=False, with_worker=True)
