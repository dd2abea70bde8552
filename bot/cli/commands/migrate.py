def command() -> None:
    """Create or update the database's tables. Other commands do so too, when they start."""
    from bot.settings.server import load_settings
    from bot.store.database import open_database
    from bot.store.schema import migrate_queue

    migrate_queue(open_database(load_settings().env.database_url))
    print("The database is up to date.")
