def command() -> None:
    """Bring stored reports up to date after an upgrade, import or sync. A worker does this by itself."""
    from bot.analyst.analyst import Analyst
    from bot.analyst.backlog import Backlog
    from bot.cli.progress import progress_bar
    from bot.store.database import open_configured
    from bot.store.reports import count_to_reread

    settings, engine = open_configured()
    backlog = Backlog(engine, Analyst(settings, engine))
    with engine.connect() as connection:
        outdated = count_to_reread(connection)
    backlog.add_outdated()
    left = total = backlog.left()
    with progress_bar() as bar:
        task = bar.add_task("Refreshing stored reports", total=total)
        while left:
            left = backlog.refresh_batch()
            bar.update(task, completed=total - left)
    print(f"Read {outdated:,} {'report' if outdated == 1 else 'reports'} again.")
    if total:
        print("Labels, similar reports and the search are now up to date.")
