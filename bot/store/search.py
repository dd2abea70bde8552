"""The dashboard's search."""

import sqlalchemy as sa

from bot.store.cases import ProblemState, numbers_found
from bot.store.dashboard import headings
from bot.store.mentions import numbers_naming, spelled_like, spellings_of
from bot.store.reports import fixes
from bot.store.search_texts import numbers_with
from bot.store.search_words import SearchTerm, parse_search

# The pages' words for a recheck's findings, which the index does not hold.
_FINDINGS: dict[str, ProblemState] = {"seems fixed": "gone", "back again": "back"}


def search(connection: sa.Connection, text: str) -> set[int]:
    """The reports that match every term."""
    found: set[int] | None = None
    for term in parse_search(text):
        matching = _matching(connection, term)
        found = matching if found is None else found & matching
        if not found:
            break
    return found or set()


def _matching(connection: sa.Connection, term: SearchTerm) -> set[int]:
    found = numbers_with(connection, term)
    if state := _FINDINGS.get(" ".join(term.words)):
        found |= numbers_found(connection, state)
    if reference := term.reference:
        found |= numbers_naming(connection, "culprit", spellings_of(connection, [reference]))
        found |= {
            *connection.scalars(sa.select(fixes.c.number).where(spelled_like(fixes.c.reference, reference)))
        }
        if reference.pull is not None:
            found |= headings(connection, [reference.pull]).keys()
    return found
