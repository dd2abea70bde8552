"""The stored reports, the facts that were read from them, and their fixes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from bot.model.facts import READER_VERSION, Facts
from bot.model.headline import is_about_compile_time, ratio_of
from bot.model.references import Reference
from bot.model.report import Report
from bot.model.topic import Topic, TopicName
from bot.store.base import Time, insert_new, metadata, upsert
from bot.store.events import events
from bot.store.replies import load_threads, save_replies
from bot.store.search_index import index_report

reports = sa.Table(
    "reports",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("state", sa.Text),
    sa.Column("state_reason", sa.Text),
    sa.Column("created_at", Time, index=True),
    sa.Column("updated_at", Time),
    sa.Column("closed_at", Time),
    sa.Column("merged_at", Time),
    # Copied out of the facts to filter and sort by. Lists are stored as " openmp amdgpu ".
    sa.Column("has_topic", sa.Boolean, nullable=False),
    sa.Column("topics", sa.Text, nullable=False),
    sa.Column("targets", sa.Text, nullable=False),
    sa.Column("symptom", sa.Text),
    sa.Column("is_regression", sa.Boolean, nullable=False),
    sa.Column("slowdown", sa.Float),
    sa.Column("author", sa.Text, nullable=False),
    sa.Column("labels", sa.JSON(none_as_null=True)),
    sa.Column("assignees", sa.JSON, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    # The long columns come last: SQLite reads a row from the left.
    sa.Column("paths", sa.JSON, nullable=False),
    sa.Column("facts", sa.Text, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("reader_version", sa.Integer, nullable=False, server_default="0", index=True),
    sa.Column("compile_slowdown", sa.Float),  # in place of `slowdown`, which is of run time
    sa.Column("topic_evidence", sa.JSON(none_as_null=True)),  # for the labels of a report without a decision
    sa.Column("tracker", sa.Text),
    sa.Column("lacks_replies", sa.Boolean, nullable=False, server_default=sa.false()),
    # All that the dashboard and the digest filter, sort and count by, so they need not read the long rows.
    sa.Index(
        "ix_reports_summary",
        *("has_topic", "kind", "number", "state", "created_at", "closed_at", "merged_at"),
        *("is_regression", "symptom", "slowdown", "compile_slowdown", "topics", "targets"),
    ),
)

# Kept apart from `reports` because a fix can be seen before the issue that it fixes.
fixes = sa.Table(
    "fixes",
    metadata,
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("reference", sa.Text, primary_key=True),
    sa.Column("undone_at", Time),  # when the issue was reopened after it
)

ERASED = ("deleted", "transferred")
GONE = (*ERASED, "unreadable")
_REPORT_COLUMNS = [name for name in Report.model_fields if name != "comments"]
_BATCH = 500
# People often close with GitHub's default reason, "completed", and say the real one with a label.
_NOT_FIXED_LABELS = {"duplicate", "invalid", "wontfix", "worksforme", "incomplete", "obsolete", "question"}


@dataclass(frozen=True)
class StoredReport:
    report: Report
    facts: Facts
    topics: tuple[TopicName, ...]


def word_list(words: Collection[str]) -> str:
    return f" {' '.join(words)} " if words else ""


def save_report(
    connection: sa.Connection,
    report: Report,
    facts: Facts,
    topics: Sequence[TopicName],
    evidence: Sequence[Topic] = (),
) -> None:
    """Store a numbered report with its whole thread, in place of what was there."""
    assert report.number is not None
    save_without_replies(connection, report, facts, topics, evidence)
    save_replies(connection, report.number, report.comments)


def save_without_replies(
    connection: sa.Connection,
    report: Report,
    facts: Facts,
    topics: Sequence[TopicName],
    evidence: Sequence[Topic] = (),
) -> None:
    # Bounded, because PostgreSQL refuses an index entry over 2.7 KB.
    targets = [name[:40] for name in dict.fromkeys(facts.targets + facts.inferred_targets)][:40]
    upsert(
        connection,
        reports,
        {name: getattr(report, name) for name in _REPORT_COLUMNS}
        | {
            "has_topic": bool(topics),
            "topics": word_list(topics),
            "topic_evidence": [topic.model_dump() for topic in evidence],
            "targets": word_list(targets),
            "symptom": facts.symptom,
            "is_regression": facts.is_regression,
            **_slowdowns(facts),
            "facts": facts.model_dump_json(exclude_defaults=True),
            "reader_version": READER_VERSION,
        },
    )
    index_report(connection, report, facts)
    if report.merged_at and report.number:
        for number in facts.closes:
            record_fix(connection, number, Reference.of_pull(report.number))
            undo_fixes(connection, number)


def save_labels(
    connection: sa.Connection, number: int, labels: Sequence[str] | None, updated_at: datetime | None
) -> None:
    connection.execute(
        reports.update().where(reports.c.number == number).values(labels=labels, updated_at=updated_at)
    )


def drop_text(connection: sa.Connection, number: int, state: Literal["deleted", "transferred"]) -> None:
    """Leave only a marker, so that a late delivery or an old export cannot bring the report back."""
    save_report(connection, Report(number=number, title="", state=state), Facts(), ())


def load_report(connection: sa.Connection, number: int, *, replies: bool = True) -> StoredReport | None:
    return load_reports(connection, [number], replies=replies).get(number)


def load_reports(
    connection: sa.Connection, numbers: Sequence[int], *, replies: bool = True
) -> dict[int, StoredReport]:
    """Those of `numbers` that are stored, markers of deleted ones included."""
    found = {}
    for start in range(0, len(numbers), _BATCH):
        batch = numbers[start : start + _BATCH]
        threads = load_threads(connection, batch) if replies else {}
        for row in connection.execute(reports.select().where(reports.c.number.in_(batch))).mappings():
            columns = {name: row[name] for name in _REPORT_COLUMNS}
            report = Report(comments=tuple(threads.get(row["number"], ())), **columns)
            facts, topics = Facts.model_validate_json(row["facts"]), tuple(row["topics"].split())
            found[row["number"]] = StoredReport(report, facts, topics)
    return found


def load_topic_evidence(connection: sa.Connection, number: int) -> list[Topic] | None:
    """None until the backlog has come to a report that an earlier release stored."""
    stored = connection.scalar(sa.select(reports.c.topic_evidence).where(reports.c.number == number))
    return None if stored is None else [Topic.model_validate(topic) for topic in stored]


def lock_reports(connection: sa.Connection, numbers: Sequence[int]) -> None:
    """Keep others from changing these reports until the transaction ends. SQLite has one writer anyway."""
    query = sa.select(reports.c.number).where(reports.c.number.in_(numbers)).order_by(reports.c.number)
    connection.execute(query.with_for_update()).all()


def issues_with_a_topic(connection: sa.Connection, most: int) -> list[int]:
    """Newest first."""
    query = sa.select(reports.c.number).where(reports.c.has_topic, reports.c.kind == "issue", still_exists())
    return list(connection.scalars(query.order_by(reports.c.number.desc()).limit(most)))


def has_reports(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(reports.c.number).limit(1)) is not None


def count_reports(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(reports)) or 0


def numbers_to_reread(connection: sa.Connection) -> Sequence[int]:
    """Those whose facts come from an older reader."""
    return connection.scalars(
        sa.select(reports.c.number).where(reports.c.reader_version < READER_VERSION)
    ).all()


def count_to_reread(connection: sa.Connection) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(reports.c.reader_version < READER_VERSION)) or 0


def confirm_facts(connection: sa.Connection, numbers: Sequence[int]) -> None:
    """Keep the stored facts of these reports as this release's."""
    older = reports.update().where(reports.c.number.in_(numbers), reports.c.reader_version < READER_VERSION)
    connection.execute(older.values(reader_version=READER_VERSION))


def still_exists() -> sa.ColumnElement[bool]:
    return sa.or_(reports.c.state.is_(None), reports.c.state.not_in(GONE))


def record_fix(connection: sa.Connection, number: int, reference: Reference) -> None:
    insert_new(connection, fixes, number=number, reference=reference)


def drop_fixes(connection: sa.Connection, numbers: Collection[int], pull: int) -> None:
    """The pull request no longer says that it fixes these issues."""
    if numbers:
        its = fixes.delete().where(fixes.c.reference == Reference.of_pull(pull))
        connection.execute(its.where(fixes.c.number.in_(numbers)))


def record_closing_commit(
    connection: sa.Connection, number: int, sha: str, undone_at: datetime | None = None
) -> None:
    upsert(connection, fixes, {"number": number, "reference": sha, "undone_at": undone_at})


def undo_fixes(connection: sa.Connection, number: int) -> None:
    """A pull request's fix ends at the first reopening after its merge, whichever we heard of first."""
    theirs = sa.select(fixes.c.reference).where(fixes.c.number == number, fixes.c.reference.startswith("#"))
    for reference in connection.scalars(theirs).all():
        merged_at = sa.select(reports.c.merged_at).where(reports.c.number == Reference(reference).pull)
        reopened_at = connection.scalar(
            sa.select(sa.func.min(events.c.at)).where(
                events.c.number == number,
                events.c.kind == "reopened",
                events.c.at >= merged_at.scalar_subquery(),
            )
        )
        if reopened_at:
            same = fixes.update().where(fixes.c.number == number, fixes.c.reference == reference)
            connection.execute(same.values(undone_at=reopened_at))


def recorded_fixes(connection: sa.Connection, number: int) -> tuple[list[Reference], list[Reference]]:
    """Return the fixes that hold, and the fixes after which the issue was reopened."""
    rows = connection.execute(
        fixes.select().where(fixes.c.number == number).order_by(fixes.c.reference)
    ).all()
    held = [Reference(row.reference) for row in rows if not row.undone_at]
    return held, [Reference(row.reference) for row in rows if row.undone_at]


def fixed_by(
    connection: sa.Connection, number: int, facts: Facts, at: datetime | None = None
) -> Reference | None:
    """What fixed an issue that is closed, or was `at` that moment: the tracker's record, or else its text."""
    held = sa.or_(fixes.c.undone_at.is_(None), fixes.c.undone_at >= at if at else sa.false())
    query = sa.select(fixes.c.reference).where(fixes.c.number == number, held)
    recorded = connection.scalars(query.order_by(fixes.c.undone_at.nulls_last(), fixes.c.reference)).all()
    stated = sorted(facts.references("fix"), key=lambda reference: reference.pull is None)
    return next(iter([*map(Reference, recorded), *stated]), None)


def _slowdowns(facts: Facts) -> dict[str, float | None]:
    column = "compile_slowdown" if is_about_compile_time(facts) else "slowdown"
    return {"slowdown": None, "compile_slowdown": None} | {column: ratio_of(facts)}


def was_fixed(report: Report, fix: str | None) -> bool:
    if report.state != "closed" or report.state_reason in ("not_planned", "duplicate"):
        return False
    dismissed = _NOT_FIXED_LABELS.intersection(label.lower() for label in report.labels or ())
    return fix is not None or (report.state_reason == "completed" and not dismissed)
