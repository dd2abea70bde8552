def command() -> None:
    """Fit a model for every label with enough examples in the history."""
    from bot.history.learning.train import train
    from bot.store.database import open_configured

    settings, engine = open_configured()
    print(train(engine, settings.config))
