"""The pages of culprits, kernels and applications, and the list of each kind."""

from collections import Counter
from collections.abc import Sequence, Set
from http import HTTPStatus
from typing import Literal, cast

from bot.llvm.symbols import kernel_name
from bot.model.references import Reference, parse_reference
from bot.store.base import Connection
from bot.store.dashboard import headings, in_order_of_time
from bot.store.mentions import (
    MentionKind,
    best_spelling,
    find_subject,
    has_page,
    key_of,
    numbers_naming,
    page_name,
    spellings_of,
    tally,
)
from bot.store.runs import find_runs
from bot.web.dashboard.comparisons import kernel_charts
from bot.web.dashboard.culprits import load_culprit, load_culprits
from bot.web.dashboard.pages import PageError, PageRequest, Paging, Query, View
from bot.web.dashboard.rows import PAGE_SIZE, ReportRow, load_rows

_MOST_RELATED = 8


class IndexQuery(Query):
    sort: Literal["reports", "newest"] = "reports"


def index_page(request: PageRequest) -> View:
    connection, query = request.connection, request.query(IndexQuery)
    kind = cast(MentionKind, request.path["kind"])
    everything, paging = tally(connection, kind), Paging(query, PAGE_SIZE)
    everything.sort(key=lambda one: (-one.reports if query.sort == "reports" else 0, -one.latest, one.name))
    shown = paging.of(everything)
    return View(
        "subjects.html",
        {
            "kind": kind,
            "query": query,
            "paging": paging,
            "total": len(everything),
            "tallies": shown,
            "latest": headings(connection, [one.latest for one in shown]),
            "culprits": {one.name: load_culprit(connection, one.spellings) for one in shown if one.spellings},
        },
    )


def subject_page(request: PageRequest) -> View:
    connection, asked = request.connection, request.path["name"]
    kind = cast(MentionKind, request.path["kind"])
    name, keys = _look_up(connection, kind, asked)
    if not has_page(kind, asked):
        why = "Many unrelated reproducers give a kernel this name, so it has no page."
        raise PageError(HTTPStatus.NOT_FOUND, why, search=asked)
    kernels = kernel_charts(connection, name or asked) if kind == "kernel" and "\0" not in asked else []
    name = name or (page_name(kind, kernels[0].name) if kernels else None)
    if name is None:
        raise PageError(HTTPStatus.NOT_FOUND, f"No stored report names this {kind}.", search=asked)
    numbers = in_order_of_time(connection, numbers_naming(connection, kind, keys))
    paging = Paging(request.query(Query), PAGE_SIZE)
    rows = load_rows(connection, paging.of(numbers))
    theirs = [row.case.culprit for row in reversed(rows) if row.case.culprit]
    blamed = [Reference(name)] if kind == "culprit" else theirs
    return View(
        "subject.html",
        {
            "kind": kind,
            "name": name,
            "paging": paging,
            "total": len(numbers),
            "rows": rows,
            "worst": max((row.ratio or 1 for row in rows if not row.is_compile_time), default=1),
            "runs": find_runs(
                connection, number=[row.case.number for row in rows], status="done", kind="rerun"
            )[::-1],
            "culprits": load_culprits(connection, blamed, _MOST_RELATED),
            "kernels": kernels,
            "related": _related(rows, keys),
        },
        [row.case.report for row in rows],
    )


def subjects_called(connection: Connection, words: str) -> list[tuple[MentionKind, str]]:
    """The culprits, kernels and applications whose name is the whole search."""
    kinds: Sequence[MentionKind] = ("culprit", "kernel", "application")
    found = ((kind, _look_up(connection, kind, words.strip('"`'))[0]) for kind in kinds)
    return [(kind, name) for kind, name in found if name]


def _look_up(connection: Connection, kind: MentionKind, asked: str) -> tuple[str | None, Set[str]]:
    """The display name, or None if no report names it, and its keys in `mentions`."""
    if "\0" in asked:
        return None, set()
    if kind == "culprit":
        reference = parse_reference(asked) or parse_reference(f"#{asked}")
        spellings = spellings_of(connection, [reference]) if reference else set()
        return best_spelling(spellings) if spellings else None, spellings
    found = find_subject(connection, kind, asked)
    if not found[0] and kind == "kernel" and (name := kernel_name(asked)) != asked:
        return find_subject(connection, kind, name)
    return found


def _related(rows: Sequence[ReportRow], own_keys: Set[str]) -> dict[str, list[str]]:
    """What else these reports name, most often named first."""
    named: dict[str, Counter[str]] = {kind: Counter() for kind in ("application", "kernel", "target")}
    for facts in (row.case.facts for row in rows):
        applications, kernels = (one.name for one in facts.applications), (one.name for one in facts.kernels)
        named["application"].update(
            name for name in applications if key_of("application", name) not in own_keys
        )
        named["kernel"].update(
            page_name("kernel", name) for name in kernels if key_of("kernel", name) not in own_keys
        )
        named["target"].update(facts.targets or facts.inferred_targets)
    return {
        kind: [name for name, _ in counts.most_common(_MOST_RELATED)]
        for kind, counts in named.items()
        if counts
    }
