"""`llvm-triage train`"""


def command() -> None:
    """Fit a model for every label with enough examples in the history."""
    from bot.config import load_settings
    from bot.labels.training import train
    from bot.store.database import open_database

    settings = load_settings()
    print(train(open_database(settings.env.database_url), settings.config))
