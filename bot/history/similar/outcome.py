"""Whether an older report was fixed, and when."""

from bot.model.report import Report

_NOT_FIXED_REASONS = ("not_planned", "duplicate")
# People often close with GitHub's default reason, "completed", and say the real one with a label.
_NOT_FIXED_LABELS = {"duplicate", "invalid", "wontfix", "worksforme", "incomplete", "obsolete", "question"}


def was_fixed(older: Report, fix: str | None) -> bool:
    if older.state != "closed" or older.state_reason in _NOT_FIXED_REASONS:
        return False
    dismissed = _NOT_FIXED_LABELS.intersection(label.lower() for label in older.labels or ())
    return fix is not None or (older.state_reason == "completed" and not dismissed)


def closed_before(older: Report, report: Report) -> bool:
    """A report without a date is taken to be new."""
    return not (older.closed_at and report.created_at and older.closed_at > report.created_at)
