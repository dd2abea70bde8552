"""Small tests for crashes, made by the real reducers."""

import subprocess
from dataclasses import replace

import pytest

from tests.support.crashes import ATOMIC_FLAG, LLC_FOR_PTX, VARIABLE_ALLOCA, ir_report, padded
from tests.support.needs import need_program
from tests.support.reruns import fence, release

FRONT_END_CRASH = """
int before(int x) { return x * 2; }
#if __clang_major__ > 19
#pragma clang __debug crash
#endif
int after(int x) { return before(x) + 1; }
"""


def status(number, test, folder):
    """Of the test's own RUN line."""
    (folder / test.name).write_text(test.text)
    line = test.text.partition("\n")[0].partition("RUN: ")[2].replace("%s", test.name).lstrip("%")
    env = {"PATH": f"{release(number)}/bin:/usr/bin:/bin", "TMPDIR": str(folder)}
    return subprocess.run(["bash", "-c", line], cwd=folder, env=env, capture_output=True).returncode


@pytest.mark.parametrize("only_clangs", ["", "-mllvm -limited-coverage-experimental"])
def test_a_crash_of_clangs_back_end_becomes_ir_for_llc(reproduce, tmp_path, only_clangs):
    source = "int g(int x) { return x + 1; }\nvoid f(long n) { *(volatile char *)__builtin_alloca(n) = 1; }"
    body = fence(source, "c") + fence(f"$ clang --target=nvptx64 -O1 {only_clangs} -S test.c")
    result = reproduce("clang crashes", body, bad="15", reduce=True)
    assert result.reduced.text.startswith("; RUN: llc -O1 "), result.reduction
    assert ("alloca" in result.reduced.text, "@g" in result.reduced.text) == (True, False)
    assert status(15, result.reduced, tmp_path) != 0


def test_a_crash_of_cudas_device_code_is_the_same_in_llc_though_it_has_no_stack(reproduce, configure):
    source = "__attribute__((global)) void k(long n) { *(volatile char *)__builtin_alloca(n) = 1; }"
    body = fence(source, "cuda") + fence("$ clang++ -O2 -nocudainc --offload-arch=sm_70 -c test.cu")
    settings = configure(limits={"reduce_seconds": 1})
    result = reproduce("[CUDA] clang crashes", body, settings, good="19", bad="15", reduce=True)
    assert result.reduced.text.startswith("; RUN: llc -O2 -mcpu=sm_70 "), result.reduction


def test_the_best_so_far_is_kept_when_the_budget_ends(reproduce, configure, tmp_path):
    ir = padded(ATOMIC_FLAG, functions=40)
    settings = configure(limits={"reduce_seconds": 0.5})
    body = ir_report(ir, "opt -S -passes=globalopt test.ll")
    result = reproduce("opt crashes", body, settings, good="22", bad="19", reduce=True)
    assert (result.verdict, result.reduction.code) == ("reproduced", "cut_short")
    assert (bool(status(19, result.reduced, tmp_path)), status(22, result.reduced, tmp_path)) == (True, 0)


def test_a_test_that_fails_the_fresh_check_is_not_shown(reproduce, monkeypatch):
    def drifting(self, specimen):
        return replace(specimen, text=b"define void @f() {\n  ret void\n}\n"), True

    monkeypatch.setattr("bot.runner.causes.reducer.Reducer.reduce", drifting)
    result = reproduce(
        "llc crashes", ir_report(VARIABLE_ALLOCA, LLC_FOR_PTX), good="19", bad="15", reduce=True
    )
    assert (result.verdict, result.reduced, result.reduction.code) == (
        "reproduced",
        None,
        "reduction_unconfirmed",
    )


@pytest.mark.parametrize("has_cvise", [True, False])
def test_a_front_ends_crash_needs_cvise(reproduce, configure, monkeypatch, tmp_path, has_cvise):
    if has_cvise:
        need_program("cvise")
    else:
        monkeypatch.setattr("bot.runner.causes.reducer.Reducer.has_cvise", lambda self: False)
    body = fence(FRONT_END_CRASH, "c") + fence("$ clang -c test.c")
    settings = configure(limits={"reduce_seconds": 15})
    result = reproduce("clang crashes", body, settings, good="19", bad="22", reduce=True)
    if not has_cvise:
        assert (result.reduced, result.reduction.code) == (None, "no_cvise")
        return
    assert result.reduced.text.startswith("// RUN: %clang -c %s"), result.reduction
    assert "after" not in result.reduced.text
    assert (bool(status(22, result.reduced, tmp_path)), status(19, result.reduced, tmp_path)) == (True, 0)
