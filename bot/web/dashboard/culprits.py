"""All that is known of a culprit, gathered from its reports."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.model.change import Change
from bot.store.base import Connection
from bot.store.decisions import load_decision
from bot.store.mentions import spellings_of
from bot.store.subjects import best_spelling, latest_to_look_up


@dataclass(frozen=True)
class CulpritSheet:
    reference: str
    spellings: set[str]
    change: Change | None  # what GitHub said of it

    is_followed: bool = False

    @property
    def pull(self) -> str | None:
        return min((one for one in self.spellings if one[0] == "#" and one != self.reference), default=None)


def load_culprit(connection: Connection, reference: str) -> CulpritSheet:
    spellings = spellings_of(connection, [reference]) | {reference}
    number = latest_to_look_up(connection, spellings)
    decision = load_decision(connection, number) if number else None
    changes = (decision.changes.of(one) for one in sorted(spellings) if decision)
    return CulpritSheet(best_spelling(spellings), spellings, next(filter(None, changes), None))


def load_culprits(connection: Connection, references: Iterable[str], most: int) -> list[CulpritSheet]:
    """Each change once, however it is spelled."""
    sheets: list[CulpritSheet] = []
    for reference in references:
        if len(sheets) < most and all(reference not in sheet.spellings for sheet in sheets):
            sheets.append(load_culprit(connection, reference))
    return sheets
