"""What LLVM's tools print about the passes that they run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

# For `grep -E`: the lines that `passes_run` and `machine_verifier_blames` read.
TRACE_LINES = r"^Running pass: | (Executing|Freeing) Pass '|^Clearing all analysis|^# (After|Before) "

_RUN = re.compile(r"^Running pass: (.+?) on | Executing Pass '(.+)' on \w[\w ]* '", re.MULTILINE)
_IN_STACK_DUMP = re.compile(r"""^\d+\.\tRunning pass (['"])(.+?)\1 on """, re.MULTILINE)
_BISECT = re.compile(r"^BISECT: running pass \(\d+\) (.+?) on ", re.MULTILINE)
_DUMP = re.compile(r"^(; |# )?\*\*\* IR Dump After (.+?) \*\*\*.*\n", re.MULTILINE)
_LEGACY_BANNER = re.compile(r"(.+) \(([\w-]+)\)")
_IR_LINE = re.compile(
    r"""$ | [\s;@%$!}^] | (?:source_filename|target|module|define|declare|attributes|uselistorder\w*)\b
      | (?:[-\w.$]+|".*"):(?:\s+;|$)""",
    re.VERBOSE,
)
# These only inspect the IR or run other passes, so a crash in one is another pass's fault.
_MESSENGER = re.compile(
    r"^verify$|Verif(?:y|ier)|^Print|Printer(?:Pass)?$(?<!Assembly Printer)|Bitcode ?Writer|Pass ?Manager"
    r"|Adaptor|(?:Require|Invalidate)\w*Analys|(?:Wrapper|Repeated)Pass"
    r"|^(?:function|cgscc|module|loop(?:-mssa)?|require|devirt|coro-cond)(?:\(|$)"
)
# Pass classes whose `-passes=` name cannot be derived from the class name.
PIPELINE_NAMES = {
    "AlwaysInliner": "always-inline",
    "ArgumentPromotion": "argpromotion",
    "CorrelatedValuePropagation": "correlated-propagation",
    "DeadArgumentElimination": "deadargelim",
    "IndVarSimplify": "indvars",
    "Inliner": "inline",
    "LoopFullUnroll": "loop-unroll-full",
    "LoopIdiomRecognize": "loop-idiom",
    "LoopLoadElimination": "loop-load-elim",
    "LoopStrengthReduce": "loop-reduce",
    "MergedLoadStoreMotion": "mldst-motion",
    "OpenMPOptCGSCC": "openmp-opt-cgscc",
    "PostOrderFunctionAttrs": "function-attrs",
    "Promote": "mem2reg",
    "StraightLineStrengthReduce": "slsr",
}


@dataclass(frozen=True)
class Pass:
    """The optimizer's pass manager logs a class's name. The legacy one, which llc uses, logs a title."""

    name: str
    is_legacy: bool = False
    option: str = ""  # a legacy pass's name for -stop-before, where the log gives it

    @property
    def is_messenger(self) -> bool:
        return bool(_MESSENGER.search(self.name))


def passes_run(trace: str) -> list[Pass]:
    """From -debug-pass-manager and -debug-pass=Executions."""
    return [Pass(new or legacy, is_legacy=not new) for new, legacy in _RUN.findall(trace)]


def passes_in_dump(said: str) -> list[Pass]:
    """The passes that a crash's stack dump names as running, the innermost last."""
    return [Pass(name, is_legacy=quote == "'") for quote, name in _IN_STACK_DUMP.findall(said)]


def bisected_pass(trace: str) -> Pass | None:
    """From one line of -opt-bisect-limit, after the line of -debug-pass=Executions if it has one."""
    found = _BISECT.search(trace)
    return next(iter(passes_run(trace)), Pass(found[1])) if found else None


def machine_verifier_blames(trace: str) -> Pass | None:
    """The pass in the verifier's banner. All of instruction selection has one banner."""
    banner = re.search(r"^# After (.+)", trace, re.MULTILINE)
    if not banner:
        return None
    ran = passes_run(trace)
    if ran and not ran[-1].is_messenger:  # it ran the verifier itself, under a banner of its own wording
        return ran[-1]
    selectors = (one for one in ran if "DAG" in one.name and one.name.endswith(banner[1]))
    return next(selectors, Pass(banner[1], is_legacy=True))


def ir_dumps(log: str) -> Iterator[tuple[Pass, str]]:
    """From -print-after-all, each pass with the IR that it left. Machine code is left out."""
    _, *parts = _DUMP.split(log)
    for mark, banner, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if mark != "# ":
            legacy = None if re.match(r"\S+ on ", banner) else _LEGACY_BANNER.fullmatch(banner)
            ran = Pass(legacy[1], True, legacy[2]) if legacy else Pass(banner.partition(" on ")[0])
            yield ran, "\n".join(takewhile(_IR_LINE.match, text.split("\n")))


def pipeline_name(class_name: str, known: Iterable[str]) -> str:
    """`slp-vectorizer` for `SLPVectorizerPass`. A class that is not among the `known` keeps its name."""
    bare = class_name.rpartition("::")[2].removesuffix("Pass")
    spelled = (name for name in known if squashed(name) == squashed(bare))
    return PIPELINE_NAMES.get(bare) or next(spelled, class_name)


def squashed(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())
