"""The list of weeks, and one week's digest."""

from collections import Counter
from http import HTTPStatus

from bot.digest.channels import topic_sent_to
from bot.digest.sections import compose
from bot.digest.week import Week
from bot.digest.week_history import LISTS, WeekHistory
from bot.model.clock import now
from bot.model.topic import TopicName
from bot.store.dashboard import first_report_date, openings
from bot.store.digests import find_deliveries
from bot.web.dashboard.pages import PageError, PageRequest, Paging, Query, View
from bot.web.dashboard.rows import PAGE_SIZE, load_rows

WEEKS_ON_A_PAGE = 26
# Large, because a sent digest's "and 12 more" links to this page.
_SECTION_SIZE = 500


class DigestQuery(Query):
    topic: TopicName | None = None


def weeks_page(request: PageRequest) -> View:
    connection, zone = request.connection, request.settings.config.digest.zone
    paging, this = Paging(request.query(Query), WEEKS_ON_A_PAGE), Week.of(now(), zone)
    first = Week.of(first_report_date(connection) or now(), zone)
    total = max(0, (this.monday - first.monday).days // 7) + 1
    weeks = [this - ago for ago in range(total)[paging.offset :][: paging.size]]
    dates = openings(connection, weeks[-1].start, weeks[0].end) if weeks else ()
    opened = Counter(Week.of(date, zone) for date in dates)
    rows = [(week, opened[week], find_deliveries(connection, week=str(week))) for week in weeks]
    busiest = max(opened.values(), default=1)
    return View(
        "weeks.html", {"paging": paging, "total": total, "rows": rows, "this": this, "busiest": busiest}
    )


def digest_page(request: PageRequest) -> View:
    week, query = request.week(request.path["week"]), request.query(DigestQuery)
    uncapped = request.settings.config.digest.model_copy(update={"section_size": _SECTION_SIZE})
    deliveries = find_deliveries(request.connection, week=str(week))
    return View(
        "digest.html",
        {
            "digest": compose(request.connection, uncapped, week, query.topic),
            "week": week,
            "query": query,
            "deliveries": [one for one in deliveries if topic_sent_to(one.destination) == query.topic],
        },
    )


def counted_page(request: PageRequest) -> View:
    """The reports behind one of a digest's counts."""
    week, name, query = request.week(request.path["week"]), request.path["list"], request.query(DigestQuery)
    if name not in LISTS:
        raise PageError(HTTPStatus.NOT_FOUND, f"A digest has these lists: {', '.join(LISTS)}.")
    numbers = LISTS[name](WeekHistory(request.connection, request.settings.config.digest, week, query.topic))
    paging = Paging(query, PAGE_SIZE)
    rows = load_rows(request.connection, paging.of(numbers))
    return View(
        "counted.html",
        {
            "week": week,
            "name": name,
            "query": query,
            "paging": paging,
            "total": len(numbers),
            "rows": rows,
            "has_ended": week.end <= now(),
        },
    )
