"""One report's page, and the files of its reruns."""

import re
from functools import partial
from http import HTTPStatus

from bot.model.decision import Label, Match
from bot.model.headline import is_about_compile_time, ratio_of
from bot.model.references import Reference
from bot.model.report import Report
from bot.render.environment import render
from bot.store.actions import label_actions
from bot.store.base import Connection
from bot.store.cases import recheck_findings
from bot.store.culprit_histories import histories_of_issues
from bot.store.dashboard import headings, number_in
from bot.store.decisions import load_decision, load_decisions, numbers_linking_to
from bot.store.events import subjects
from bot.store.mentions import spellings_of
from bot.store.reports import GONE, StoredReport, fixed_by, load_report, load_topic_evidence
from bot.store.runs import StoredRun, find_runs
from bot.triage.labels import choose_labels
from bot.web.dashboard.charts import bars_of, series_chart
from bot.web.dashboard.culprits import Fate, load_culprits
from bot.web.dashboard.fact_sheet import fact_sheet
from bot.web.dashboard.highlights import mark_line, mark_text
from bot.web.dashboard.kernels import assembly_diff, kernel_table
from bot.web.dashboard.pages import Download, PageError, PageRequest, View

_MOST_LATER = 20
_MOST_CULPRITS = 3
# No desktop runs or renders a file with one of these endings.
_INERT_NAME = re.compile(
    r".*\.(?:log|txt|s|ptx|ll|mir|mlir|c|cc|cpp|cxx|ii?|cu|hip|cl|hlsl|f(?:90)?)", re.IGNORECASE
)


def report_page(request: PageRequest) -> View:
    connection = request.connection
    number, stored = _find(request)
    report, facts = stored.report, stored.facts
    decision = load_decision(connection, number)
    matches = (*decision.similar, *decision.related_changes) if decision else ()
    linking = numbers_linking_to(connection, number)
    later = linking[-_MOST_LATER:]
    # A decision remembers the titles of reports that may have been deleted since.
    existing = headings(connection, [*(match.number for match in matches), *later])
    removed = sorted(subjects(connection, number, "unlabeled"))
    runs = find_runs(connection, number=number, kind=("rerun", "recheck"))
    bisected = (Reference(run.result.culprit) for run in runs if run.result and run.result.culprit)
    culprits = [*facts.culprits, *bisected]
    measured = {round(run.result.ratio, 3) for run in runs if run.result and run.result.ratio}
    series = facts.series if facts.series and facts.series.points else None
    return View(
        "report.html",
        {
            "report": report,
            "facts": facts,
            "topics": stored.topics,
            "ratio": ratio_of(facts),
            "is_compile_time": is_about_compile_time(facts),
            "is_slowdown_measured": facts.slowdown in measured,
            "fix": fixed_by(connection, number, facts) if report.state == "closed" else None,
            "title": mark_line(report.title, "title", facts.places),
            "marked": partial(mark_text, places=facts.places),
            "sheet": fact_sheet(facts, culprits),
            "series": series and series_chart(series),
            "bars": [] if series and series.step and "slowdown" not in facts.corrected else bars_of(facts),
            "decision": decision,
            "labels": decision.labels if decision else _labels_of(number, report, removed, request),
            "culprits": load_culprits(connection, culprits, _MOST_CULPRITS, number),
            "unblamed": [
                Fate(history, [number])
                for history in histories_of_issues(connection, [number]).get(number, ())
                if not history.culprit
            ],
            "table": next((run for run in runs if run.result and run.result.is_table), None),
            "recheck": recheck_findings(connection, [number]).get(number),
            "later": [
                (match, existing[other])
                for other, match in _links_to(connection, number, later)
                if other in existing
            ],
            "is_blamed": report.kind == "pull"
            and bool(spellings_of(connection, [Reference.of_pull(number)])),
            "later_total": len(linking),
            "label_status": {name.casefold(): how for name, how in label_actions(connection, number).items()},
            "removed": removed,
            "similar": [(match, existing[match.number]) for match in matches if match.number in existing],
            "runs": runs,
            "plan_text": lambda plan: render("reproduce/plan.md", plan=plan),
            "rerun": _telling_rerun(runs),
            "kernel_table": kernel_table,
            "assembly_diff": assembly_diff,
            "web_url": request.settings.config.github.web_url,
        },
        [report],
    )


def run_file(request: PageRequest) -> Download:
    """Its name was chosen on a machine that ran a stranger's code."""
    (number, _), name = _find(request), request.path["name"]
    runs = (run for run in find_runs(request.connection, number=number) if run.id == request.path["run"])
    files = next((run.result.files for run in runs if run.result), {})
    if name not in files:
        raise PageError(HTTPStatus.NOT_FOUND, f"No rerun of #{number} has this file.")
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    return Download(plain if _INERT_NAME.fullmatch(plain) else f"{plain}.txt", files[name])


def _labels_of(
    number: int, report: Report, removed: list[str], request: PageRequest
) -> tuple[Label, ...] | None:
    """For a report that no worker has decided yet. None when its topics' evidence is not stored either."""
    topics = load_topic_evidence(request.connection, number) if report.kind == "issue" else []
    if topics is None:
        return None
    return choose_labels(topics, (), report.labels or (), removed, request.settings.config.labels)


def _telling_rerun(runs: list[StoredRun]) -> StoredRun | None:
    """The newest that says something about the report, or else the newest. Rechecks do not count."""
    asked = [run for run in runs if run.kind == "rerun"]
    return min(asked, key=lambda run: not run.result or run.result.verdict == "cannot_run", default=None)


def _links_to(connection: Connection, number: int, later: list[int]) -> list[tuple[int, Match]]:
    return [
        (other, match)
        for other, decision in sorted(load_decisions(connection, later).items())
        for match in (*decision.similar, *decision.related_changes)
        if match.number == number
    ]


def _find(request: PageRequest) -> tuple[int, StoredReport]:
    if not (number := number_in(request.path["number"])):
        raise PageError(HTTPStatus.NOT_FOUND, "A report's address ends with its number.")
    stored = load_report(request.connection, number)
    if stored is None:
        raise PageError(HTTPStatus.NOT_FOUND, f"#{number} is not in the history.")
    if stored.report.state == "unreadable":
        raise PageError(HTTPStatus.GONE, f"GitHub no longer shows #{number}, so its text is withheld.")
    if stored.report.state in GONE:
        raise PageError(
            HTTPStatus.GONE, f"#{number} was {stored.report.state}, and its text is no longer kept."
        )
    return number, stored
