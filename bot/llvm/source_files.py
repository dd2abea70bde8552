"""Which of LLVM's source files a pass or a stack points to."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from bot.llvm.pass_logs import PIPELINE_NAMES, squashed

_MOST_FRAMES = 4
_SOURCE = re.compile(
    r"(?:llvm|clang|flang|mlir|lld|offload|openmp)/(?!(?:.*/)?(?:test|unittests|docs)/).*\.(?:cpp|h|td)"
)
_PATH_IN_LOG = re.compile(r"/((?:llvm|clang|flang|mlir|lld)/lib/[\w/+-]+\.(?:cpp|h))\b")
# Frames that point to no file: they are in every stack, or their class spans many files.
_EVERYWHERE = re.compile(
    r"Pass(?:Manager|Model|Adaptor)|Verifier|^(?:Machine)?FunctionPass$|^(?:llvm|clang|mlir|std|sys|detail)$"
    r"|^(?:Sema|Parser|CodeGenFunction|CodeGenModule|Value|Type|User|Use|Instruction|MachineInstr|AP\w*Int)$"
    r"|/lib/Support/|/(?:Legacy)?PassManager\."
)
# For a pass or class whose files have other names: the start of those names.
_FILES = {
    r"instcombin": ("InstCombine", "InstructionCombining"),
    r"instsimplify": ("InstructionSimplify", "InstSimplifyPass"),
    r"^boupslp$": ("SLPVectorizer",),
    r"^loopvectori[sz]": ("LoopVectoriz", "VPlan"),
    r"^loopunroll(?:full)?$": ("LoopUnrollPass", "LoopUnrollRuntime", "LoopPeel"),
    r"^inline$": ("Inline",),
    r"^mem2reg$": ("Mem2Reg", "PromoteMemoryToRegister"),
    r"^(?:ip)?sccp$": ("SCCP",),
    r"^dse$": ("DeadStoreElimination",),
    r"^memcpyopt$": ("MemCpyOptimizer",),
    r"^looprotate$": ("LoopRotation",),
    r"^functionattrs$": ("FunctionAttrs",),
    r"^openmpopt": ("OpenMPOpt", "Attributor"),
    r"^loopinvariantcodemotion$": ("LICM",),
    r"^machineloopinvariantcodemotion$|^earlymachineloop": ("MachineLICM",),
    r"registercoalesc|^coalescerpair$": ("RegisterCoalescer",),
    r"^greedyregister|^ragreedy$": ("RegAllocGreedy", "SplitKit", "InlineSpiller"),
    r"machineinstructionscheduler$": ("MachineScheduler",),
    r"^prologueepilogue": ("PrologEpilogInserter",),
    r"^selectiondagisel$": ("SelectionDAGISel", "DAGCombiner", "Legalize"),
}
_SELECTOR = re.compile(r"(\w+) DAG->DAG")
_SELECTOR_PREFIXES = {"PowerPC": ("PPC",), "AMDGPU": ("AMDGPU", "SI")}


@dataclass(frozen=True)
class Lead:
    kind: Literal["pass", "frame", "path"]
    name: str

    def points_to(self, path: str) -> bool:
        if not _SOURCE.fullmatch(path):
            return False
        if self.kind == "path":
            return path == self.name
        stem, name = PurePosixPath(path).stem, self.subject
        if selector := _SELECTOR.match(name):
            targets = _SELECTOR_PREFIXES.get(selector[1], (selector[1],))
            return stem.startswith(("DAGCombiner", "Legalize", *(f"{one}ISel" for one in targets)))
        starts = (start for key, found in _FILES.items() if re.search(key, squashed(name)) for start in found)
        classes = (one for one, short in PIPELINE_NAMES.items() if short == name)
        return stem.startswith(tuple(starts)) or any(_is_same_name(one, stem) for one in (name, *classes))

    @property
    def subject(self) -> str:
        """A pass, or a frame's class."""
        return self.name.rpartition("::")[0].rpartition("::")[2] if self.kind == "frame" else self.name


def leads(pass_name: str | None, frames: Iterable[str], log: str) -> list[Lead]:
    """The most specific first. A crash's `log` has paths if the build has assertions or symbols."""
    paths = [
        Lead("path", path)
        for path in dict.fromkeys(_PATH_IN_LOG.findall(log))
        if not _EVERYWHERE.search(path)
    ]
    return [*([Lead("pass", pass_name)] if pass_name else []), *paths[:_MOST_FRAMES], *_frames(frames)]


def _frames(frames: Iterable[str]) -> Iterator[Lead]:
    methods = (Lead("frame", re.sub(r"<.*>", "", frame)) for frame in frames if "::" in frame)
    own = (lead for lead in methods if not _EVERYWHERE.search(lead.subject))
    yield from list(own)[:_MOST_FRAMES]


def _is_same_name(name: str, stem: str) -> bool:
    """`Loop Strength Reduction` lives in LoopStrengthReduce.cpp, and `GVNPass` in GVN.cpp."""
    ours, theirs = (re.sub(r"(?:Legacy)?(?:Pass|Impl)$", "", one) for one in (name, stem))
    return squashed(ours) == squashed(theirs) or (" " in ours and _beginnings(ours) == _beginnings(theirs))


def _beginnings(name: str) -> list[str]:
    return [word[:5].lower() for word in re.findall(r"[A-Z0-9]+(?![a-z])|[A-Z]?[a-z]+", name)]
