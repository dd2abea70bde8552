"""What a digest holds. As JSON, this is `digest --format json`."""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from pydantic import Field

from bot.model.decision import Missing, Rerun
from bot.model.facts import Symptom
from bot.model.record import Record
from bot.model.topic import TopicName


class Item(Record):
    number: int
    title: str


class Regression(Item):
    topics: tuple[TopicName, ...]
    symptom: Symptom | None
    ratio: float | None  # of run time, or in the compile-time section of compile time
    targets: tuple[str, ...]
    # A hash, or "#123" for a pull request. Reports with one culprit spell it alike, and are adjacent.
    culprit: str | None
    rerun: Rerun | None
    closed: bool


class Need(Item):
    """An open report, with each reason why it needs a person."""

    recurrence_of: int | None = None
    unassigned_culprit: str | None = None
    unanswered_days: int | None = None
    # Waiting for the reporter: to answer a maintainer, or to add what the bot asked for.
    asked_days_ago: int | None = None
    missing: tuple[Missing, ...] = ()


class Fixed(Item):
    fixed_by: str | None


class MainChange(Item):
    """What a kept case does with one nightly, and did not with an earlier one. A second run confirmed it."""

    change: Literal["broke", "fails", "fixed", "hurt", "helped"]  # "fails": in another way than reported
    good: str
    bad: str
    commits: tuple[str, str] | None  # after the first, up to the second
    kernel: str | None
    figures: str | None
    pass_name: str | None
    suspects: tuple[str, ...]  # the likeliest first


class Task(Record):
    """Something for a maintainer to do."""

    kind: Literal["backport", "came_back", "recurrence", "seems_fixed", "shared_culprit"]
    issues: tuple[Item, ...]
    is_new: bool  # since the week began
    culprit: str | None = None
    commits: tuple[str, ...] = ()  # to backport, oldest first
    subjects: tuple[str, ...] = ()  # of those commits
    branch: str | None = None  # which lacks the fix; with no `culprit`, a rerun showed the problem there
    command: str | None = None  # that asks for the backport
    recurrence_of: int | None = None
    toolchain: str | None = None  # with which a recheck found the problem gone, or back


AnyItem = TypeVar("AnyItem", bound=Item)


class Section(Record, Generic[AnyItem]):
    items: tuple[AnyItem, ...]
    more: int  # how many items `section_size` left out

    @property
    def total(self) -> int:
        return len(self.items) + self.more


class OpenCount(Record):
    topic: TopicName
    open: int
    week_before: int


class Score(Record):
    applied: int
    would_apply: int  # in a dry run
    removed: int  # by people in this week, whenever the bot applied them


class Digest(Record):
    week: str
    days: str
    topic: TopicName | None
    start: datetime
    as_of: datetime
    finished: bool
    empty: bool
    to_do: tuple[Task, ...] = ()
    changed_on_main: Section[MainChange]
    regressions: Section[Regression]
    compile_time: Section[Regression]
    rerun: Section[Regression]  # earlier reports
    other_reports: Section[Item]
    needs_person: Section[Need]
    fixed: Section[Fixed]
    closed_without_fix: int
    merged: Section[Item]
    open_counts: tuple[OpenCount, ...]
    unknown_state: int  # issues that the open counts leave out
    score: Score
    trackers: dict[int, str] = Field(default_factory=dict)  # "owner/name", for reports of other trackers

    @property
    def numbers(self) -> set[int]:
        """Of the reports that it lists or refers to."""
        items = [item for _, part in self if isinstance(part, Section) for item in part.items]
        items += [issue for task in self.to_do for issue in task.issues]
        earlier = (one.recurrence_of for one in self.needs_person.items + self.to_do)
        return {*(item.number for item in items), *filter(None, earlier)}
