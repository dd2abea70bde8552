"""The names of nightly builds, and which of them to keep."""

import re
from datetime import date

NIGHTLY = "nightly"


def nightly_day(name: str) -> date | None:
    found = re.fullmatch(rf"{NIGHTLY}-([0-9]{{8}})", name)
    try:
        return date.fromisoformat(found[1]) if found else None
    except ValueError:
        return None
