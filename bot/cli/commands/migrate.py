def command() -> None:
    """Create or update the database's tables. Other commands do so too, when they start."""
    from bot.store.database import open_configured
    from bot.store.schema import migrate_queue

    migrate_queue(open_configured()[1])
    print("The database is up to date.")
