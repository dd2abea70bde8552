"""The culprits, kernels and applications that have a page, and how many reports name each."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import sqlalchemy as sa

from bot.model.references import SHORTEST_HASH
from bot.store.mentions import MentionKind, mentions
from bot.store.search_texts import Origin


@dataclass(frozen=True)
class SubjectCount:
    key: str
    name: str
    reports: int
    latest: int  # the highest number among them
    spellings: frozenset[str] = frozenset()  # of a culprit


def tally(connection: sa.Connection, kind: MentionKind) -> list[SubjectCount]:
    if kind == "culprit":
        return _tally_culprits(connection)
    figures = (
        sa.func.min(mentions.c.name),
        sa.func.count(mentions.c.number.distinct()),
        sa.func.max(mentions.c.number),
    )
    query = sa.select(mentions.c.key, *figures).where(mentions.c.kind == kind).group_by(mentions.c.key)
    return [SubjectCount(*row) for row in connection.execute(query)]


def name_of(connection: sa.Connection, kind: MentionKind, key: str) -> str | None:
    query = sa.select(mentions.c.name).where(mentions.c.kind == kind, mentions.c.key == key)
    name: str | None = connection.scalar(query.order_by(mentions.c.number).limit(1))
    return name


def latest_to_look_up(connection: sa.Connection, spellings: Collection[str]) -> int | None:
    """The newest report whose decision holds GitHub's word on this culprit."""
    query = sa.select(sa.func.max(mentions.c.number)).where(
        mentions.c.kind == "culprit", mentions.c.key.in_(spellings), mentions.c.origin == int(Origin.DECISION)
    )
    number: int | None = connection.scalar(query)
    return number


def best_spelling(references: Iterable[str]) -> str:
    """The longest hash, or else the pull request."""
    return max(references, key=lambda reference: (reference[0] != "#", len(reference), reference))


def _tally_culprits(connection: sa.Connection) -> list[SubjectCount]:
    """One for each change, however its reports spell it."""
    query = sa.select(mentions.c.key, mentions.c.name, mentions.c.number).where(mentions.c.kind == "culprit")
    numbers, same = defaultdict(set), defaultdict(set)
    for key, name, number in connection.execute(query).all():
        numbers[key].add(number)
        same[key].add(name)
        same[name].add(key)
    for short, long in _shortenings(numbers):
        same[short].add(long)
        same[long].add(short)
    tallies, seen = [], set()
    for key in list(numbers):
        if key not in seen:
            spellings = _reachable(key, same)
            seen |= spellings
            theirs, best = set().union(*(numbers[one] for one in spellings)), best_spelling(spellings)
            tallies.append(SubjectCount(best, best, len(theirs), max(theirs), frozenset(spellings)))
    return tallies


def _shortenings(keys: Iterable[str]) -> Iterable[tuple[str, str]]:
    """Each short hash with its longer form, unless two commits begin with it."""
    alike = defaultdict(list)
    for key in keys:
        if key[0] != "#":
            alike[key[:SHORTEST_HASH]].append(key)
    for hashes in alike.values():
        for short in hashes:
            longer = [other for other in hashes if other.startswith(short)]
            longest = max(longer, key=len)
            if all(map(longest.startswith, longer)):
                yield short, longest


def _reachable(start: str, neighbours: dict[str, set[str]]) -> set[str]:
    found, fresh = set[str](), {start}
    while fresh:
        found |= fresh
        fresh = {other for key in fresh for other in neighbours[key]} - found
    return found
