"""Timings, series and resource figures in a report."""

from dataclasses import dataclass

from bot.extract.document import Document
from bot.extract.facts import Place, Resource, Series, Timing


@dataclass(frozen=True)
class Performance:
    timings: tuple[Timing, ...] = ()
    slowdown: float | None = None
    series: Series | None = None
    resources: tuple[Resource, ...] = ()
    places: tuple[Place, ...] = ()


def read_performance(document: Document) -> Performance:
    return Performance()
