def command() -> None:
    """Read again the stored reports that an earlier release read. A worker does this by itself."""
    from bot.cli.progress import progress_bar
    from bot.history.history import History
    from bot.history.similar.embedding import Embedder
    from bot.settings.server import load_settings
    from bot.store.database import open_database

    settings = load_settings()
    engine = open_database(settings.env.database_url)
    history, done = History(engine, settings.config, Embedder(settings.config.similar.model)), 0
    with progress_bar() as bar:
        task = bar.add_task("Reading again", total=history.left_to_reread())
        while count := history.reread_some():
            done += count
            bar.advance(task, count)
    print(f"Read {done:,} {'report' if done == 1 else 'reports'} again.")
