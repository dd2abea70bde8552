"""What the bot makes of a report. As JSON, this is one line of `analyze --json`."""

from bot.model.affected_builds import BuildAnswer
from bot.model.cause import Stage
from bot.model.change import Changes
from bot.model.facts import Crash, Facts, Offer
from bot.model.notes import Note
from bot.model.record import Record
from bot.model.references import Reference
from bot.model.report import ReportKind, State
from bot.model.topic import TopicName

Missing = Offer


class Match(Record):
    """An older report that resembles this one."""

    number: int
    score: float
    linked: bool  # it has the same cause, which `reasons` names, so the comment links it
    reasons: tuple[str, ...]
    title: str = ""
    kind: ReportKind = "issue"
    tracker: str | None = None  # "owner/name", if it was imported from another
    state: State | None = None
    fixed_by: Reference | None = None
    recurrence: bool = False  # it was fixed, and seems to be back


class Suggestion(Record):
    """A label that a learned model proposes."""

    name: str
    confidence: float


class Label(Record):
    name: str
    confidence: float
    evidence: tuple[str, ...]
    present: bool = False  # the report has it already, so there is nothing to add


class RunOnOpen(Record):
    """What the rerun of a new issue found, which no comment of its own tells."""

    builds: tuple[BuildAnswer, ...] = ()
    pass_name: str | None = None
    reduced_lines: int | None = None
    is_reduced_to_ir: bool = False
    other_failure: Note | None = None  # what happened instead, where no build shows the problem
    changes: tuple[Note, ...] = ()  # each has a command that gave this, and is not the report's
    omissions: tuple[Note, ...] = ()  # what the report's steps have and the rerun's lacked
    code_changes: tuple[Note, ...] = ()  # how the code differs from the report's
    unmatched: tuple[BuildAnswer, ...] = ()  # those of `builds` whose crash may be another
    baseline: BuildAnswer | None = None  # "shows" means worse than this one
    workflow_run_id: int | None = None


class Rerun(Record):
    """The latest result of a rerun."""

    verdict: str
    reason: str = ""
    ratio: float | None = None
    first_bad: str | None = None
    stage: Stage | None = None
    pass_name: str | None = None
    reduced_lines: int | None = None
    has_assembly: bool = False
    suspect_shas: tuple[str, ...] = ()  # the likeliest first
    builds: tuple[BuildAnswer, ...] = ()  # the table of affected builds, if there is one
    first_affected: str | None = None
    crash: Crash | None = None  # with the innermost frames only
    is_automatic: bool = False
    on_open: RunOnOpen | None = None  # it outlasts later reruns, as the comment that tells it does


class Decision(Record):
    number: int | None
    kind: ReportKind
    title: str
    topics: tuple[TopicName, ...]
    labels: tuple[Label, ...]
    suggested_labels: tuple[Suggestion, ...]
    facts: Facts
    changes: Changes = Changes()
    similar: tuple[Match, ...]
    related_changes: tuple[Match, ...] = ()
    rerun: Rerun | None = None
    missing: tuple[Missing, ...] = ()
    comment: str | None = None
