"""One report's page."""

from functools import partial
from http import HTTPStatus

from bot.digest.regressions import is_about_compile_time, ratio_of
from bot.store.actions import label_actions
from bot.store.dashboard import headings, number_in
from bot.store.decisions import load_decision
from bot.store.events import subjects
from bot.store.reports import GONE, StoredReport, fixed_by, load_report
from bot.store.runs import find_runs
from bot.web.dashboard.charts import bars_of, series_chart
from bot.web.dashboard.comments import comment_html
from bot.web.dashboard.evidence import mark_line, mark_text
from bot.web.dashboard.fact_sheet import fact_sheet
from bot.web.dashboard.kernel_table import kernel_table
from bot.web.dashboard.visit import PageError, View, Visit


def report_page(visit: Visit) -> View:
    connection = visit.connection
    number, stored = _find(visit)
    report, facts = stored.report, stored.facts
    decision = load_decision(connection, number)
    matches = (*decision.similar, *decision.related_changes) if decision else ()
    # A decision remembers the titles of reports that may have been deleted since.
    existing = headings(connection, [match.number for match in matches])
    series = facts.series if facts.series and facts.series.points else None
    return View(
        "report.html",
        {
            "report": report,
            "facts": facts,
            "topics": stored.topics,
            "ratio": ratio_of(facts),
            "is_compile_time": is_about_compile_time(facts),
            "fix": fixed_by(connection, number, facts) if report.state == "closed" else None,
            "title": mark_line(report.title, "title", facts.places),
            "marked": partial(mark_text, places=facts.places),
            "sheet": fact_sheet(facts),
            "series": series and series_chart(series),
            "bars": [] if series and series.step else bars_of(facts),
            "decision": decision,
            "comment": decision and decision.comment and comment_html(decision.comment),
            "label_status": {name.casefold(): how for name, how in label_actions(connection, number).items()},
            "removed": sorted(subjects(connection, number, "unlabeled")),
            "similar": [(match, existing[match.number]) for match in matches if match.number in existing],
            "runs": find_runs(connection, number=number),
            "kernel_table": kernel_table,
            "web_url": visit.settings.config.github.web_url,
        },
    )


def _find(visit: Visit) -> tuple[int, StoredReport]:
    if not (number := number_in(visit.path["number"])):
        raise PageError(HTTPStatus.NOT_FOUND, "A report's address ends with its number.")
    stored = load_report(visit.connection, number)
    if stored is None:
        raise PageError(HTTPStatus.NOT_FOUND, f"#{number} is not in the history.")
    if stored.report.state in GONE:
        raise PageError(
            HTTPStatus.GONE, f"#{number} was {stored.report.state}, and its text is no longer kept."
        )
    return number, stored
