"""The culprits, kernels and applications that reports name. Each has a page on the dashboard."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sqlalchemy as sa

from bot.model.facts import THROWAWAY_KERNEL
from bot.model.references import Reference
from bot.store.base import is_among, metadata
from bot.store.search_texts import Origin

MentionKind = Literal["culprit", "kernel", "application"]

mentions = sa.Table(
    "mentions",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("origin", sa.Integer, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    # The display name. For a culprit, two keys with the same name in one report are one change.
    sa.Column("name", sa.Text, nullable=False),
    sa.Index(None, "kind", "key", "number"),
)

# PostgreSQL refuses an index entry over 2.7 KB, and the key is also part of an address.
_LONGEST_KEY = 200
_TEMPLATE_ARGUMENTS = re.compile(r"(?<!operator)<[^<>]*>")
_SPEC_BENCHMARK = re.compile(r"^\d{3}\.(\w+?)(?:_[a-z])?$")


class Naming(NamedTuple):
    kind: MentionKind
    key: str
    name: str


def page_name(kind: MentionKind, name: str) -> str:
    """The instances of a kernel's template share a page."""
    while kind == "kernel" and (shorter := _TEMPLATE_ARGUMENTS.sub("", name)) not in (name, ""):
        name = shorter
    return name


def key_of(kind: MentionKind, name: str) -> str:
    """`525.x264_r`, `625.x264_s` and `x264` are one application."""
    key = _SPEC_BENCHMARK.sub(r"\1", name.casefold()) if kind == "application" else page_name(kind, name)
    if len(key) <= _LONGEST_KEY:
        return key
    return f"{key[: _LONGEST_KEY - 13]}~{hashlib.sha256(key.encode()).hexdigest()[:12]}"


def has_page(kind: MentionKind, name: str) -> bool:
    """Reports that share only a kernel's name such as `foo` or `main` have nothing to do with each other."""
    return kind != "kernel" or not THROWAWAY_KERNEL.fullmatch(page_name(kind, name))


def save_mentions(connection: sa.Connection, number: int, origin: Origin, found: Iterable[Naming]) -> None:
    place = {"number": number, "origin": int(origin)}
    connection.execute(_DELETE, place)
    if rows := {(one.kind, one.key): one._asdict() | place for one in found}:
        connection.execute(mentions.insert(), list(rows.values()))
    if any(kind == "culprit" for kind, _ in rows):
        connection.execute(_TRUST_LOOK_UPS, {"report": number})


def spellings_of(connection: sa.Connection, references: Collection[Reference]) -> set[Reference]:
    """Every key of the culprit that these name: its short and long hashes, and its pull request."""
    known: set[Reference] = set()
    fresh = set(references)
    while fresh:
        # A short hash is not expanded further, because another commit may begin with it too.
        found = _called_the_same(connection, fresh) - known
        known |= found
        fresh = {key for key in found if not _is_cut_from(key, [*known, *references])}
    return known


def spelled_like(column: sa.ColumnElement[str], reference: Reference) -> sa.ColumnElement[bool]:
    return sa.or_(*_ways_to_spell(column, reference))


def begins_with(column: sa.ColumnElement[str], sha: str) -> sa.ColumnElement[bool]:
    """A prefix match. The range condition lets the database use an index."""
    return sa.and_(column.between(sha, f"{sha}g"), column.startswith(sha, autoescape=True))


def numbers_naming(connection: sa.Connection, kind: MentionKind, keys: Collection[str]) -> set[int]:
    query = sa.select(mentions.c.number).where(mentions.c.kind == kind, mentions.c.key.in_(keys))
    return set(connection.scalars(query))


def _called_the_same(connection: sa.Connection, references: Iterable[Reference]) -> set[Reference]:
    """The keys that share a name with these. Two queries, because SQLite scans the table for a join."""
    named = sa.select(mentions.c.number, mentions.c.name).where(mentions.c.kind == "culprit")
    spelled = (named.where(way) for one in references for way in _ways_to_spell(mentions.c.key, one))
    names = {(number, name) for number, name in connection.execute(sa.union_all(*spelled))}
    theirs = mentions.select().where(is_among(connection, mentions.c.number, {number for number, _ in names}))
    return {
        Reference(row.key)
        for row in connection.execute(theirs)
        if row.kind == "culprit" and (row.number, row.name) in names
    }


def _ways_to_spell(column: sa.ColumnElement[str], reference: Reference) -> list[sa.ColumnElement[bool]]:
    if reference.pull is not None:
        return [column == reference]
    return [begins_with(column, reference), column.in_(reference.shorter_spellings)]


def _is_cut_from(key: Reference, others: Iterable[str]) -> bool:
    return any(len(other) > len(key) and key.is_same(other) for other in others)


_DELETE = mentions.delete().where(
    mentions.c.number == sa.bindparam("number"), mentions.c.origin == sa.bindparam("origin")
)
_OF_CULPRITS = sa.and_(mentions.c.number == sa.bindparam("report"), mentions.c.kind == "culprit")
_LOOKED_UP = sa.select(mentions.c.key).where(_OF_CULPRITS, mentions.c.origin == int(Origin.DECISION))
# Once GitHub has told which commit a pull request became, the report's own pairing no longer counts.
_TRUST_LOOK_UPS = (
    mentions.update()
    .where(
        _OF_CULPRITS, mentions.c.origin == int(Origin.REPORT), mentions.c.key.in_(_LOOKED_UP.correlate(None))
    )
    .values(name=mentions.c.key)
)


@dataclass(frozen=True)
class SubjectCount:
    name: str
    reports: int
    latest: int  # the highest number among them
    spellings: frozenset[Reference] = frozenset()  # of a culprit


def tally(connection: sa.Connection, kind: MentionKind) -> list[SubjectCount]:
    if kind == "culprit":
        return _tally_culprits(connection)
    figures = (
        sa.func.min(mentions.c.name),
        sa.func.count(mentions.c.number.distinct()),
        sa.func.max(mentions.c.number),
    )
    query = sa.select(mentions.c.key, *figures).where(mentions.c.kind == kind).group_by(mentions.c.key)
    counts = {row.key: SubjectCount(*row[1:]) for row in connection.execute(query)}
    full_names, numbers = _full_names(counts), defaultdict(set)
    joined = sa.select(mentions.c.key, mentions.c.number).where(mentions.c.kind == kind)
    for key, number in connection.execute(
        joined.where(mentions.c.key.in_({*full_names, *full_names.values()}))
    ):
        numbers[full_names.get(key, key)].add(number)
    counts |= {key: SubjectCount(counts[key].name, len(all_), max(all_)) for key, all_ in numbers.items()}
    return [count for key, count in counts.items() if key not in full_names and has_page(kind, key)]


def find_subject(connection: sa.Connection, kind: MentionKind, asked: str) -> tuple[str | None, set[str]]:
    """A kernel's or application's name, or None if no report gives it, and the keys of its page."""
    if not has_page(kind, key := key_of(kind, asked)):
        return None, set()
    is_alike: sa.ColumnElement[bool] = mentions.c.key.in_([key, *_shorter_names(key)])
    if kind == "kernel":
        is_alike |= mentions.c.key.endswith(f"::{key}", autoescape=True)
    alike = connection.scalars(sa.select(mentions.c.key).where(mentions.c.kind == kind, is_alike).distinct())
    # SQLite's LIKE ignores case.
    keys = {one for one in alike if one.endswith(key) or key.endswith(one)}
    if not keys:
        return None, keys
    full_name = _full_names({key, *keys}).get(key, key)
    named = sa.select(sa.func.min(mentions.c.name)).where(
        mentions.c.kind == kind, mentions.c.key == full_name
    )
    return connection.scalar(named) or key, keys


def latest_to_look_up(connection: sa.Connection, spellings: Collection[str]) -> int | None:
    """The newest report whose decision has GitHub's details of this culprit."""
    query = sa.select(sa.func.max(mentions.c.number)).where(
        mentions.c.kind == "culprit", mentions.c.key.in_(spellings), mentions.c.origin == int(Origin.DECISION)
    )
    number: int | None = connection.scalar(query)
    return number


def best_spelling(references: Iterable[Reference]) -> Reference:
    """The longest hash, or else the pull request."""
    return max(references, key=lambda reference: (reference.pull is None, len(reference), reference))


def _shorter_names(kernel: str) -> list[str]:
    """Without one or more of its namespaces."""
    names = (kernel[scope.end() :] for scope in re.finditer("::", kernel))
    return [name for name in names if not THROWAWAY_KERNEL.fullmatch(name)]


def _full_names(kernels: Collection[str]) -> dict[str, str]:
    """Each short name with its longest form, unless it may stand for two kernels."""
    longer = defaultdict(list)
    for kernel in (kernel for kernel in kernels if "::" in kernel):
        for short in (short for short in _shorter_names(kernel) if short in kernels):
            longer[short].append(kernel)
    longest = {short: max(names, key=len) for short, names in longer.items()}
    return {
        short: name for short, name in longest.items() if {*longer[short]} <= {name, *_shorter_names(name)}
    }


def _tally_culprits(connection: sa.Connection) -> list[SubjectCount]:
    """One count for each change, across its short hashes, long hashes and pull request."""
    query = sa.select(mentions.c.key, mentions.c.name, mentions.c.number).where(mentions.c.kind == "culprit")
    numbers, same = defaultdict(set), defaultdict(set)
    for key, name, number in connection.execute(query).all():
        numbers[key].add(number)
        same[key].add(name)
        same[name].add(key)
    for short, long in _shortenings(numbers):
        same[short].add(long)
        same[long].add(short)
    tallies, seen = [], set[str]()
    for key in list(numbers):
        if key not in seen:
            spellings = set(map(Reference, _reachable(key, same)))
            seen |= spellings
            theirs, best = set().union(*(numbers[one] for one in spellings)), best_spelling(spellings)
            tallies.append(SubjectCount(best, len(theirs), max(theirs), frozenset(spellings)))
    return tallies


def _shortenings(keys: Iterable[str]) -> Iterable[tuple[str, str]]:
    """Each short hash with its longer form, unless two commits begin with it."""
    alike = defaultdict(list)
    for reference in map(Reference, keys):
        if reference.pull is None:
            alike[reference.key].append(reference)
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
