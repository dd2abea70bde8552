def command() -> None:
    """Fit a model for every label with enough examples in the history."""
    from bot.history.learning.train import train
    from bot.settings.server import load_settings
    from bot.store.database import open_database

    settings = load_settings()
    print(train(open_database(settings.env.database_url), settings.config))
