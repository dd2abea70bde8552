"""What a report says is wrong, in terms that a rerun can check."""

import re
from collections.abc import Sequence

from bot.model.facts import Facts, Resource, Symptom
from bot.model.plan import Complaint, FigureName, ProblemKind

_KINDS: dict[Symptom, ProblemKind] = {
    "slowdown": "slowdown",
    "slow_compile": "slowdown",
    "crash": "crash",
    "wrong_result": "wrong_result",
    "hang": "hang",
    "build_failure": "error",
}
_FIGURE_WORDS: dict[FigureName, str] = {
    "spills": r"spill",
    "occupancy": r"occupancy|(?:waves|wavefronts|warps) per (?:simd|eu|cu|sm)",
    "scratch": r"scratch|stack (?:frame|usage)|local memory|private (?:memory|segment)",
    "vgprs": r"vgpr(?!s?[ _]spill)",
    "sgprs": r"sgpr(?!s?[ _]spill)",
    "agprs": r"agpr(?!s?[ _]spill)",
    "registers": r"register (?:usage|use|count|pressure)"
    r"|(?<!spills )\b(?:more|many|extra|additional|\d+) registers",
    "shared": r"(?:shared memory|lds|smem) (?:usage|use|size)|more (?:shared memory|lds)",
    "code_size": r"code[ -]size|code bloat|instruction count|(?:more|extra) instructions",
}
_UNCHANGED = re.compile(
    r"unchanged|identical|(?:is|are|stays?|remains?) the same|no (?:change|difference)|(?:n't|not) change"
)
_ASSERTION = re.compile(r"Assertion[^\n]{0,2000}fail|UNREACHABLE executed")
_ASSERTION_IN_TITLE = re.compile(r"\bassert(?:ions?|s)?\b|\bunreachable executed", re.IGNORECASE)


def reported_kind(facts: Facts, *, quotes_errors: bool) -> ProblemKind | None:
    compiler_died = facts.crash is not None and facts.reproducer.crash_command is not None
    # An interrupted compiler prints a dump too.
    if compiler_died and facts.symptom not in ("hang", "slow_compile"):
        return "crash"
    if facts.symptom:
        return _KINDS[facts.symptom]
    if facts.slowdown:
        return "slowdown"
    return "crash" if facts.crash else "error" if quotes_errors else None


def is_assertion(title: str, body: str) -> bool:
    return bool(_ASSERTION_IN_TITLE.search(title) or _ASSERTION.search(body))


def read_complaints(title: str, prose: str, resources: Sequence[Resource]) -> tuple[Complaint, ...]:
    """The title's figures, or else the text's, or else those that got worse in pasted output."""
    grew = {
        one.name: one.after > one.before
        for one in resources
        if one.before not in (None, one.after) and one.before is not None
    }
    sentences = [one for one in re.split(r"\.\s|\n\n|;|, but ", prose.lower()) if not _UNCHANGED.search(one)]
    worse: list[FigureName] = [name for name, up in grew.items() if up != (name == "occupancy")]
    titled = _figures_in(title.lower())
    figures = titled or _figures_in("\n".join(sentences)) or worse
    directions = {str(name): up for name, up in grew.items()}
    return tuple(
        Complaint(figure=one, grew=directions.get(one, one != "occupancy"), in_title=bool(titled))
        for one in figures
    )


def _figures_in(text: str) -> list[FigureName]:
    return [figure for figure, pattern in _FIGURE_WORDS.items() if re.search(pattern, text)]
