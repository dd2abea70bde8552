"""A cron line in the settings."""

from typing import Annotated

from pydantic import AfterValidator

from bot.model.clock import now


def _checked(line: str) -> str:
    from croniter import CroniterError, croniter  # slow to import, and most runs keep the defaults

    if line and len(line.split()) != 5:
        raise ValueError('must be a cron line of five fields, such as "0 8 * * 1"')
    try:
        if line:
            croniter(line, now()).get_next()
    except CroniterError:
        raise ValueError('must be a cron line that comes due, such as "0 8 * * 1"') from None
    return line


# Empty means never.
CronLine = Annotated[str, AfterValidator(_checked)]
