"""Where in a compilation a crash lies: which names mean one pass, and what runs before what."""

import re
from typing import get_args

from bot.llvm.pass_logs import PIPELINE_NAMES, squashed
from bot.model.facts import Crash, CrashStage

_STAGES: tuple[CrashStage, ...] = get_args(CrashStage)
# The first stage that runs a source file's code. The optimizer asks the back end about costs and types.
_STAGE_OF_FILE: dict[CrashStage, str] = {
    "parser": r"lib/(?:Lex|Parse|Parser|Sema|Semantics)/",
    "ir_generation": r"lib/Lower/|lib/CodeGen/(?:CG|CodeGen(?:Fun|Mod|Typ)|Target(?:s/|Built)|\w*ABI)",
    "optimizer": r"lib/Transforms/|TargetTransformInfo|TargetLowering|ISelLowering|Subtarget|ValueTypes",
    "backend": r"lib/(?:CodeGen|Target|MC)/",
}
# Every stage but the parser runs these.
_WORKS_ON_IR = re.compile(r"lib/IR/|include/llvm/(?:IR|Analysis|Transforms|CodeGen|Target|MC)/")
_STAGE_OF_FRAME: dict[CrashStage, str] = {
    "backend": r"llvm::(?:MachineFunctionPass|SelectionDAGISel)::",
    "optimizer": r"llvm::(?:PassManager<|detail::PassModel<)",
    "ir_generation": r"clang::CodeGen::|Fortran::lower::",
    "parser": r"clang::(?:Parser|Preprocessor|Sema)::|Fortran::(?:parser|semantics)::",
}
# Steps that the standard pipelines keep in this order, by a pass's name or by its source file.
_STEPS: dict[CrashStage, tuple[str, ...]] = {
    "optimizer": (
        r"ipsccp|globalopt|mem2reg|inline",
        r"reassociate|loop(?:idiom|deletion|interchange|flatten)|indvar|gvn|memcpyopt",
        r"loopvectoriz|vplan",
        r"slpvectoriz",
    ),
    "backend": (
        r"codegenprepare|loopstrengthreduc|loopreduce|preisel|atomicexpand",
        r"instructionselect|selectiondag|isel|irtranslator|legalizer|regbankselect",
        r"machine(?:cse|commonsub|sink|codesink|combiner|instcombiner)|peephole",
        r"phielimination|eliminatephi|twoaddress|coalesc",
        r"machine(?:instruction)?scheduler",
        r"regalloc|registerallocator|virtregmap|virtualregisterrewriter|spiller|splitkit",
        r"shrinkwrap|prolog|framelowering",
        r"postra|branch(?:fold|relax)|blockplacement|livedebugvalue",
        r"assemblyprinter|asmprinter|libmc",
    ),
}
_AFTER_SELECTION = 2
# Passes that were renamed, or whose title is not their class's name, by how their names end.
_RENAMED = {
    r"(?:dagdag)?(?:pattern)?instructionselection|isel": "isel",
    r"(?:simple)?registercoalesc(?:ing|er)": "registercoalescer",
    r"greedy(?:registerallocator)?|ragreedy": "greedy",
    r"assemblyprinter|asmprinter": "asmprinter",
    r"combineredundantinstructions": "instcombine",
    r"loopstrengthreduction": "loopreduce",
    r"loopvectorization": "loopvectorize",
    r"twoaddressinstruction": "twoaddress",
    r"machineinstructionscheduler": "machinescheduler",
    r"prologueepilogueinsertion(?:framefinalization)?|prologepilog(?:inserter)?": "prologepilog",
}


def same_pass(one: str | None, other: str | None) -> bool:
    """A dump names a pass by its class, its title or its name in a pipeline, depending on the release."""
    return bool(one and other and _canonical(one) == _canonical(other))


def _canonical(name: str) -> str:
    innermost = name.partition("<")[0].rstrip(")").rpartition("::")[2]
    bare = re.sub(r"^(?:[\w-]+\()+|(?:Legacy)? ?[Pp]ass$", "", innermost)
    name = squashed(PIPELINE_NAMES.get(bare, bare))
    for ending, canonical in _RENAMED.items():
        name = re.sub(rf"(?:{ending})$", canonical, name)
    return name


def stage_of(crash: Crash) -> CrashStage | None:
    """From the stack dump, or else from the frames, or else from the assertion's file."""
    frames = "\n".join(crash.frames)
    by_frame = (stage for stage, pattern in _STAGE_OF_FRAME.items() if re.search(pattern, frames))
    by_file = (stage for stage, pattern in _STAGE_OF_FILE.items() if re.search(pattern, crash.file or ""))
    return crash.stage or next(by_frame, None) or next(by_file, None)


def runs_before(one: Crash, other: Crash) -> bool:
    """False where the order is not known."""
    ours, theirs = stage_of(one), stage_of(other)
    if ours == "parser" and not theirs and _WORKS_ON_IR.search(other.file or ""):
        return not any("CodeGen" in frame for frame in one.frames)  # the parser calls IR generation
    if not (ours and theirs):
        return False
    if ours != theirs:
        return _STAGES.index(ours) < _STAGES.index(theirs)
    return _steps(one, ours)[-1] < _steps(other, ours)[0]


def _steps(crash: Crash, stage: CrashStage) -> range:
    """The steps of its stage in which the crash may lie."""
    name, steps = squashed(crash.pass_name or crash.file or ""), _STEPS.get(stage, ())
    for at, step in enumerate(steps):
        if re.search(step, name):
            return range(at, at + 1)
    is_on_machine_code = crash.pass_name and "llvm::MachineFunctionPass::runOnFunction" in crash.frames
    return range(_AFTER_SELECTION if is_on_machine_code and steps else 0, len(steps) + 1)
