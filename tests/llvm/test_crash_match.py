"""Whether two crashes are one."""

import pytest

from bot.llvm.crash_match import crash_sites, fixed_parts, match
from bot.llvm.crashes import read_crash
from bot.model.facts import Crash


def fatal(message):
    return read_crash(f"LLVM ERROR: {message}")


def assertion(condition, file="lib/IR/Value.cpp", rest=""):
    return read_crash(f"clang: /src/llvm/{file}:41: void f(): Assertion `{condition}' failed.\n{rest}")


def in_pass(name, before=""):
    quoted = f"'{name}'" if " " in name else f'"{name}"'
    return read_crash(f"{before}\nStack dump:\n1.\tRunning pass {quoted} on function")


def broken(complaint):
    return in_pass("verify", f"{complaint}\n  %a = add i32 %b, 1\nLLVM ERROR: Broken module found, aborted!")


SAME = [
    ("Cannot select: t7: f32 = frint t2", "Cannot select: 0x55d0c8: v2f64 = frint 0x55d0a0"),
    ("Cannot select: intrinsic %llvm.amdgcn.fract.f32", "Cannot select: intrinsic %llvm.amdgcn.fract"),
    (
        "unable to legalize instruction: %9:_(s16) = G_FPTRUNC %8:_(s32) (in function: f)",
        "unable to legalize instruction: %2:_(<2 x s16>) = G_FPTRUNC %1:_(<2 x s64>) (in function: main)",
    ),
    ("Error while trying to spill X13 from class GPR", "Error while trying to spill X9 from class GPR"),
    ("Found 2 operands of type v4i32 at 0x7f10", "Found 31 operands of type f16 at 0x55aa"),
    ("Cannot read /home/me/a.bc again", "Cannot read /job/work/b.bc again"),
    ("Cannot scavenge register without", "Cannot scavenge register without an emergency spill slot!"),
]
DIFFERENT = [
    ("Cannot select: t7: f32 = frint t2", "Cannot select: t7: f32 = fmaximum t2, t4"),
    ("Cannot select: i64 = bitcast", "Cannot select: v4f32 = fadd"),
    ("Cannot select: i32,ch = AtomicLoad", "Cannot select: i32,ch = AtomicLoadUIncWrap"),
    ("Cannot select: i32 = X86ISD::CMP", "Cannot select: i32 = X86ISD::SUB"),
    ("Cannot select: intrinsic %llvm.nvvm.tid.x", "Cannot select: intrinsic %llvm.nvvm.ctaid.x"),
    ("Cannot select: intrinsic %llvm.amdgcn.fract", "Cannot select: f32 = frint"),
    ("cannot select: %1:_(s32) = G_FREM %0, %0", "cannot select: %1:_(s32) = G_FADD %0, %0"),
    (
        "Do not know how to soften the result of this operator!",
        "Do not know how to scalarize the result of this operator!",
    ),
    ("Bad machine code: No live segment at use", "Bad machine code: No live segment at def"),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_numbers_types_registers_addresses_and_paths_do_not_count(one, other):
    assert match(fatal(one), fatal(other)) == match(fatal(other), fatal(one)) == "same"
    assert all(part in other for part in fixed_parts(fatal(one).assertion))


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_another_node_intrinsic_or_word_is_another_crash(one, other):
    assert match(fatal(one), fatal(other)) == match(fatal(other), fatal(one)) == "different"
    assert fixed_parts(fatal(one).assertion) != fixed_parts(fatal(other).assertion)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        (
            'isa<X>(Val) && "cast of incompatible type!"',
            'isa<To>(Val) && "cast of incompatible type!"',
            "same",
        ),
        (
            'isImm() && "Wrong MachineOperand accessor"',
            'isReg() && "Wrong MachineOperand accessor"',
            "different",
        ),
        ('N && "Invalid operand number!"', 'N && "Invalid result number!"', "different"),
        ("idx < size()", "idx < capacity()", "different"),
    ],
)
def test_assertions_are_compared_by_condition_and_explanation(one, other, expected):
    assert match(assertion(one), assertion(other)) == expected


def test_an_assertion_in_a_header_is_another_crash_in_another_pass():
    gvn, licm = (
        assertion("isa<To>(Val)", "include/llvm/Support/Casting.h", f'1.\tRunning pass "{name}" on function')
        for name in ("gvn", "licm")
    )
    assert (match(gvn, gvn), match(gvn, licm)) == ("same", "different")


def test_frames_that_every_pass_has_do_not_join_two_passes():
    frames = ("llvm::FPPassManager::runOnFunction", "llvm::legacy::PassManagerImpl::run")
    names = ("Machine Instruction Scheduler", "Machine code sinking")
    assert match(*(Crash(pass_name=name, frames=frames) for name in names)) == "different"


@pytest.mark.parametrize(
    ("form", "expected"), [("llvm::detail::PassModel<{}>::run", "unknown"), ("llvm::{}::visit", "different")]
)
def test_frames_that_only_run_passes_tell_no_two_crashes_apart(form, expected):
    reported = Crash(frames=tuple(map(form.format, "ABCDE")))
    assert match(reported, Crash(frames=tuple(f"llvm::{name}::fold" for name in "VWXYZ"))) == expected


def test_a_report_without_a_signature_neither_fits_nor_contradicts():
    assert match(Crash(), in_pass("gvn")) == "unknown"


def test_verifiers_are_compared_by_their_complaint():
    dominance, phi = (
        broken("Instruction does not dominate all uses!"),
        broken("PHI nodes not grouped at top!"),
    )
    for compiled_out in (False, True):
        assert match(dominance, dominance, compiled_out=compiled_out) == "same"
        assert match(dominance, phi, compiled_out=compiled_out) == "different"


IN_THE_PARSER = read_crash("Stack dump:\n1.\ta.c:2:2: current parser token 'int'")
ON_MACHINE_CODE = " #5 0x7f10 llvm::MachineFunctionPass::runOnFunction(llvm::Function&)"
ALLOCATOR = assertion("Reg.isVirtual()", "lib/CodeGen/RegAllocGreedy.cpp")
VECTORIZER = assertion("VF.isVector()", rest='1.\tRunning pass "loop-vectorize<no-interleave>" on function')


@pytest.mark.parametrize(
    ("wanted", "seen", "expected"),
    [
        (ALLOCATOR, IN_THE_PARSER, "different"),
        (ALLOCATOR, in_pass("instcombine"), "different"),
        (ALLOCATOR, in_pass("X86 DAG->DAG Instruction Selection"), "different"),
        (ALLOCATOR, broken("Instruction does not dominate all uses!"), "different"),
        (ALLOCATOR, in_pass("Greedy Register Allocator"), "unknown"),
        (ALLOCATOR, in_pass("X86 Assembly Printer"), "unknown"),
        (VECTORIZER, in_pass("LoopVectorizePass"), "same"),
        (in_pass("CodeGen Prepare"), in_pass("Live Variable Analysis", ON_MACHINE_CODE), "unknown"),
        (in_pass("Live Variable Analysis", ON_MACHINE_CODE), in_pass("CodeGen Prepare"), "different"),
        (VECTORIZER, in_pass("gvn"), "different"),
        (VECTORIZER, in_pass("slp-vectorizer"), "unknown"),
        (VECTORIZER, broken("Instruction does not dominate all uses!"), "unknown"),
        (VECTORIZER, fatal("Cannot select: f32 = frint"), "different"),
        (assertion("E", "lib/Sema/SemaExpr.cpp"), IN_THE_PARSER, "unknown"),
        (assertion("E", "lib/CodeGen/CGExpr.cpp"), IN_THE_PARSER, "different"),
        (assertion("V", "include/llvm/IR/Instructions.h"), IN_THE_PARSER, "different"),
        (assertion("Ty"), IN_THE_PARSER, "different"),
        (assertion("Ty"), Crash(stage="parser", frames=("clang::CodeGen::CodeGenTypes::Get",)), "unknown"),
        (assertion("N", "include/llvm/ADT/SmallVector.h"), IN_THE_PARSER, "unknown"),
        (assertion("Ty"), broken("Instruction does not dominate all uses!"), "different"),
    ],
)
def test_without_assertions_a_build_dies_in_the_same_place_or_later(wanted, seen, expected):
    assert match(wanted, seen, compiled_out=True) == expected


@pytest.mark.parametrize("compiled_out", [False, True])
def test_the_parsers_frames_do_not_join_two_crashes_in_sema(compiled_out):
    def crash(names):
        outer = ("clang::Parser::ParseTopLevelDecl", "clang::ParseAST", "cc1_main")
        return Crash(frames=(*(f"clang::Sema::{name}" for name in names), *outer))

    assert match(crash("ABCDE"), crash("VWXYZ"), compiled_out=compiled_out) == "different"
    assert match(crash("ABCDE"), crash("VWXYE"), compiled_out=compiled_out) == "unknown"
    assert match(crash("ABCDE"), crash("BWXYZ"), compiled_out=compiled_out) == "same"


def test_invalid_ir_from_the_front_end_may_kill_a_later_pass():
    generating = read_crash("Stack dump:\n1.\tPer-file LLVM IR generation")
    assert match(generating, in_pass("instcombine")) == "unknown"
    assert match(generating, in_pass("X86 Instruction Selection", "LLVM ERROR: Cannot select")) == "different"
    assert match(IN_THE_PARSER, in_pass("instcombine")) == "different"


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ('B.isBuilt() && "loops were not built"', 'B.isBuilt() && "omp loops were not built"', True),
        ('A.type() == VT && "Binary types must match"', 'A.type() == VT && "FP types must match"', False),
        (
            "self->th.own_team == team->t.teams[self->th.state]",
            "boss->th.own_team == team->t.teams[boss->th.state]",
            True,
        ),
        (
            "self->th.own_team == team->t.teams[self->th.state]",
            "self->th.own_team == team->t.teams[self->th.depth]",
            False,
        ),
        ("Op.getReg() == Src.getReg()", "Op.getReg() == Dst.getReg()", False),
    ],
)
def test_an_assertion_that_a_release_reworded(one, other, is_same):
    assert (match(Crash(assertion=one), Crash(assertion=other)) == "same") == is_same


def test_a_visitor_is_no_crash_site():
    assert crash_sites(["clang::StmtVisitor::Visit", "clang::Sema::Check"]) == ["Sema::Check"]
