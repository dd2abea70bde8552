"""Which names mean one pass."""

import pytest

from bot.llvm.pipeline import same_pass


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Simple Register Coalescing", "Register Coalescer"),
        ("SLPVectorizerPass", "slp-vectorizer"),
        ("LoopVectorizePass", "Loop Vectorization"),
        ("PromotePass", "mem2reg"),
        ("instcombine", "instcombine<max-iterations=1>"),
        ("InstCombinePass", "Combine redundant instructions"),
        ("loop(loop-deletion)", "LoopDeletionPass"),
        ("loop-mssa(licm", "LICMPass"),
        ("CodeGen Prepare", "codegenprepare"),
        ("Loop Strength Reduction", "LoopStrengthReducePass"),
        ("Greedy Register Allocator", "RAGreedyPass"),
        ("RISCV DAG->DAG Pattern Instruction Selection", "RISC-V DAG->DAG Pattern Instruction Selection"),
        ("AMDGPU DAG->DAG Pattern Instruction Selection", "amdgpu-isel"),
    ],
)
def test_a_pass_is_known_under_another_name(one, other):
    assert same_pass(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("AArch64 Assembly Printer", "AArch64 Instruction Selection"),
        ("AMDGPU Assembly Printer", "AMDGPU DAG->DAG Pattern Instruction Selection"),
        ("NVPTX Assembly Printer", "NVPTX Prolog Epilog Pass"),
        ("Machine Instruction Scheduler", "Machine code sinking"),
        ("Machine Instruction Scheduler", "PostRA Machine Instruction Scheduler"),
        ("loop-vectorize", "slp-vectorizer"),
        ("loop-unroll", "loop-unroll-and-jam"),
        ("sccp", "ipsccp"),
        ("loop-vectorize", "Greedy Register Allocator"),
    ],
)
def test_passes_that_share_a_word_are_not_one(one, other):
    assert not same_pass(one, other)
