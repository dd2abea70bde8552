"""The list of regressions, and the search."""

from typing import Literal

from bot.model.topic import TopicName
from bot.store.backlog import count_chores
from bot.store.dashboard import Filter, Order, Show, find_numbers, headings, number_in, recent_targets
from bot.store.search import search
from bot.web.dashboard.mentions import subjects_called
from bot.web.dashboard.pages import PageRequest, Paging, Query, View, Words
from bot.web.dashboard.rows import PAGE_SIZE, load_rows


class ListQuery(Query):
    q: Words = ""
    topic: TopicName | None = None
    target: Words | None = None
    state: Literal["open", "closed", "unknown"] | None = None
    show: Show | None = None
    sort: Order = "newest"


def regressions_page(request: PageRequest) -> View:
    connection, query = request.connection, request.query(ListQuery)
    paging, words = Paging(query, PAGE_SIZE), query.q.strip()
    # A search covers all reports unless a filter is chosen.
    show = query.show or ("all" if words else "trouble")
    wanted = Filter(
        show, query.topic, query.target, query.state, search(connection, words) if words else None
    )
    numbers, total = find_numbers(connection, wanted, query.sort, paging.offset, paging.size)
    targets = sorted({*recent_targets(connection), *filter(None, [query.target])})
    named = number_in(words)
    return View(
        "regressions.html",
        {
            "query": query,
            "show": show,
            "paging": paging,
            "total": total,
            "rows": load_rows(connection, numbers),
            "targets": [(name, name) for name in targets],
            "subjects": subjects_called(connection, words) if words else [],
            "unlisted": headings(connection, [named] if named and named not in numbers else []).values(),
            "unsearched": count_chores(connection, "file") if words else 0,
        },
    )
