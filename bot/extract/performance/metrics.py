"""What the words around a figure say it measures: its metric, its phase and its scope."""

import re
from typing import Literal, cast

from bot.extract.document import Document
from bot.extract.slowdown_phrases import SLOW_COMPILE, SLOWDOWN
from bot.llvm.tools import OTHER_COMPILERS, TOOLS
from bot.model.facts import Scope

Metric = Literal["time", "throughput", "performance", "other"]
Phase = Literal["run", "compile"]
Concern = Literal["slowdown", "speed", "failure", "unknown"]

METRIC = re.compile(
    r"""\b(?:
      (?P<time>        (?<!\d\ )(?:run-?|wall-?|exec_?)?tim(?:es?|ings?)|latenc(?:y|ies)|duration|elapsed
                     | cycles?(?:\ count)?|lower\ is\ better )
    | (?P<throughput>  throughput|bandwidth|[kmgtp]?flops|[a-z]{1,12}/s(?:ec)?|fps|frame\ ?rate
                     | hash\ ?rate|scores?|fom|ipc|higher\ is\ better|[qtr]ps|d?mips|coremarks?/mhz
                     | figure\ of\ merit|per\ sec(?:ond)?|(?:int|fp|spec)rate|[mg]l?ups|ns/day )
    | (?P<performance> perf(?:ormance|omance|s)?|speed|perform(?:s|ed|ing)?|efficiency )
    | (?P<other>       memory(?!\ (?:bandwidth|throughput|latency|bound))|mem|v?ram|rss|heap|sizes?|bloat
                     | footprint|bytes|[kmg]i?b(?!/)|instructions?|instrs?|insts?|registers?|regs|[vsa]gprs?
                     | spills?|spilling|occupancy|scratch|lds|stack|loads|stores|lines|coverage|accuracy
                     | precision|errors?|tests\ fail|failures?|outputs|power|disk|misses|faults|allocations
                     | utili[sz]ation|usage|count|larger\ code|binary|binaries|(?:hit|miss)\ rate
                     | number\ of(?!\ cycles)|statistic|counter )
    )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_TOOL = f"(?:{'|'.join(map(re.escape, (*TOOLS, *OTHER_COMPILERS)))}|lld|ld|make|ninja|rustc)"
_COMPILE = re.compile(
    rf"""\b(?: (?:compil(?:e|ation|er|ing)|build|link(?:ing)?|lto|jit|codegen|parse)[-_\ ]
               (?:times?|speed|step|phase|performance|slow|takes|took|went|goes)
             | (?:compil(?:e|ation|er|ing)|(?:the|our|my|whole|full|clean)\ build|link(?:ing|er)?
                 |codegen|llc|opt)\ (?:is|got|gets|became)\ (?:\w+\ )?slow
             | {_TOOL}\ spen[dt]
             | (?:to|slow(?:er)?|spent|spends)\ (?:compil|build|link) | when\ compiling\ (?!with|for)
             | (?:compiles?|compiled|builds|links)\ (?:it\ )?(?:in|for)\ ~?\d
             | ^\W*(?:compiling|building|linking) | compilation | tim(?:e|ing)[-\ ]report
             | time\ (?:\S{{0,80}}/)?{_TOOL}(?![a-z]) | (?:opt|llc)\ - )""",
    re.VERBOSE | re.IGNORECASE,
)
_RUN = re.compile(
    r"\b(?:run[- ]?time|execution|executes?|runs?\b|throughput|bandwidth|time \./)", re.IGNORECASE
)
_WHOLE = re.compile(
    r"""\b(?: overall|total(?!\ kernel)|whole|entire|end[-\ ]to[-\ ]end|e2e|application|app|wall|real
            | geo\.?\ ?mean|(?:the|full)\ (?:run|program|benchmark) )\b""",
    re.VERBOSE | re.IGNORECASE,
)
_PART = re.compile(
    r"kernel|__omp_offloading|\b(?:(?:sub)?routine|function|loop\d*|hot ?spot|micro-?benchmark|region)s?\b",
    re.IGNORECASE,
)
_SPEED = re.compile(
    r"""\b(?: slow|faster|perf\b|perfo(?:r?mance|rms\ )|speed|throughput|bandwidth|latency|degrad|overhead
            | benchmark|efficient|pessimi[sz]|suboptimal|quadratic|forever|expensive
            | unprofitable|poor(?:ly|\ code)
            | (?:compil\w{1,5}|build|link|run|execution)[-\ ]time
            | (?:takes?|took|taking)\ [^.\n]{0,30}(?:long|time|\d) )""",
    re.VERBOSE | re.IGNORECASE,
)
_SIZE = re.compile(r"size\b|bloat|larger|memory (?:us|consum|regr)|\b(?:ram|rss|oom)\b", re.IGNORECASE)
_FAILURE = re.compile(
    r"crash|assert|seg(?:mentation )?fault|sig(?:segv|abrt)|miscompil|wrong|incorrect|\bICE\b|error|fail"
    r"|\bhangs?\b|deadlock|freez",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"regress|degrad|overhead|worse|poor|pessimi|suboptimal|inefficien|unprofitable|expensive"
    r"|(?:too|very) long|\bmissed\b|\bbehind\b|\btrails\b|(?:not|n't) (?:be )?(?:vectori|unroll|inlin)"
)
_DENIED = re.compile(r"(?:\bno|\bnot|\bwithout|n't) (?:\w+ ){0,2}(?:slow|regress|degrad|overhead|worse)\w*")
_PLAINLY_SLOW = ("slower", "slowdown", "faster than", "performance regression")


def metric_of(word: re.Match[str]) -> Metric:
    return cast(Metric, word.lastgroup)


def metric_in(label: str) -> Metric | None:
    """The last metric word decides: "memory copy time" is a time."""
    words = list(METRIC.finditer(label.replace("_", " ")))
    return metric_of(words[-1]) if words else None


def phase_in(text: str) -> Phase | None:
    if _COMPILE.search(text):
        return "compile"
    return "run" if _RUN.search(text) else None


def scope_in(text: str) -> Scope | None:
    """The scope that the text names. Where it names both, the later one is nearer to the figure."""
    whole = max((word.end() for word in _WHOLE.finditer(text)), default=0)
    part = max((word.end() for word in _PART.finditer(text)), default=0)
    if whole == part:
        return None
    return "application" if whole > part else "kernel"


def speaks_of_speed(title: str) -> bool:
    return bool(_SPEED.search(title.replace("benchmark", "")))


def is_about_size(title: str) -> bool:
    return bool(_SIZE.search(title)) and not _SPEED.search(title)


def concern_of(document: Document) -> Concern:
    """A report may speak of "speed" and complain of no "slowdown". A crash's logs have timings too."""
    title = document.title.lower
    prose = _DENIED.sub("", "\n".join(block.lower for block in document.of_kind("prose")))
    is_about_speed = speaks_of_speed(title) or any(w in prose for w in _PLAINLY_SLOW)
    if _FAILURE.search(title) and not is_about_speed:
        return "failure"
    if not is_about_size(title) and any(one.search(prose) for one in (_COMPLAINT, SLOWDOWN, SLOW_COMPILE)):
        return "slowdown"
    return "speed" if "regress" in prose or _SPEED.search(prose) else "unknown"
