"""Which builds a problem shows on."""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from typing import Literal

from bot.model.notes import Note
from bot.model.record import Record
from bot.model.size_limits import Name

State = Literal["shows", "absent", "unknown"]


class BuildAnswer(Record):
    toolchain: Name
    answer: State
    compiler: Name = ""  # its version banner
    assertions: bool | None = None
    day: date | None = None  # of a nightly
    commit: Name | None = None  # from its banner
    why: Note | None = None


def turns(builds: Sequence[BuildAnswer]) -> list[tuple[BuildAnswer, BuildAnswer]]:
    """The neighbours between which the problem came or went, oldest first. Unknown answers are skipped."""
    decisive = [build for build in builds if build.answer != "unknown"]
    return [(older, newer) for older, newer in pairwise(decisive) if older.answer != newer.answer]


def first_affected(builds: Sequence[BuildAnswer]) -> BuildAnswer | None:
    """The build with which the problem last came, if one before it is known to be without it."""
    return next((newer for _, newer in reversed(turns(builds)) if newer.answer == "shows"), None)
