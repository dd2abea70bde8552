"""All that is known of a culprit, gathered from its reports and from the branches."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from datetime import datetime

from bot.model.culprit_history import CulpritHistory
from bot.model.references import Reference
from bot.store.base import Connection
from bot.store.culprit_histories import histories_of_culprit
from bot.store.decisions import load_decision
from bot.store.mentions import best_spelling, latest_to_look_up, spellings_of
from bot.store.reports import load_reports


@dataclass(frozen=True)
class Fate:
    """What became of a culprit, and the issues for which that holds. Each may have its own fix."""

    history: CulpritHistory
    numbers: list[int]


@dataclass(frozen=True)
class CulpritSheet:
    reference: Reference
    spellings: Set[Reference]
    subject: str | None
    landed_at: datetime | None
    fates: list[Fate]

    @property
    def pull(self) -> Reference | None:
        return min((one for one in self.spellings if one.pull and one != self.reference), default=None)


def load_culprit(
    connection: Connection, spellings: Set[Reference], number: int | None = None
) -> CulpritSheet:
    """With `number`, only that issue's history."""
    best = best_spelling(spellings)
    # Among several full hashes, the others are cherry-picks of the one that has the history.
    named = [best, *sorted(one for one in spellings if len(one) == len(best) and one != best)]
    followed = next(filter(None, (histories_of_culprit(connection, one) for one in named)), [])
    landing = followed[0].culprit if followed else None
    if landing and best.pull is None:
        best = Reference(landing.sha)
    if landing and (histories := [history for history in followed if number in (None, history.number)]):
        return CulpritSheet(best, spellings, landing.subject, landing.at, _fates(histories))
    looked_up = latest_to_look_up(connection, spellings)
    decision = load_decision(connection, looked_up) if looked_up else None
    change = next(filter(None, map(decision.changes.of, sorted(spellings))), None) if decision else None
    if change and change.subject:
        return CulpritSheet(best, spellings, change.subject, change.date, [])
    stored = load_reports(connection, [one.pull for one in spellings if one.pull]).values()
    pull = next((one.report for one in stored if one.report.kind == "pull"), None)
    return CulpritSheet(best, spellings, pull.title if pull else None, pull.merged_at if pull else None, [])


def load_culprits(
    connection: Connection, references: Iterable[Reference], most: int, number: int | None = None
) -> list[CulpritSheet]:
    """Loads a change once, even if it is named by several hashes and its pull request."""
    sheets: list[CulpritSheet] = []
    for reference in references:
        if len(sheets) < most and all(reference not in sheet.spellings for sheet in sheets):
            spellings = spellings_of(connection, [reference]) | {reference}
            sheets.append(load_culprit(connection, spellings, number))
    return sheets


def _fates(histories: list[CulpritHistory]) -> list[Fate]:
    alike: dict[CulpritHistory, Fate] = {}
    for history in histories:
        alike.setdefault(history.model_copy(update={"number": 0}), Fate(history, [])).numbers.append(
            history.number
        )
    return list(alike.values())
