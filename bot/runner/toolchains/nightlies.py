"""The names of nightly builds, and which of them to keep."""

import logging
from contextlib import suppress
from datetime import timedelta

from bot.model.clock import now
from bot.model.plan import nightly_day
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import disk_usage
from bot.runner.toolchains.cache import Cache
from bot.runner.toolchains.receipt import OWNERS_ARCHIVE, read_receipt
from bot.settings.runner import MEGABYTE, RunnerSettings

log = logging.getLogger(__name__)

_DAILY = timedelta(days=31)


def nightly_sizes(cache: Cache) -> dict[str, float]:
    """In bytes, oldest first. Those of the owner's archives are the owner's to remove, and do not count."""
    return {
        name: disk_usage(folder)
        for name, folder in cache.releases.contents().items()
        if nightly_day(name) and not ((receipt := read_receipt(folder)) and receipt.source == OWNERS_ARCHIVE)
    }


def thin_nightlies(settings: RunnerSettings, wanted: str) -> None:
    """Keeps each of the last month, and then the first of each week, as far as they fit.

    The newest, the one just `wanted` and those in use always stay. Call this only inside `staging`.
    """
    cache = Cache(settings)
    sizes = nightly_sizes(cache)
    days = {name: day for name in sizes if (day := nightly_day(name))}
    if not days:
        return
    # Counted from the newest, so that the last month survives a source that has stopped.
    month_ago = min(max(days.values()), now().date()) - _DAILY
    weekly = set({day.isocalendar()[:2]: name for name, day in reversed(days.items())}.values())
    named = {folder.resolve() for folder in settings.toolchains.values()}
    # Nightlies would in time fill the cache, and leave a bisection no room for its commits.
    room = settings.cache_megabytes * MEGABYTE / (2 if settings.makes_commits else 1)
    for name in sorted(days.keys() - {wanted, max(days)}, key=lambda name: (name in weekly, name)):
        is_due = (days[name] < month_ago and name not in weekly) or sum(sizes.values()) > room
        if is_due and (cache.releases.folder / name).resolve() not in named:
            with suppress(CannotRunError):
                cache.releases.discard(name, seconds=0)
                del sizes[name]
                log.info("%s is removed", name)
    # A job that is building a commit does this itself when it is done.
    with suppress(CannotRunError), cache.commits.staging(seconds=0):
        cache.commits.evict(settings.cache_megabytes * MEGABYTE - sum(sizes.values()))
