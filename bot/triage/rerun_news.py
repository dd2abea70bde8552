"""What a rerun that nobody asked for found, less what the thread says already."""

from bot.llvm.pass_logs import squashed
from bot.model.decision import RunOnOpen
from bot.model.facts import Facts


def rerun_news(found: RunOnOpen | None, facts: Facts, written: str) -> RunOnOpen | None:
    """None if nothing is left."""
    if found is None:
        return None
    said = {"shows": facts.llvm_versions.bad, "absent": facts.llvm_versions.good}
    tells_more = any(
        build.toolchain.removesuffix("-assertions") not in said[build.answer]
        for build in found.builds
        if build.answer != "unknown"
    )
    is_named = found.pass_name and squashed(found.pass_name) in squashed(written)
    news = found.model_copy(
        update={
            "builds": found.builds if tells_more else (),
            "pass_name": None if is_named else found.pass_name,
        }
    )
    return news if news.builds or news.pass_name or news.reduced_lines else None
