"""Keeping two trackers' reports out of one database, where their numbers would collide."""

from bot.model.errors import InputError
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.reports import has_reports
from bot.store.state import TRACKER, identity_of

_REMEDY = "set DATABASE_URL to a new database"


def claim_database(settings: Settings, engine: Engine) -> None:
    """Refuses a TRIAGE_REPOSITORY that was changed to another repository, and not to a new name."""
    name = settings.env.repository
    with engine.connect() as connection:
        before = TRACKER.get(connection) or name
        known = identity_of(before).get(connection) if has_reports(connection) else None
    if known and name.casefold() not in (before.casefold(), known.name.casefold()):
        from bot.github.client import Repository  # which the web server otherwise does without

        if Repository(name, settings, engine).describe().get("id") != known.id:
            raise InputError(f"TRIAGE_REPOSITORY: this database holds the reports of {before}; {_REMEDY}")
    with engine.begin() as connection:
        TRACKER.set(connection, name)


def adopt_repositories(settings: Settings, engine: Engine) -> None:
    """Accepts whichever repositories have the configured names today."""
    from bot.github.client import Repository
    from bot.github.errors import ReplacedError

    name = settings.env.repository
    with engine.begin() as connection:
        if settings.env.runner_repository:
            identity_of(settings.env.runner_repository).clear(connection)
        known = identity_of(name).get(connection)
        if not (known and has_reports(connection)):
            identity_of(name).clear(connection)
            return
    try:
        is_same = Repository(name, settings, engine).describe()["full_name"].casefold() == name.casefold()
    except ReplacedError:
        is_same = False
    if not is_same:
        raise InputError(f"--adopt: this database holds the reports of the former {name}; {_REMEDY}")
