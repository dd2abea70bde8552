"""Which pairs of reports are linked, and for what stated reason."""

import pytest

from bot.model.cause import Cause
from bot.model.clock import now
from bot.model.plan import Plan
from bot.model.report import Report
from bot.model.result import Result
from bot.store.database import open_database
from bot.store.runs import StoredRun, rerun_of, save_run
from bot.triage.understand import Known, understand
from tests.support.embedding import history_with
from tests.support.histories import unrelated

SHA = "5d1dc9fa043f8ee239cbc16347025a4f0831e132"
CAST = ("include/llvm/Support/Casting.h:578", 'isa<To>(Val) && "cast<Ty>() argument of incompatible type!"')
EMPTY = ("lib/CodeGen/LiveRange.cpp:41", 'Seg.start < Seg.end && "Empty segment"')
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
    return f"```c\nvoid f() {{\n#pragma omp {directive}\n  for (int i = 0; i < 10; i++) ;\n}}\n```"


def cannot_select(node):
    stack = crash(None, "llvm::SelectionDAGISel::CannotYetSelect", "llvm::SelectionDAGISel::SelectCodeCommon")
    return stack.replace("Stack dump:", f"LLVM ERROR: Cannot select: t4: i64,ch = {node} t0\nStack dump:")


def ptxas(error):
    return f"```\nptxas /tmp/a.s, line 38; fatal   : {error}\nerror: failed with exit code 255\n```"


def explained(number, stage, name):
    result = Result(
        verdict="reproduced", kind="wrong_result", reason="", cause=Cause(stage=stage, pass_name=name)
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
    "construct": (
        ("[OpenMP] Taskloop with nogroup hangs", "A taskloop that has nogroup never ends."),
        ("Hang when nogroup is on a taskloop", "The taskloop never ends once I add nogroup."),
        "both are about: nogroup, taskloop",
    ),
    "reproducer": (
        f"Wrong result:\n{SOURCE}",
        f"This is miscompiled:\n{SOURCE}",
        "nearly the same reproducer",
    ),
}

NOT_LINKED = {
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


@pytest.mark.parametrize(("directive", "is_shared"), [("stripe sizes(a)", True), ("simd safelen(a)", False)])
def test_a_clause_that_a_title_names_is_a_cause_if_both_programs_have_it(match, directive, is_shared):
    older = ("[OpenMP] Crash in the parser", loop("tile sizes(a)"))
    found = match(older, ("[OpenMP] Crash on undeclared sizes or safelen", loop(directive)))
    assert any(reason.startswith("same symptom with OpenMP's") for reason in found.reasons) == is_shared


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


def test_reports_in_different_stages_are_not_linked_by_their_reproducer(match):
    assert not match(*LINKED["reproducer"][:2], found=(("frontend", None), ("backend", None))).linked
