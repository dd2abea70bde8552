"""A digest's wording, once for every format. The templates add the markup and the quoting."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from bot.digest.content import AnyItem, Digest, Fixed, Item, Need, OpenCount, Regression, Section
from bot.digest.regressions import GRAVEST_FIRST
from bot.model.facts import Symptom
from bot.render.figures import times

TOPIC_NAMES = {"openmp": "OpenMP", "cuda": "CUDA", "amdgpu": "AMDGPU", "performance": "Performance"}
SYMPTOM_NAMES = {
    "wrong_result": "wrong result",
    "crash": "crash",
    "hang": "hang",
    "build_failure": "build failure",
    "slowdown": "slowdown",
    "slow_compile": "slow compile",
}
_MISSING_NAMES = {"numbers": "numbers", "versions": "versions", "reproducer": "a reproducer"}
_MOST_TARGETS = 3


@dataclass(frozen=True)
class Remark:
    """Our own words, followed by at most one thing that needs markup."""

    words: str = ""
    quoted: str | None = None  # from a report
    change: str | None = None
    issue: int | None = None


@dataclass(frozen=True)
class Row:
    item: Item
    notes: Sequence[Remark] = ()
    badge: str = ""
    grave: bool = False


@dataclass(frozen=True)
class Group:
    rows: Sequence[Row]
    culprit: str | None = None  # set when several rows share it


@dataclass(frozen=True)
class Part:
    heading: str
    total: int
    more: int
    groups: Sequence[Group]


def title(digest: Digest) -> str:
    subject = TOPIC_NAMES[digest.topic] if digest.topic else "GPU and OpenMP"
    return f"{subject} digest, {digest.week}{'' if digest.finished else ' so far'}"


def summary(digest: Digest) -> str:
    new = digest.regressions.total + digest.compile_time.total + digest.other_reports.total
    needs = digest.needs_person.total
    counts = [
        _count(new, "new report"),
        f"{needs} need{'s' * (needs == 1)} a person",
        f"{digest.fixed.total} fixed",
    ]
    if digest.closed_without_fix:
        counts.append(f"{digest.closed_without_fix} closed with no known fix")
    return "Nothing new" if digest.empty else ", ".join(counts)


def change(count: OpenCount) -> str:
    difference = count.open - count.week_before
    return f"{difference:+}" if difference else "±0"


def badge(symptom: Symptom | None, ratio: float | None) -> str:
    """What is wrong, in a word or a figure."""
    return times(ratio) if ratio and symptom not in GRAVEST_FIRST else SYMPTOM_NAMES.get(symptom or "", "")


def small_print(digest: Digest) -> str:
    score, unknown = digest.score, digest.unknown_state
    sentences = [
        unknown and f"Not counted: {_count(unknown, 'issue')} of unknown state.",
        f"The bot applied {_count(score.applied, 'label')}; people removed {score.removed} of its labels.",
        score.would_apply and f"In a dry run it would have applied {score.would_apply}.",
        "Figures and culprits are the reporters' own unless a rerun is named.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def parts(digest: Digest) -> list[Part]:
    """The sections that have something in them."""
    every = [
        _regressions("New regressions and failures", digest.regressions),
        _regressions("Compile time", digest.compile_time),
        _part("Needs a person", digest.needs_person, lambda need: Row(need, list(_reasons(need)))),
        _part("Fixed", digest.fixed, _fixed),
        _part("Merged performance pull requests", digest.merged, Row),
        _part("Other new reports", digest.other_reports, Row),
    ]
    return [part for part in every if part.total]


def _part(heading: str, section: Section[AnyItem], row: Callable[[AnyItem], Row]) -> Part:
    return Part(heading, section.total, section.more, [Group([row(item)]) for item in section.items])


def _regressions(heading: str, section: Section[Regression]) -> Part:
    groups = []
    for _, adjacent in groupby(section.items, key=lambda item: item.culprit or item.number):
        items = list(adjacent)
        shared = items[0].culprit if len(items) > 1 else None
        groups.append(Group([_regression(item, grouped=bool(shared)) for item in items], shared))
    return Part(heading, section.total, section.more, groups)


def _regression(item: Regression, grouped: bool) -> Row:
    notes = []
    if item.targets:
        rest = ", …" if item.targets[_MOST_TARGETS:] else ""
        notes.append(Remark(quoted=", ".join(item.targets[:_MOST_TARGETS]) + rest))
    if item.culprit and not grouped:
        notes.append(Remark("culprit", change=item.culprit))
    if rerun := item.rerun:
        measured = f" at {times(rerun.ratio)}" if rerun.ratio else ""
        notes.append(Remark(f"rerun: {rerun.verdict.replace('_', ' ')}{measured}"))
    if item.closed:
        notes.append(Remark("already closed"))
    return Row(item, notes, badge(item.symptom, item.ratio), item.symptom in GRAVEST_FIRST)


def _reasons(need: Need) -> Iterator[Remark]:
    if need.recurrence_of:
        yield Remark("possible recurrence of", issue=need.recurrence_of)
    if need.unassigned_culprit:
        yield Remark("unassigned, though bisected to", change=need.unassigned_culprit)
    if need.unanswered_days is not None:
        yield Remark(f"no maintainer's reply in {_count(need.unanswered_days, 'day')}")
    if need.asked_days_ago is not None:
        yield Remark(f"waiting for the reporter, who was asked {_count(need.asked_days_ago, 'day')} ago")
    elif need.missing:
        yield Remark(
            f"waiting for the reporter to add {', '.join(_MISSING_NAMES[name] for name in need.missing)}"
        )


def _fixed(item: Fixed) -> Row:
    return Row(item, [Remark("by", change=item.fixed_by) if item.fixed_by else Remark("closed as completed")])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
