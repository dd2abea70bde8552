"""What a rerun that nobody asked for found, less what the thread says already."""

from bot.llvm.pass_logs import squashed
from bot.model.decision import RunOnOpen
from bot.model.facts import Facts
from bot.model.notes import Note


def rerun_news(found: RunOnOpen | None, facts: Facts, written: str) -> RunOnOpen | None:
    """None if nothing is left."""
    if found is None:
        return None
    said = {"shows": facts.llvm_versions.bad, "absent": facts.llvm_versions.good}
    decisive = [build for build in found.builds if build.answer != "unknown"]
    tells_more = any(
        build.toolchain.removesuffix("-assertions") not in said[build.answer] for build in decisive
    )
    is_named = found.pass_name and squashed(found.pass_name) in squashed(written)
    news = found.model_copy(
        update={
            "builds": found.builds if tells_more else (),
            "other_failure": None if decisive or _is_quoted(found, written) else found.other_failure,
            "pass_name": None if is_named else found.pass_name,
        }
    )
    return news if news.builds or news.other_failure or news.pass_name or news.reduced_lines else None


def _is_quoted(found: RunOnOpen, written: str) -> bool:
    event = found.other_failure and found.other_failure.values.get("event")
    detail = str(event.values.get("detail", "")) if isinstance(event, Note) else ""
    return bool(detail) and detail.rpartition("): ")[2] in written  # after MLIR's location
