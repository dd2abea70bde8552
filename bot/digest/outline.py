"""A digest's wording, once for every format. The templates add the markup and the quoting."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from bot.digest.content import (
    AnyItem,
    Digest,
    Fixed,
    Item,
    MainChange,
    Need,
    OpenCount,
    Regression,
    Section,
    Task,
)
from bot.model.cause import STAGE_NAMES
from bot.model.decision import Rerun
from bot.model.facts import Symptom
from bot.model.headline import GRAVEST_FIRST
from bot.render.affected_builds import affected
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
LIST_NAMES = {
    "new": "New reports",
    "main": "Changed on main this week",
    "regressions": "New regressions and failures",
    "compile-time": "Compile time",
    "rerun": "Earlier reports that were rerun",
    "needs-a-person": "Needs a person",
    "fixed": "Fixed",
    "closed-without-fix": "Closed with no known fix",
    "merged": "Merged performance pull requests",
    "other": "Other new reports",
    "open": "Open issues",
    "unknown-state": "Issues of unknown state",
}
_TASKS_OF_A_KIND = 3
_ISSUES_OF_A_TASK = 4
_MISSING_NAMES = {"numbers": "numbers", "versions": "versions", "reproducer": "a reproducer"}
_MOST_TARGETS = _MOST_SUSPECTS = 3


@dataclass(frozen=True)
class Remark:
    """Our own words, followed by at most one thing that needs markup."""

    words: str = ""
    quoted: str | None = None  # from a report
    is_title: bool = False  # `quoted` is a title, and not a name from code
    change: str | None = None
    culprit: str | None = None
    issue: int | None = None
    reruns_of: int | None = None  # the words link to that report's reruns


@dataclass(frozen=True)
class Count:
    """Words that link to the list `list_name`, if it is set."""

    words: str
    list_name: str | None = None


@dataclass(frozen=True)
class ToDo:
    verb: str
    sentence: Sequence[Remark]
    command: str | None = None


@dataclass(frozen=True)
class Row:
    item: Item
    notes: list[Remark] = field(default_factory=list)
    badge: str = ""
    grave: bool = False
    is_welcome: bool = False


@dataclass(frozen=True)
class Group:
    rows: Sequence[Row]
    culprit: str | None = None  # set when several rows share it


@dataclass(frozen=True)
class Part:
    list_name: str
    total: int
    more: int
    groups: Sequence[Group]

    @property
    def heading(self) -> str:
        return LIST_NAMES[self.list_name]


def title(digest: Digest) -> str:
    subject = TOPIC_NAMES[digest.topic] if digest.topic else "GPU and OpenMP"
    return f"{subject} digest, {digest.week}{'' if digest.finished else ' so far'}"


def summary(digest: Digest) -> str:
    return ", ".join(count.words for count in counts(digest))


def counts(digest: Digest) -> list[Count]:
    if digest.empty:
        return [Count("Nothing new")]
    new = digest.regressions.total + digest.compile_time.total + digest.other_reports.total
    needs, fixed, unfixed = digest.needs_person.total, digest.fixed.total, digest.closed_without_fix
    return [
        _counted(new, _count(new, "new report"), "new"),
        _counted(needs, f"{needs} need{'s' * (needs == 1)} a person", "needs-a-person"),
        _counted(fixed, f"{fixed} fixed", "fixed"),
        *([Count(f"{unfixed} closed with no known fix", "closed-without-fix")] if unfixed else []),
    ]


def to_do(digest: Digest, *, whole: bool = False) -> tuple[list[ToDo], int]:
    """The first few tasks of each kind, new ones first, and how many are left out."""
    lines: list[ToDo] = []
    for _, tasks in groupby(digest.to_do, key=lambda task: task.kind):
        chosen = sorted(tasks, key=lambda task: not task.is_new)[: None if whole else _TASKS_OF_A_KIND]
        lines += map(_to_do, chosen)
    return lines, len(digest.to_do) - len(lines)


def _to_do(task: Task) -> ToDo:
    first = task.issues[0]
    about = [Remark(issue=first.number), Remark(quoted=first.title, is_title=True)]
    toolchain = task.toolchain and toolchain_name(task.toolchain)
    match task.kind:
        case "backport":
            commits = [
                remark
                for sha, subject in zip(task.commits, task.subjects, strict=True)
                for remark in (Remark(change=sha), Remark(quoted=subject, is_title=True))
            ]
            has = "which has the culprit" if task.culprit else "where a rerun shows the problem"
            lack = Remark(f"to {task.branch}, {has}", culprit=task.culprit)
            return ToDo("Backport", [*commits, lack, Remark("of"), *about, *_issues(task)[1:]], task.command)
        case "came_back":
            return ToDo("Back again", [*about, Remark("was fixed, and fails again with", quoted=toolchain)])
        case "recurrence":
            return ToDo("Back again?", [*about, Remark("looks like the fixed", issue=task.recurrence_of)])
        case "seems_fixed":
            return ToDo("Close?", [*about, Remark("no longer reproduces with", quoted=toolchain)])
        case "shared_culprit":
            behind = Remark(f"is behind {len(task.issues)} open reports:")
            return ToDo("One culprit", [Remark(culprit=task.culprit), behind, *_issues(task)])


def _issues(task: Task) -> list[Remark]:
    rest = len(task.issues[_ISSUES_OF_A_TASK:])
    shown = [Remark(issue=issue.number) for issue in task.issues[:_ISSUES_OF_A_TASK]]
    return [*shown, Remark(f"and {rest} more")] if rest else shown


def toolchain_name(name: str) -> str:
    """Turns a runner's "19" into "LLVM 19"."""
    return f"LLVM {name}" if re.fullmatch(r"\d{1,2}(\.\d+)*", name) else name


def change(count: OpenCount) -> str:
    difference = count.open - count.week_before
    return f"{difference:+}" if difference else "±0"


def badge(symptom: Symptom | None, ratio: float | None) -> str:
    """What is wrong, in a word or a figure."""
    return times(ratio) if ratio and symptom not in GRAVEST_FIRST else SYMPTOM_NAMES.get(symptom or "", "")


def small_print(digest: Digest) -> Iterator[Count]:
    """Pieces of a paragraph, with their own spaces."""
    score, unknown = digest.score, digest.unknown_state
    if unknown:
        yield from (
            Count("Not counted: "),
            Count(_count(unknown, "issue"), "unknown-state"),
            Count(" of unknown state. "),
        )
    yield from (Count("The bot applied "), _counted(score.applied, _count(score.applied, "label"), "applied"))
    yield from (
        Count("; people removed "),
        _counted(score.removed, f"{score.removed} of its labels", "removed"),
        Count(". "),
    )
    if score.would_apply:
        yield from (
            Count("In a dry run it would have applied "),
            Count(str(score.would_apply), "would-apply"),
            Count(". "),
        )
    yield Count("Figures and culprits come from the reports and replies, unless a rerun is named.")


def parts(digest: Digest) -> list[Part]:
    """The sections that are not empty."""
    every = [
        _part("main", digest.changed_on_main, _main_change),
        _regressions("regressions", digest.regressions),
        _regressions("compile-time", digest.compile_time),
        _regressions("rerun", digest.rerun),
        _part("needs-a-person", digest.needs_person, lambda need: Row(need, list(_reasons(need)))),
        _part("fixed", digest.fixed, _fixed),
        _part("merged", digest.merged, Row),
        _part("other", digest.other_reports, Row),
    ]
    for row in (row for part in every for group in part.groups for row in group.rows):
        if row.item.number in digest.trackers:
            row.notes[:] = map(_unlinked, row.notes)
    return [part for part in every if part.total]


def _unlinked(note: Remark) -> Remark:
    """Another tracker's report may mean its own commit or pull request."""
    reference = note.change or note.culprit
    return Remark(note.words, quoted=reference[:10]) if reference else note


def _part(name: str, section: Section[AnyItem], row: Callable[[AnyItem], Row]) -> Part:
    return Part(name, section.total, section.more, [Group([row(item)]) for item in section.items])


def _regressions(name: str, section: Section[Regression]) -> Part:
    groups = []
    for _, adjacent in groupby(section.items, key=lambda item: item.culprit or item.number):
        items = list(adjacent)
        shared = items[0].culprit if len(items) > 1 else None
        groups.append(Group([_regression(item, grouped=bool(shared)) for item in items], shared))
    return Part(name, section.total, section.more, groups)


def _regression(item: Regression, grouped: bool) -> Row:
    notes = []
    if item.targets:
        rest = ", …" if item.targets[_MOST_TARGETS:] else ""
        notes.append(Remark(quoted=", ".join(item.targets[:_MOST_TARGETS]) + rest))
    if item.culprit and not grouped:
        notes.append(Remark("culprit", culprit=item.culprit))
    if item.rerun:
        notes += _findings(item.number, item.rerun, has_culprit=bool(item.culprit))
    if item.closed:
        notes.append(Remark("already closed"))
    return Row(item, notes, badge(item.symptom, item.ratio), item.symptom in GRAVEST_FIRST)


def _findings(number: int, rerun: Rerun, has_culprit: bool) -> Iterator[Remark]:
    measured = f" at {times(rerun.ratio)}" if rerun.ratio else ""
    yield Remark(f"rerun: {rerun.verdict.replace('_', ' ')}{measured}")
    # An owner's name for a build is left to the report's page, where it can be quoted.
    if summary := affected(rerun.builds, lambda _name: "another build"):
        yield Remark(summary)
    if rerun.verdict == "reproduced" and (rerun.stage or rerun.pass_name):
        place = (rerun.stage and STAGE_NAMES[rerun.stage], rerun.pass_name and "pass")
        yield Remark(f"in the {', '.join(filter(None, place))}", quoted=rerun.pass_name)
    if rerun.suspect_shas and not has_culprit:
        several = f"likeliest of {len(rerun.suspect_shas)} suspects:"
        yield Remark(several if rerun.suspect_shas[1:] else "a suspect:", change=rerun.suspect_shas[0])
    files = [f"a test of {_count(rerun.reduced_lines, 'line')}"] if rerun.reduced_lines else []
    if files := files + ["assembly"] * rerun.has_assembly:
        yield Remark(f"{', '.join(files)} and logs", reruns_of=number)


def _main_change(item: MainChange) -> Row:
    notes = [Remark("in another way than reported")] if item.change == "fails" else []
    notes += [Remark(quoted=item.kernel), Remark(item.figures)] if item.figures else []
    if item.commits:
        first, last = item.commits
        notes += [Remark(f"after {item.good} at", change=first), Remark(f"up to {item.bad} at", change=last)]
    else:
        notes.append(Remark(f"after {item.good}, up to {item.bad}"))
    notes += [Remark("in the pass", quoted=item.pass_name)] if item.pass_name else []
    notes += [Remark("a suspect:", change=sha) for sha in item.suspects[:_MOST_SUSPECTS]]
    return Row(
        item, notes, item.change, item.change in ("broke", "fails"), item.change in ("fixed", "helped")
    )


def _reasons(need: Need) -> Iterator[Remark]:
    if need.recurrence_of:
        yield Remark("possible recurrence of", issue=need.recurrence_of)
    if need.unassigned_culprit:
        yield Remark("unassigned, with the culprit", culprit=need.unassigned_culprit)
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


def _counted(number: int, words: str, list_name: str) -> Count:
    return Count(words, list_name if number else None)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
