"""The table of affected builds in words, for replies, the digest and the dashboard."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from bot.model.affected_builds import BuildAnswer, State
from bot.model.notes import Note
from bot.model.result import side_label

# A runner names its builds, and only a name of this form is known to be harmless text.
_RELEASE = re.compile(r"([1-9][0-9]{0,2})(-assertions)?")
_LEADS: dict[State, str] = {"shows": "shows on", "absent": "not on", "unknown": "unknown on"}
_LONGEST_LIST = 12

Quote = Callable[[str], str]


@dataclass(frozen=True)
class Stretch:
    """One build, or nightlies in a row with one answer."""

    builds: Sequence[BuildAnswer]

    @property
    def answer(self) -> State:
        return self.builds[0].answer

    @property
    def why(self) -> Note | None:
        return self.builds[-1].why

    def name(self, quote: Quote = str) -> str:
        first, last = self.builds[0], self.builds[-1]
        if first.day and last.day and first is not last:
            return f"the {len(self.builds)} nightlies from {_day(first.day, last.day)} to {_day(last.day)}"
        return build_name(first, quote)


def stretches(builds: Sequence[BuildAnswer]) -> list[Stretch]:
    groups = groupby(builds, key=lambda one: (one.answer, None if one.day else one.toolchain))
    return [Stretch(list(members)) for _, members in groups]


def build_name(build: BuildAnswer, quote: Quote = str) -> str:
    if build.day:
        return f"the nightly of {_day(build.day)}"
    if (release := _RELEASE.fullmatch(build.toolchain)) and not (release[2] and build.assertions is False):
        return f"{release[1]} with assertions" if release[2] else release[1]
    return quote(side_label(build.toolchain, ""))


def affected(builds: Sequence[BuildAnswer], quote: Quote = str) -> str:
    """Such as "shows on 19 and 22; not on 16". Empty if every answer is unknown."""
    names = {state: [one.name(quote) for one in stretches(builds) if one.answer == state] for state in _LEADS}
    if not (names["shows"] or names["absent"]):
        return ""
    leads = dict(_LEADS)
    if not names["shows"]:
        leads["absent"] = "does not show on"
    joins = {"shows": "and", "absent": "or", "unknown": "and"}
    return "; ".join(
        f"{leads[state]} {_listed(names[state], joins[state])}" for state in leads if names[state]
    )


def _listed(names: Sequence[str], conjunction: str) -> str:
    if len(names) > _LONGEST_LIST:
        names = [f"{len(names) - _LONGEST_LIST + 1} older builds", *names[1 - _LONGEST_LIST :]]
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if names[1:] else names[0]


def _day(day: date, beside: date | None = None) -> str:
    """With its year only where a stretch spans years."""
    return f"{day.day} {day:%B}" + (f" {day.year}" if beside and beside.year != day.year else "")
