"""The list of regressions."""

from typing import Annotated, Literal

from pydantic import Field

from bot.digest.cases import load_cases
from bot.digest.regressions import is_about_compile_time, regression_of
from bot.model.clock import now
from bot.model.topic import TopicName
from bot.store.dashboard import Filter, Order, Show, find_numbers, headings, number_in, recent_targets
from bot.web.dashboard.visit import Paging, Query, View, Visit

PAGE_SIZE = 40

# PostgreSQL refuses a NUL.
Words = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class ListQuery(Query):
    q: Words = ""
    topic: TopicName | None = None
    target: Words | None = None
    state: Literal["open", "closed"] | None = None
    show: Show = "trouble"
    sort: Order = "newest"


def regressions_page(visit: Visit) -> View:
    connection, query = visit.connection, visit.query(ListQuery)
    paging = Paging(query, PAGE_SIZE)
    wanted = Filter(query.q, query.topic, query.target, query.state, query.show)
    numbers, total = find_numbers(connection, wanted, query.sort, paging.offset, paging.size)
    rows = [
        (case, regression_of(case, case.culprit), is_about_compile_time(case.facts))
        for case in load_cases(connection, now(), numbers)
    ]
    targets = sorted({*recent_targets(connection), *filter(None, [query.target])})
    # Any report can be opened by its number, though the list has only the issues that have a topic.
    named = number_in(query.q)
    return View(
        "regressions.html",
        {
            "query": query,
            "paging": paging,
            "total": total,
            "rows": rows,
            "targets": [(name, name) for name in targets],
            "unlisted": headings(connection, [named] if named and named not in numbers else []).values(),
        },
    )
