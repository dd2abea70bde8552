"""The latest comparisons of the kept cases, and a kernel's figures over the builds that they tried."""

from collections import defaultdict
from dataclasses import dataclass

from bot.model.result import KernelFigures
from bot.model.suite import SuitePlan
from bot.render.environment import render
from bot.render.rerun import FIGURE_HEADINGS
from bot.store.base import Connection
from bot.store.cases import with_a_kernel_like
from bot.store.kept_cases import titles_of_cases
from bot.store.mentions import key_of
from bot.store.runs import OF_MANY_CASES, StoredRun, find_runs
from bot.web.dashboard.charts import FigureChart, figure_chart
from bot.web.dashboard.pages import PageRequest, View

_MOST_COMPARISONS, _MOST_KERNELS, _MOST_FIGURES, _MOST_BUILDS = 20, 6, 4, 60
# Drawn even if they never moved.
_USUAL_FIGURES = ("registers", "vgprs", "instructions")


@dataclass(frozen=True)
class KernelCharts:
    number: int  # of its case
    name: str
    charts: list[FigureChart]


def comparisons_page(request: PageRequest) -> View:
    runs = find_runs(request.connection, _MOST_COMPARISONS, kind=OF_MANY_CASES)
    shown = [_shown(request.connection, run, run.plan) for run in runs if isinstance(run.plan, SuitePlan)]
    return View("comparisons.html", {"shown": [one for one in shown if one["titles"]]})


def _shown(connection: Connection, run: StoredRun, plan: SuitePlan) -> dict[str, object]:
    titles = titles_of_cases(connection, plan.numbers)
    if not (result := run.comparison and run.comparison.among(titles)):
        return {"run": run, "titles": titles, "text": None}
    text = render("compare.md", result=result, titles=titles, is_pull=bool(plan.pull))
    changed = (
        [] if plan.pull else [pair.bad.name for case in result.cases for pair in case.deciding_kernels[:3]]
    )
    return {"run": run, "titles": titles, "text": text, "kernels": list(dict.fromkeys(changed))}


def kernel_charts(connection: Connection, name: str) -> list[KernelCharts]:
    """For each case and each instance of a template, since their figures are not one series."""
    series: dict[tuple[int, str], dict[str, KernelFigures]] = defaultdict(dict)
    for number, seen in with_a_kernel_like(connection, name):
        for kernel in seen.figures.kernels:
            if key_of("kernel", kernel.name) == key_of("kernel", name):
                series[number, kernel.name][seen.toolchain] = kernel
    return [KernelCharts(*key, _charts(builds)) for key, builds in list(series.items())[-_MOST_KERNELS:]]


def _charts(builds: dict[str, KernelFigures]) -> list[FigureChart]:
    names = list(builds)[-_MOST_BUILDS:]
    charts = []
    for figure, heading in FIGURE_HEADINGS.items():
        values = {name: builds[name].figures[figure] for name in names if figure in builds[name].figures}
        if len(set(values.values())) > 1 or (values and figure in _USUAL_FIGURES):
            charts.append(figure_chart(figure, heading, values))
    return charts[:_MOST_FIGURES]
