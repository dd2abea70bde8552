"""What a report says is wrong, in terms that a rerun can check."""

import re
from collections.abc import Sequence
from itertools import filterfalse

from bot.llvm.alive2 import wrong_half
from bot.llvm.program_output import RUNTIME_FAILS
from bot.model.expectation import Complaint, FigureName, ProblemKind
from bot.model.facts import Crash, Facts, Resource, Symptom
from bot.model.report import Report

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
    "mode": r"(?:falls?|fell|falling) back to generic"
    r"(?![ -](?:spmd|address|load|store|pointer|memory|access))"
    r"|generic(?:[ -]mode)? (?:instead of|rather than) spmd"
    r"|(?:no longer|not|n't|fails? to) (?:\w+ ){0,3}spmd|spmd[ -]?i[sz]ation (?:fail|no longer|regress)",
    "flat": r"flat[ _](?:\w+ ){1,3}(?:instead of|rather than) (?:global|ds|lds)"
    r"|(?:more|extra) flat[ _](?:load|store|access|instruction)",
}
_UNCHANGED = re.compile(
    r"unchanged|identical|(?:is|are|stays?|remains?) the same|no (?:change|difference)|(?:n't|not) change"
)
# This is about how a kernel spills or uses scratch memory, and not that it does.
_HOW_IT_IS_DONE = re.compile(
    r"\b(?:scratch|spill(?:ing)?)[ -]"
    r"(?:store|load|instruction|offset|address|slot|code|lower|set-?up|init|wave)\w*"
)
_SUPPOSES = re.compile(r"\b(?:would|could|might|may)\b")
# The message, or what is left when it was not pasted. Release builds skip clang's verifier too.
_ASSERTION = re.compile(
    r"[Aa]ssertion(?: `|(?!s)[^\n]{0,2000}fail)|UNREACHABLE executed|__assert_(?:fail|rtn)"
    r"|llvm_unreachable_internal|(?:only|crash\w*|fails?) (?:with|when|in|on) (?:an? )?assert"
    r"|Broken (?:module|function) found|Bad machine code|(?:Address|Memory|UndefinedBehavior)Sanitizer"
)
_WANTS_AN_ERROR = re.compile(
    r"accepts?\b|accepted|missing (?:\w+ )?(?:diagnos|error|warning)"
    r"|should (?:be )?(?:reject|diagnos|warn|error)"
    r"|(?:not|n't|fails? to) (?:be )?(?:reject|diagnos|detect|warn)|\bno (?:error|diagnostic|warning)",
    re.IGNORECASE,
)
# A clang with a version is the good side of a regression.
_WRONGLY_ACCEPTED = re.compile(
    r"\b(?:but|while|whereas|yet|however),? (?:(?:it )?(?:is )?accepted by clang(?![-+ ]*\d)"
    r"|clang\+{0,2} (?:\w+ly )?accepts)|clang\S{0,20} (?:wrongly|incorrectly|erroneously|silently) accepts",
    re.IGNORECASE,
)
_BLAMES_THE_COMPILER = re.compile(
    r"\bICE\b|internal compiler|front-?end|back-?end|while (?:compil|pars)|when compiling"
    r"|(?:clang(?:\+\+)?|flang|compiler|compilation)(?:[- ]\S+)? (?:crash|segf)"
    r"|crash(?:es|ing)? (?:the |during )?(?:[cf]lang|compil)",
    re.IGNORECASE,
)
_ABORTED = re.compile(r"\bAborted\b|exit code 134|SIGABRT|Abort trap|\babort\b")
_STOPS_ON_PURPOSE = re.compile(r"LLVM ERROR|error in backend|fatal internal error|terminate called")
# Symptoms that reporters describe without naming them.
_DESCRIBED: dict[ProblemKind, re.Pattern[str]] = {
    "crash": re.compile(
        r"floating[- ]point exception|\bsigfpe\b|out of memory|bus error|illegal instruction"
    ),
    "error": re.compile(r"verification (?:of .{1,40} )?fail|fails? (?:to )?verif|failed to legalize"),
    "wrong_result": re.compile(
        r"(?:unpredictable|unexpected|random|undefined|indeterminate) (?:results?|outputs?|values?)"
        r"|expected (?:result|output|value)|(?:leads?|leading) to .{0,30}(?:poison|\bub\b)|unsound"
        # And in the title:
        r"|\A[^\n]*(?:incorrect|\bwrong|erroneous|should (?:not )?be (?:dropped|propagated)|poison)"
    ),
}
_NEVER_ENDS = re.compile(
    r"""(?:\bnever|\bnot|n't)\ (?:seem\ to\ )?(?:terminat|finish|halt|(?:complete|end|exit|return)s?\b)
      | \b(?:indefinite|infinite|endless|unbounded)(?:ly|\ (?:loop|compil|time|build)) | non-?terminat
      | \bhang(?:s|ing)?\b | \b(?:runs|loops|spins)\ forever
      | \b(?:had|have|has|must)\ (?:to\ )?(?:be\ )?kill""",
    re.IGNORECASE | re.VERBOSE,
)
_ASSERTION_IN_TITLE = re.compile(r"\bassert(?:ions?|s)?\b|\bunreachable executed", re.IGNORECASE)


def reported_kind(report: Report, facts: Facts, prose: str, errors: Sequence[str]) -> ProblemKind | None:
    compiler_died = facts.crash is not None and facts.reproducer.crash_command is not None
    # An interrupted compiler prints a dump too, but no message.
    has_message = facts.crash is not None and facts.crash.assertion
    if compiler_died and (has_message or facts.symptom not in ("hang", "slow_compile")):
        return "crash"
    # The error that such a report quotes is the one that it wants.
    wants_an_error = _WANTS_AN_ERROR.search(report.title) or _WRONGLY_ACCEPTED.search(prose)
    if wants_an_error and facts.symptom in (None, "build_failure"):
        return None
    if facts.symptom == "build_failure" and has_message and not errors:
        return "crash"
    if facts.symptom in (None, "build_failure") and RUNTIME_FAILS.search(report.body):
        return "crash"
    if facts.symptom == "slow_compile" and _NEVER_ENDS.search(f"{report.title}\n{prose}"):
        return "hang"
    if facts.symptom:
        return _KINDS[facts.symptom]
    if facts.slowdown:
        return "slowdown"
    if facts.crash:
        return "crash"
    if wrong_half(report.body):
        return "wrong_result"
    if errors:
        return "error"
    lower = f"{report.title}\n{prose}".lower()
    if re.search(r"miss(?:ed|ing)[- ]?(?:opt|fold)|fail\w* to (?:fold|optimi)", lower):
        return None
    return next((kind for kind, words in _DESCRIBED.items() if words.search(lower)), None)


def crash_of(title: str, facts: Facts) -> Crash | None:
    """Running out of memory is a crash only where the report says so, since the machine may be small."""
    if "out of memory" not in title.lower():
        return facts.crash
    return (facts.crash or Crash()).model_copy(update={"assertion": "out of memory"})


def blames_the_compiler(report: Report, facts: Facts) -> bool:
    """Whether the report makes clear that the compiler crashes, and not the compiled program."""
    return bool(facts.crash or _BLAMES_THE_COMPILER.search(f"{report.title}\n{report.body}"))


def is_assertion(title: str, body: str) -> bool:
    aborts_silently = _ABORTED.search(body) and not _STOPS_ON_PURPOSE.search(body)
    return bool(_ASSERTION_IN_TITLE.search(title) or _ASSERTION.search(body) or aborts_silently)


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
    plain = "\n".join([title.lower(), *filterfalse(_SUPPOSES.search, sentences)])
    stated = [*worse, *_figures_in(_HOW_IT_IS_DONE.sub("", plain))]
    directions = {str(name): up for name, up in grew.items()}
    return tuple(
        Complaint(
            figure=one,
            grew=directions.get(one, one != "occupancy"),
            in_title=bool(titled),
            is_supposed=one not in stated,
        )
        for one in figures
    )


def _figures_in(text: str) -> list[FigureName]:
    return [figure for figure, pattern in _FIGURE_WORDS.items() if re.search(pattern, text)]
