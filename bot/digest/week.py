"""ISO weeks, which run from Monday 00:00 in the digest's time zone."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from bot.model.clock import as_utc


@dataclass(frozen=True)
class Week:
    monday: date
    zone: ZoneInfo

    @classmethod
    def of(cls, moment: datetime, zone: ZoneInfo) -> Self:
        day = moment.astimezone(zone).date()
        return cls(day - timedelta(days=day.weekday()), zone)

    @classmethod
    def parse(cls, name: str, zone: ZoneInfo) -> Self:
        """Raises ValueError."""
        parts = re.fullmatch(r"([12][0-9]{3})-W([0-9]{1,2})", name, re.IGNORECASE)
        if not parts:
            raise ValueError("expected an ISO week, such as 2026-W50")
        try:
            return cls(date.fromisocalendar(int(parts[1]), int(parts[2]), 1), zone)
        except ValueError:
            raise ValueError(f"{parts[1]} has no week {parts[2]}") from None

    @classmethod
    def named(cls, name: str, this: Self) -> Self:
        """An ISO week that has begun, "this" or "last". Raises ValueError."""
        week = {"this": this, "last": this - 1}.get(name) or cls.parse(name, this.zone)
        if week.monday > this.monday:
            raise ValueError(f"{week} has not begun; this week is {this}")
        return week

    def __str__(self) -> str:
        year, number, _ = self.monday.isocalendar()
        return f"{year}-W{number:02}"

    def __add__(self, weeks: int) -> Self:
        return type(self)(self.monday + timedelta(weeks=weeks), self.zone)

    def __sub__(self, weeks: int) -> Self:
        return self + -weeks

    @property
    def start(self) -> datetime:
        return as_utc(datetime.combine(self.monday, time(), self.zone))

    @property
    def end(self) -> datetime:
        """The first moment after the week."""
        return (self + 1).start

    @property
    def days(self) -> str:
        sunday = self.monday + timedelta(days=6)
        return f"{self.monday.day} {self.monday:%b} to {sunday.day} {sunday:%b %Y}"
