def command() -> None:
    """Bring stored reports up to date after an upgrade, import or sync. A worker does this by itself."""
    from bot.analyst.analyst import Analyst
    from bot.analyst.reviewer import Reviewer
    from bot.cli.progress import progress_bar
    from bot.history.similar.embedding import Embedder
    from bot.settings.server import load_settings
    from bot.store.database import open_database

    settings = load_settings()
    engine = open_database(settings.env.database_url)
    analyst = Analyst(settings, engine, Embedder(settings.config.similar.model))
    history, reviewer = analyst.history, Reviewer(engine, analyst)
    done = reviewed = 0
    with progress_bar() as bar:
        task = bar.add_task("Reading again", total=history.left_to_reread())
        while count := history.reread_some():
            done += count
            bar.advance(task, count)
        bar.reset(task, description="Finding labels and similar reports", total=reviewer.left())
        while count := reviewer.review_some():
            reviewed += count
            bar.advance(task, count)
    print(f"Read {done:,} {'report' if done == 1 else 'reports'} again.")
    if reviewed:
        print("Labels, similar reports and the search are now up to date.")
