"""What a rerun will do. The server makes a plan, and a runner receives it as one workflow input."""

import re
from datetime import date, datetime
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from bot.model.expectation import Expectation, ExpectedCrash, ExpectedSlowdown
from bot.model.facts import Link
from bot.model.notes import Note
from bot.model.record import Record

Vendor = Literal["amdgpu", "nvptx"]
# Where an attempt's steps come from.
# reporter: the report's commands as written, fitted only to the runner's paths and older releases' spellings.
# script: a maintainer's, which stay as they are.
# completed: the report's commands, with options that they lack, such as -c or -std.
# retargeted: the report's commands, for the back end that its title names.
# assumed: our own, since the report has none that fit.
# plain: a guess, which can show the problem but not clear it: fewer flags, or what `change` says.
# listing: a command that prints the compiler's output.
Origin = Literal["reporter", "script", "completed", "retargeted", "assumed", "plain", "listing"]

# Raise this once in each release that changes what a plan holds or means.
PLAN_FORMAT = 4

# The toolchain name that stands for a runner's highest release.
NEWEST = "newest"
NIGHTLY = "nightly"

GPU_TARGET_PATTERN = r"^(gfx|sm_)[0-9a-z]+$"
_COMMIT = re.compile(r"[0-9a-f]{7,40}\^?")


def is_commit(toolchain: str) -> bool:
    """Whether a toolchain's name is a hash, or a hash and `^` for its parent."""
    return bool(_COMMIT.fullmatch(toolchain))


def is_full_hash(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}", name))


def nightly_day(name: str) -> date | None:
    found = re.fullmatch(rf"{NIGHTLY}-([0-9]{{8}})", name)
    try:
        return date.fromisoformat(found[1]) if found else None
    except ValueError:
        return None


def is_inside(name: str) -> bool:
    """Whether a file name stays below the folder that it is joined to."""
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts and name.isprintable()


def _inside(name: str) -> str:
    if not is_inside(name):
        raise ValueError("must be a relative path without ..")
    return name


class File(Record):
    name: Annotated[str, AfterValidator(_inside)]
    text: str


class Checkout(Record):
    """An application's repository. Without `commit`, the last one before `before` is taken."""

    url: str
    folder: str = Field(pattern=r"^\w[\w.-]*$")
    commit: str | None = Field(None, pattern=r"^\w[\w./-]*$")  # a hash, branch or tag
    before: datetime | None = None


class Step(Record):
    """A Bash statement. Steps share their variables and current folder."""

    command: str
    # Its output is compared, or it is timed; other steps prepare for such steps.
    measured: bool = False


class Attempt(Record):
    """One way to make the problem show."""

    origin: Origin = "assumed"
    steps: tuple[Step, ...] = ()
    expect: Expectation = ExpectedCrash()
    # A pass is no proof if the report gives no command, or one was left out or changed in substance.
    is_faithful: bool = True
    change: str | None = None  # the code of a note that says what was guessed

    @property
    def commands(self) -> list[str]:
        return [step.command for step in self.steps]


class Sources(Record):
    files: tuple[File, ...] = ()
    downloads: tuple[Link, ...] = ()  # the runner fits the attempts to these, once it has them
    repository: Checkout | None = None
    flags: tuple[str, ...] = ()  # for sources that no command of the report fits


class Builds(Record):
    """Without `good`, the runner compares the flags on `bad`, or else tries `bad` and its newest release."""

    # A release ("19"), a commit, a commit's parent ("<sha>^"), NEWEST or a name in the runner's settings.
    good: str | None = None
    bad: str = NEWEST
    stand_ins: tuple[str, ...] = ()  # tried in order on a runner that lacks `bad`
    # The last release before the reported commits and the first after, for a runner that cannot build them.
    around: tuple[int, int] | None = None
    good_is_unproven: bool = False  # the report does not say that any toolchain is right
    older_good_will_do: bool = (
        False  # on a runner that lacks `good`, which is a release that the report names
    )
    good_flags: tuple[str, ...] = ()
    bad_flags: tuple[str, ...] = ()
    # Nobody chose them. Then a quick case is tried on every build, which may contradict the report.
    are_the_reports: bool = False
    only_ready: bool = False  # no commit is built, except by a bisection
    said_good: tuple[str, ...] = ()  # all releases that the report calls good
    said_bad: tuple[str, ...] = ()

    @property
    def compares_flags(self) -> bool:
        return self.good_flags != self.bad_flags


class Hardware(Record):
    vendor: Vendor | None = None
    target: str | None = Field(None, pattern=GPU_TARGET_PATTERN)
    needs_gpu: bool = False  # False when compiling for the GPU is enough


class Searches(Record):
    """What follows the verdict."""

    all_builds: bool = False
    bisect: bool = False
    explain: bool = False
    explain_if_quick: bool = False
    reduce: bool = False


class RecheckTerms(Record):
    """Makes the verdict one about `toolchain`, with `bad` as the control."""

    downloads_digest: str | None = None  # other downloads are not run
    toolchain: str = NEWEST


class Plan(Record):
    format: int = PLAN_FORMAT
    sources: Sources = Sources()
    builds: Builds = Builds()
    # In the order in which they are tried. The reporter's own commands, if any fit, come first.
    attempts: tuple[Attempt, ...] = Field((Attempt(),), min_length=1)
    hardware: Hardware = Hardware()
    searches: Searches = Searches()
    pool: str | None = None  # the runners that a maintainer asked for; the plan goes to no others
    other_tool: str | None = None  # the report is about this tool or mode, and gives no command for it
    missing: tuple[str, ...] = ()  # what the report lacks; empty when the plan can run
    notes: tuple[str, ...] = ()  # what was assumed or left out
    departures: tuple[Note, ...] = ()  # the report's commands that were changed or left out
    recheck: RecheckTerms | None = None

    def changed(self, part: Literal["sources", "builds", "hardware", "searches"], **fields: object) -> Self:
        return self.model_copy(update={part: getattr(self, part).model_copy(update=fields)})

    def with_attempts(self, *attempts: Attempt) -> Self:
        return self.model_copy(update={"attempts": attempts})

    @property
    def expect(self) -> Expectation:
        """The problem as it was reported."""
        return self.attempts[0].expect

    @property
    def main_attempt(self) -> Attempt:
        """The one with all that is known of how the report's code was built."""
        return next(one for one in reversed(self.attempts) if one.origin not in ("plain", "listing"))

    @property
    def scripted(self) -> bool:
        return self.attempts[0].origin == "script"

    @property
    def pass_proves_nothing(self) -> bool:
        return bool(self.other_tool) or (isinstance(self.expect, ExpectedCrash) and self.expect.is_guess)

    @property
    def reported_ratio(self) -> float | None:
        return self.expect.ratio if isinstance(self.expect, ExpectedSlowdown) else None
