"""What can be read from a report. As JSON, this is the `facts` of `analyze --json`."""

import re
from typing import Literal, get_args

from bot.model.cause import Stage
from bot.model.record import Record
from bot.model.references import Reference

# The version of `extract/` and `triage/topics/` together.
# Raise this when the same text would give other facts or topics. Stored reports are then read again.
READER_VERSION = 4

Side = Literal["good", "bad"]
Scope = Literal["application", "kernel"]
CommitRole = Literal["culprit", "good", "bad", "fix", "external", "mention"]
PullRole = Literal["culprit", "fix", "mention"]
Symptom = Literal["slowdown", "crash", "wrong_result", "hang", "build_failure", "slow_compile"]
Offer = Literal["numbers", "versions", "reproducer"]
ResourceName = Literal["vgprs", "sgprs", "agprs", "registers", "spills", "scratch", "shared", "occupancy"]
# Reproducers all over the tracker call their kernels this.
THROWAWAY_KERNEL = re.compile(
    r"(?i)(?:[\W\d_]|main|my|test|case|kern(?:el)?|func(?:tion)?|foo|bar|baz|repro|entry|run|simple|example|gpu)*+"
    r".{0,3}"
)


class Place(Record):
    """Where a fact was read: offsets into `normalize(text)` of the title, the body or a comment."""

    fact: str  # "commit", "target", "timing", …
    value: str
    source: str  # "title", "body" or "comment:<id>"
    start: int
    end: int


class Commit(Record):
    """`role` is what the text settles. What it only hints at is `guess`, and the role is then "mention"."""

    sha: str
    role: CommitRole
    repository: str | None = None  # "owner/name" of an external commit, when the text tells
    pull: int | None = None  # the pull request that its quoted subject, or GitHub, names
    guess: CommitRole | None = None
    confidence: float = 1.0  # in the guess if there is one, and else in the role

    @property
    def reference(self) -> Reference:
        return Reference(self.sha)


class Pull(Record):
    number: int
    role: PullRole
    guess: PullRole | None = None
    confidence: float = 1.0

    @property
    def reference(self) -> Reference:
        return Reference.of_pull(self.number)


class Kernel(Record):
    symbol: str
    name: str


class Versions(Record):
    good: tuple[str, ...] = ()
    bad: tuple[str, ...] = ()


class Application(Record):
    name: str
    repository: str | None = None  # an HTTPS URL


class Timing(Record):
    """One comparison. `ratio` is new cost over old cost, so above 1 is worse for throughputs too."""

    before: float | None = None
    after: float | None = None
    unit: str | None = None
    ratio: float
    phase: Literal["run", "compile"] = "run"
    scope: Scope = "application"
    name: str | None = None
    worked_out: bool = False  # the text has the figures, and leaves their ratio to the reader


class Point(Record):
    sha: str
    value: float


class Series(Record):
    """One measurement for each commit, oldest first. `step` is the first point after the change."""

    points: tuple[Point, ...]
    unit: str | None = None
    step: int | None = None


class Resource(Record):
    """A register, spill or occupancy figure. A lone figure has only `after`."""

    name: ResourceName
    before: float | None = None
    after: float
    kernel: str | None = None


CrashStage = Literal["parser", "ir_generation", "optimizer", "backend"]


class Crash(Record):
    assertion: str | None = None  # the failed condition, or the text of a fatal error
    pass_name: str | None = None
    frames: tuple[str, ...] = ()  # innermost first, without the signal handler's own
    stage: CrashStage | None = None  # as the stack dump tells it
    file: str | None = None  # the assertion's, from LLVM's `lib/` or `include/` on
    complaint: str | None = None  # what the verifier said of broken IR


class Source(Record):
    text: str
    language: str | None = None  # "c", "c++", "cuda", "hip", "opencl", "fortran", "llvm", "mlir", …
    name: str | None = None


class ApplicationRepository(Record):
    url: str
    commit: str | None = None


class Link(Record):
    kind: Literal["attachment", "gist", "compiler_explorer"]
    url: str


class Reproducer(Record):
    sources: tuple[Source, ...] = ()
    commands: tuple[str, ...] = ()  # shell lines, without prompts or output
    crash_command: str | None = None  # a crash dump's "Program arguments"
    repositories: tuple[ApplicationRepository, ...] = ()
    links: tuple[Link, ...] = ()


class Facts(Record):
    commits: tuple[Commit, ...] = ()
    pulls: tuple[Pull, ...] = ()
    blamed_reviews: tuple[str, ...] = ()  # on Phabricator, such as "D120001"
    targets: tuple[str, ...] = ()
    inferred_targets: tuple[str, ...] = ()  # from GPU products
    triples: tuple[str, ...] = ()
    gpus: tuple[str, ...] = ()
    kernels: tuple[Kernel, ...] = ()
    applications: tuple[Application, ...] = ()
    llvm_versions: Versions = Versions()  # majors, such as "18"
    point_releases: Versions = Versions()  # those of `llvm_versions` that are given in full, such as "18.1.3"
    guessed_versions: Versions = Versions()  # majors whose side the text only hints at
    timings: tuple[Timing, ...] = ()
    slowdown: float | None = None
    series: Series | None = None
    resources: tuple[Resource, ...] = ()
    symptom: Symptom | None = None
    is_regression: bool = False
    crash: Crash | None = None
    # Where a rerun found the fault. The text never sets these; the pass that it quotes is `crash.pass_name`.
    stage: Stage | None = None
    faulty_pass: str | None = None
    rerun_crash: Crash | None = None
    first_affected: str | None = None  # the build with which the problem came
    reproducer: Reproducer = Reproducer()
    has_reproducer: bool = False
    # What the report may give in a form that was not read, such as a chart. It is then not asked for.
    may_offer: tuple[Offer, ...] = ()
    is_complaint: bool = True  # false for a tracking issue, a proposal or a chore
    paths: tuple[str, ...] = ()  # a pull request's changed files
    closes: tuple[int, ...] = ()  # the issues that a pull request says it fixes
    corrected: tuple[str, ...] = ()  # what a maintainer set with /triage: "culprit", "good", …
    places: tuple[Place, ...] = ()

    def shas(self, role: CommitRole) -> list[str]:
        return [commit.sha for commit in self.commits if commit.role == role]

    def references(self, *roles: CommitRole) -> list[Reference]:
        """The commits and then the pull requests of each role in turn. Without `roles`, all of them."""
        named: list[Commit | Pull] = [*self.commits, *self.pulls]
        return [one.reference for role in roles or get_args(CommitRole) for one in named if one.role == role]

    @property
    def culprits(self) -> list[Reference]:
        return self.references("culprit")

    def with_pulls(self, role: CommitRole) -> list[Reference]:
        """Those of a role, and its commits' pull requests, under which another report may name them."""
        pulls = (Reference.of_pull(one.pull) for one in self.commits if one.role == role and one.pull)
        return [*self.references(role), *pulls]

    @property
    def guessed_culprits(self) -> list[Reference]:
        """Good for ordering a search. Never label, link, blame or pick a toolchain with these."""
        named: list[Commit | Pull] = [*self.commits, *self.pulls]
        return [one.reference for one in named if one.guess == "culprit"]

    @property
    def headline(self) -> Timing | None:
        """The comparison behind `slowdown`."""
        if self.slowdown is None:
            return None
        behind = (timing for timing in self.timings if abs(timing.ratio - self.slowdown) < 1e-3)
        return next(behind, Timing(ratio=self.slowdown))

    def releases(self, side: Side) -> list[str]:
        """As exactly as the text gives them: "18.1.3" in place of "18"."""
        points: tuple[str, ...] = getattr(self.point_releases, side)
        return [
            name
            for major in getattr(self.llvm_versions, side)
            for name in [point for point in points if point.partition(".")[0] == major] or [major]
        ]

    def names_side(self, side: Side) -> bool:
        """Whether a release or a commit is known to be on that side."""
        return bool(getattr(self.llvm_versions, side) or self.shas(side))
