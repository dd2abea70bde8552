"""Which pairs of reports are linked, and for what stated reason."""

import pytest

from bot.model.affected_builds import BuildAnswer
from bot.model.cause import Cause
from bot.model.clock import now
from bot.model.plan import Plan
from bot.model.report import Report
from bot.model.result import Result, Run
from bot.store.database import open_database
from bot.store.runs import StoredRun, rerun_of, save_run
from bot.triage.understand import Known, understand
from tests.support.embedding import history_with
from tests.support.histories import unrelated

SHA = "5d1dc9fa043f8ee239cbc16347025a4f0831e132"
CAST = ("include/llvm/Support/Casting.h:578", 'isa<To>(Val) && "cast<Ty>() argument of incompatible type!"')
EMPTY = ("lib/CodeGen/LiveRange.cpp:41", 'Seg.start < Seg.end && "Empty segment"')
SELECTION = ("amdgpu-isel", None, "llvm::SelectionDAGISel::SelectCodeCommon")
UNSELECTED = "Cannot select: intrinsic %llvm.amdgcn."
BUILD = """```
git clone https://github.com/QMCPACK/qmcpack && mkdir build_offload && cd build_offload
cmake -DCMAKE_CXX_COMPILER=mpicxx -DENABLE_OFFLOAD=ON -DQMC_MIXED_PRECISION=ON -DQMC_GPU_ARCHS=gfx90a ..
make -j32 qmcpack test_particle test_wavefunction_determinant
ctest -R deterministic-unit_test --output-on-failure --timeout 120
```"""
SOURCE = """```c
struct cell { unsigned flags : 3; long weight; };
long total(struct cell *cells, int count) {
  long sum = 0;
  for (int i = 0; i < count; i++) sum += cells[i].flags ? cells[i].weight : -1;
  return sum;
}
```"""


def crash(assertion, *frames):
    lines = (
        [f"clang: /src/llvm/{assertion[0]}: void f(): Assertion `{assertion[1]}' failed."]
        if assertion
        else []
    )
    lines += [
        "Stack dump:",
        *(f" #{n} 0x55d0c1a2b3c{n} {name}() (/bin/clang+0x1a)" for n, name in enumerate(frames)),
    ]
    return "```\n" + "\n".join(lines) + "\n```"


def module(instruction):
    return f"""```llvm
source_filename = "./reduced.ll"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
define void @f() #0 {{
  %v = {instruction}
}}
attributes #0 = {{ nofree norecurse nosync nounwind willreturn uwtable "target-features"="+avx2,+bmi,+fma" }}
```"""


def loop(directive):
    return f"```c\n#pragma omp {directive}\nfor (;;);\n```"


def cannot_select(node):
    stack = crash(None, "llvm::SelectionDAGISel::CannotYetSelect", "llvm::SelectionDAGISel::SelectCodeCommon")
    return stack.replace("Stack dump:", f"LLVM ERROR: Cannot select: t4: i64,ch = {node} t0\nStack dump:")


def ptxas(error):
    return f"```\nptxas /tmp/a.s, line 38; fatal   : {error}\nerror: failed with exit code 255\n```"


def explained(number, stage, name, first_bad=None, site=None, error=None):
    """With `first_bad`, the builds before it pass. With `site`, the bad side crashes there."""
    log = (f"LLVM ERROR: {error}\n" if error else "") + crash(None, site)
    builds = [
        BuildAnswer(toolchain="14", answer="absent"),
        BuildAnswer(toolchain=first_bad or "", answer="shows"),
    ]
    result = Result(
        verdict="reproduced",
        kind="crash" if site else "wrong_result",
        reason="",
        cause=Cause(stage=stage, pass_name=name),
        builds=builds if first_bad else (),
        runs=[Run(toolchain="22", outcome="crash", log=log)] if site else (),
    )
    times = {"created_at": now(), "finished_at": now()}
    return StoredRun(
        id=str(number), number=number, requester="a", status="done", plan=Plan(), result=result, **times
    )


@pytest.fixture
def match(tmp_path):
    def of(older, newer, found=()):
        """Each is a body, or a title and a body. `found` has the stage and pass of each one's rerun."""
        older = ("Nightly job is red", older) if isinstance(older, str) else older
        newer = ("Trouble after upgrading", newer) if isinstance(newer, str) else newer
        history = history_with(engine := open_database(f"sqlite:///{tmp_path}/triage.sqlite"))
        runs = [explained(number, *cause) for number, cause in zip((100, 200), found, strict=False)]
        with engine.begin() as connection:
            for run in runs:
                save_run(connection, run)
        history.add([*unrelated(), Report(number=100, title=older[0], body=older[1])])
        report = Report(number=200, title=newer[0], body=newer[1])
        reading = understand(report, Known(rerun=rerun_of(runs[1].result) if runs else None))
        [linked] = [one for one in history.similar(report, reading) if one.number == 100]
        return linked

    return of


LINKED = {
    "culprit": (f"I bisected this to {SHA}.", f"It is caused by commit {SHA[:10]}.", "same culprit: 5d1dc9f"),
    "fix": (f"This was fixed by {SHA}.", f"Fixed by commit {SHA[:10]}.", "same fix: 5d1dc9f"),
    "kernel": (
        "The GPU kernel `_Z12relax_jacobiPdi` hangs.",
        "Wrong sums from CUDA kernel `_Z12relax_jacobiPdi`.",
        "same kernel: relax_jacobi",
    ),
    "cast-in-one-function": (
        crash(CAST, "llvm::cast<llvm::Value>", "clang::Sema::AddAlignAttr"),
        crash(CAST, "clang::Sema::AddAlignAttr", "clang::Sema::ProcessAttributes"),
        f"same failure in Sema::AddAlignAttr: {CAST[1]}",
    ),
    "without-assertions": (
        crash(EMPTY, "llvm::LiveRange::append", "llvm::SplitEditor::finish"),
        crash(None, "llvm::LiveRange::append", "llvm::SplitEditor::finish"),
        "both crash in LiveRange::append",
    ),
    "without-a-stack": (crash(EMPTY, "llvm::LiveRange::append"), crash(EMPTY), f"same failure: {EMPTY[1]}"),
    "quoted-in-a-sentence": (crash(EMPTY), f"It crashes on `{EMPTY[1]}` here.", f"same failure: {EMPTY[1]}"),
    "line": (
        crash(EMPTY),
        "Clang crashes on the check at LiveRange.cpp#L41.",
        "both fail at LiveRange.cpp:41",
    ),
    "node": (
        cannot_select("stacksave"),
        cannot_select("stacksave"),
        "same failure: Cannot select: i64,ch = stacksave",
    ),
    "error": (
        ptxas("Parsing error near '.': syntax error"),
        ptxas("Parsing error near '.': syntax error"),
        "same error: Parsing error near '.': syntax error",
    ),
    "pull-in-a-subject": (
        f"```\n{SHA} is the first bad commit\ncommit {SHA}\nAuthor: A\nDate: today\n\n"
        "    Hoist calls (#173390)\n```",
        "Reverting #173390 fixes it.",
        "same culprit: #173390",
    ),
    "pull-beside-a-hash": (
        "Reverting #173390 fixes it.",
        f'Bisected to {SHA[:12]} ("[SimplifyCFG] Hoist calls (#173390)").',
        "same culprit: #173390",
    ),
    "compiler-explorer": (
        "Three moves: https://godbolt.org/z/Wm3k7Qz9b",
        "Twice as long as it was: https://cuda.godbolt.org/z/Wm3k7Qz9b.",
        "same Compiler Explorer link: godbolt.org/z/Wm3k7Qz9b",
    ),
    "reproducer": (
        f"Wrong result:\n{SOURCE}",
        f"This is miscompiled:\n{SOURCE}",
        "nearly the same reproducer",
    ),
}

NOT_LINKED = {
    "title-words": (
        ("[OpenMP] Taskloop with nogroup hangs", "A taskloop that has nogroup never ends."),
        ("Hang when nogroup is on a taskloop", "The taskloop never ends once I add nogroup."),
    ),
    "one-clause": (
        ("[OpenMP] Crash in the parser", loop("tile sizes(a)")),
        ("[OpenMP] Crash on undeclared sizes", loop("stripe sizes(a)")),
    ),
    "another-explorer-link": ("See https://godbolt.org/z/Wm3k7Qz9b", "See https://godbolt.org/z/wm3k7qz9b"),
    "explorer-link-left-in-a-template": (
        f"{SOURCE}\nChecked as in https://godbolt.org/z/Wm3k7Qz9b",
        f"{module('fadd float 1.0, 2.0')}\nChecked as in https://godbolt.org/z/Wm3k7Qz9b",
    ),
    "one-assertion-in-two-functions": (
        crash(EMPTY, "llvm::LiveRange::append"),
        crash(EMPTY, "llvm::SplitEditor::finish"),
    ),
    "pull-of-a-build": (f"I use {SHA[:12]} [X86] Tidy up (#173390)", "Reverting #173390 fixes it."),
    "two-assertions-in-one-function": (
        crash(EMPTY, "llvm::LiveRange::append", "llvm::SplitEditor::finish"),
        crash(CAST, "llvm::LiveRange::append", "llvm::SplitEditor::finish"),
    ),
    "one-assertion-and-two-culprits": (
        f"Bisected to {SHA}.\n{crash(EMPTY, 'llvm::LiveRange::append')}",
        f"Bisected to b92e40c5f71d.\n{crash(EMPTY, 'llvm::LiveRange::append')}",
    ),
    "one-assertion-in-two-passes": tuple(
        crash(EMPTY, "llvm::LiveRange::append").replace(
            "dump:", f"dump:\n1. Running pass '{name}' on function"
        )
        for name in ("Register Coalescer", "Machine Instruction Scheduler")
    ),
    "application": (
        ("qmcpack hangs in libomp", "QMCPACK hangs at a barrier."),
        ("qmcpack gets a GPU memory fault", "QMCPACK crashes on the device."),
    ),
    "benchmark-suite": (
        ("Polyhedron/nf is 20% slower", "A temporary array makes this Polyhedron benchmark slower."),
        ("Polyhedron/fatigue is 16% slower", "The SLP vectorizer makes this Polyhedron benchmark slower."),
    ),
    "build-commands": (
        ("Wrong energies", f"Wrong result:\n{BUILD}"),
        ("Wrong forces", f"Wrong result:\n{BUILD}"),
    ),
    "one-feature": (
        ("Immediately invoked lambda is rejected", "An immediately invoked lambda is rejected."),
        ("Immediately invoked lambda loses a default", "An immediately invoked lambda has none."),
    ),
    "construct-with-another-crash": (
        ("Crash on taskloop with nogroup", crash(EMPTY, "llvm::LiveRange::append")),
        ("Taskloop with nogroup crashes", crash(CAST, "clang::Sema::AddAlignAttr")),
    ),
    "filler": (
        ("Reduction badly needs a fix under llvmorg-19-init", "It needs a fix badly."),
        ("Mapper badly needs a fix under llvmorg-20-init", "It needs a fix badly."),
    ),
    "one-pass": (
        ("slp-vectorizer miscompiles a shuffle", "Wrong result."),
        ("slp-vectorizer miscompiles an abs", "Wrong result."),
    ),
    "construct-with-another-symptom": (
        ("Taskloop with nogroup is 2x slower", "It took 1 s with LLVM 17 and 2 s with LLVM 18."),
        ("Clang crashes on taskloop with nogroup", "It crashes with a segmentation fault."),
    ),
    "commit-in-passing": (f"See also {SHA} for the style.", f"For context, see {SHA}."),
    "throwaway-kernel": (
        "The CUDA kernel `_Z11test_kernelPd` hangs.",
        "CUDA kernel `_Z11test_kernelPd` is slow.",
    ),
    "cast-in-two-functions": (
        crash(CAST, "llvm::cast<llvm::Value>", "clang::Sema::AddAlignAttr"),
        crash(CAST, "llvm::cast<llvm::Value>", "llvm::VPWidenRecipe::execute"),
    ),
    "cast-without-a-stack": (crash(CAST, "clang::Sema::AddAlignAttr"), crash(CAST)),
    "verifier": (crash(None, "llvm::VerifierPass::run", "llvm::runPassPipeline"),) * 2,
    "verifiers-last-words": ("```\nLLVM ERROR: Broken module found, compilation aborted!\n```",) * 2,
    "signal-handler": (
        crash(None, "syscall", "lldb::Thread::stop"),
        crash(None, "syscall", "clang::Decl::next"),
    ),
    "exit-code": (
        ("clang frontend command failed with exit code 132", "It crashes on Qt."),
        ("clang frontend command failed with exit code 139", "It crashes on Boost."),
    ),
    "module-preamble": (
        f"Wrong result:\n{module('call nnan half @llvm.fabs.f16(half undef)')}",
        f"Miscompiled:\n{module('load volatile i128, ptr addrspace(3) null, align 16')}",
    ),
    "another-node": (
        cannot_select("stacksave"),
        cannot_select("atomic_swap"),
    ),
    "drivers-last-words": (ptxas("Unresolved extern function 'sinf'"), ptxas("Parsing error near '.'")),
}


@pytest.mark.parametrize(("older", "newer", "reason"), LINKED.values(), ids=LINKED)
def test_a_shared_cause_is_linked_and_is_the_only_reason(match, older, newer, reason):
    found = match(older, newer)
    assert (found.linked, found.reasons) == (True, (reason,))


@pytest.mark.parametrize(("older", "newer"), NOT_LINKED.values(), ids=NOT_LINKED)
def test_what_unrelated_reports_share_too_is_not_linked(match, older, newer):
    assert not match(older, newer).linked


def test_a_match_that_is_not_linked_says_what_it_was_found_by(match):
    assert match(*NOT_LINKED["application"]).reasons == ("same application: QMCPACK",)


@pytest.mark.parametrize(
    ("older", "newer", "linked", "reasons"),
    [
        (("optimizer", "licm"), ("optimizer", "licm"), True, ("reruns blame the same pass: licm",)),
        (("optimizer", "licm"), ("optimizer", "gvn"), False, ("same stage: optimizer",)),
        ((None, None), ("optimizer", "licm"), False, ("similar text only",)),
    ],
)
def test_a_reruns_pass_links_and_its_stage_only_resembles(match, older, newer, linked, reasons):
    body = "The program gives a wrong result when its inner loop stores through a restrict pointer."
    found = match(body, f"{body} It prints 3.", found=(older, newer))
    assert (found.linked, found.reasons) == (linked, reasons)


@pytest.mark.parametrize(
    ("older", "newer", "reason"),
    [
        (("licm", None, "llvm::sink"), ("licm", None, "llvm::sink"), "reruns crash in llvm::sink (licm)"),
        (("licm", "16", "llvm::sink"), ("licm", "19", "llvm::sink"), "reruns crash in llvm::sink (licm)"),
        (("licm", "19"), ("licm", "19"), "reruns first fail on 19 (licm)"),
        (("licm", None, "llvm::sink"), ("gvn", None, "llvm::sink"), None),
        (("licm", "19", "llvm::sink"), ("licm", "19", "llvm::hoist"), None),
        (("licm", "16"), ("licm", "19"), None),
        (("licm", "19"), ("gvn", "19"), None),
        ((None, "19"), (None, "19"), None),
        ((*SELECTION, f"{UNSELECTED}sdot4"), (*SELECTION, f"{UNSELECTED}udot2"), None),
        (("isel", "19", "select", f"{UNSELECTED}sdot4"), ("isel", "19", "select", "Out of registers"), None),
        (
            (*SELECTION, f"{UNSELECTED}sdot4"),
            (*SELECTION, f"{UNSELECTED}sdot4"),
            "reruns crash in SelectionDAGISel::SelectCodeCommon (amdgpu-isel)",
        ),
    ],
)
def test_what_reruns_measured_links_reports_that_share_no_word(match, older, newer, reason):
    found = match("Our sums are off.", "A shader dies.", found=(("optimizer", *older), ("optimizer", *newer)))
    assert (found.reasons if found.linked else None) == (reason and (reason,))


def test_a_shared_first_bad_build_does_not_link_different_crashes(match):
    found = [("optimizer", "instcombine", "19")] * 2
    assert not match(crash(EMPTY, "llvm::foldSelect"), crash(CAST, "llvm::foldShift"), found=found).linked


def test_reports_in_different_stages_are_not_linked_by_their_reproducer(match):
    assert not match(*LINKED["reproducer"][:2], found=(("frontend", None), ("backend", None))).linked
