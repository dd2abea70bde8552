"""OpenMP's own figures, from real links and their remarks."""

from pathlib import Path

import pytest

from bot.render.environment import render
from bot.runner.device.images import linked_modules
from tests.support.needs import need
from tests.support.reruns import fence, plan_for, release

REGIONS = (Path(__file__).parent / "cases/regions.c").read_text()


def kernels(run):
    return {one.name.partition(":")[0]: one for one in run.kernels}


def places(lines):
    return [(one.text, one.line) for one in lines]


@pytest.mark.parametrize(
    ("number", "target", "language"),
    [("15", "gfx90a", "c"), ("19", "gfx90a", "cpp"), ("14", "sm_70", "cpp"), ("19", "sm_70", "c")],
)
def test_a_call_that_costs_spmd_mode_leads_the_reply(reproduce, number, target, language):
    title, body = f"[OpenMP] 40% slower on {target}", fence(REGIONS, language)
    result = reproduce(title, body, bad=number, good_flags="-DPLAIN", bad_flags="-DHOOK")
    good, bad = map(kernels, result.runs)
    assert [(one.mode, one.state_machine) for one in (bad["scale"], good["rows"], bad["rows"])] == [
        ("spmd", False),
        ("generic-spmd", False),
        ("generic", True),
    ]
    assert (places(good["rows"].spmd_blockers), places(bad["rows"].spmd_blockers)) == (
        [],
        [("hook(weights);", 14)],
    )
    assert ("weights", 12) in places(bad["rows"].moved_to_shared)
    assert (bad["rows"].globalized, bad["scale"].moved_to_shared) == ((), ())
    reply = render("reproduce/result.md", plan=plan_for(title, body), result=result)
    assert reply.startswith(
        "**Inconclusive:** `rows:10` fell back from generic-SPMD to generic mode, "
        "which LLVM's remarks put down to `hook(weights);` on line 14 of `repro."
    )
    assert "| `rows:10` | generic-SPMD → generic (worse) |" in reply
    assert "remark" not in result.runs[1].log


def test_a_report_of_a_worse_mode_is_reproduced_only_by_one(reproduce):
    title, body = "[OpenMP] The kernel falls back to generic mode on gfx90a", fence(REGIONS, "c")
    body += fence("$ clang -O3 -fopenmp --offload-arch=gfx90a regions.c")
    verdicts = [
        reproduce(title, body, bad="19", good_flags="-DPLAIN", bad_flags=flag).verdict
        for flag in ("-DHOOK", "-DESCAPE")
    ]
    assert verdicts == ["reproduced", "not_reproduced"]


@pytest.mark.parametrize("target", ["gfx90a", "sm_70"])
def test_a_variable_that_stays_globalized_is_named(reproduce, target):
    title = f"[OpenMP] 40% slower on {target}"
    result = reproduce(title, fence(REGIONS, "c"), bad="19", good_flags="-DPLAIN", bad_flags="-DESCAPE")
    good, bad = map(kernels, result.runs)
    assert (good["cells"].globalized, places(bad["cells"].globalized)) == ((), [("cell", 22)])
    assert bad["rows"].globalized is None
    reply = render("reproduce/result.md", plan=plan_for(title, REGIONS), result=result)
    assert "`cells:30` now leaves `cell` on line 22 of `repro.c` globalized" in reply


def test_the_image_is_trusted_over_the_remarks_of_the_compilation(reproduce, configure):
    source = REGIONS.replace("void (*hook)(double *);", "__attribute__((weak)) void hook(double *x) {}")
    settings = configure(releases=[str(release(16)), str(release(19))])
    flags = {"good_flags": "-DHOOK", "bad_flags": "-DHOOK"}
    result = reproduce(
        "[OpenMP] 40% slower on gfx90a",
        fence(source, "c"),
        settings,
        good="16",
        bad="19",
        explain=True,
        **flags,
    )
    rows = [kernels(run)["rows"] for run in result.runs]
    assert [(one.mode, one.spmd_blockers) for one in rows] == [("generic-spmd", ())] * 2


def test_without_the_optimizer_its_silence_is_not_taken_for_nothing_globalized(reproduce):
    title = "[OpenMP] 40% slower on sm_70"
    result = reproduce(title, fence(REGIONS, "c"), bad="15", good_flags="-O2", bad_flags="-O0")
    rows = kernels(result.runs[1])["rows"]
    assert (rows.mode, rows.globalized, rows.moved_to_shared) == ("generic", None, None)
    assert result.reason.startswith("rows:10 fell back from generic-SPMD to generic mode;")


def test_without_a_link_only_a_mode_that_cannot_change_is_known(reproduce):
    result = reproduce(
        "[OpenMP] 40% slower on gfx90a", fence(REGIONS, "c"), good="19", bad="22", bad_flags="-DHOOK"
    )
    bad = kernels(result.runs[1])
    assert (bad["scale"].mode, bad["rows"].mode, bad["scale"].flat_accesses) == ("spmd", None, None)


@pytest.mark.parametrize("explain", [False, True])
def test_with_nothing_to_explain_only_explain_pays_for_the_remarks(reproduce, explain):
    flags = {"good_flags": "-DA", "bad_flags": "-DB"}
    result = reproduce(
        "[OpenMP] 40% slower on gfx90a", fence(REGIONS, "c"), bad="19", explain=explain, **flags
    )
    found = [kernels(run)["rows"].moved_to_shared for run in result.runs]
    assert [one and places(one) for one in found] == [[("i", 11), ("weights", 12)] if explain else None] * 2


@pytest.mark.parametrize(("number", "target"), [(15, "gfx90a"), (19, "gfx90a"), (15, "sm_70")])
def test_the_image_alone_tells_whether_a_state_machine_remains(build, number, target):
    serial = "void serial(double *x) {\n#pragma omp target map(x[:9])\n"
    serial += "for (int i = 0; i < *x; ++i) x[i] *= x[1]; }"
    vendor, triple = ("amdgpu", "amdgcn-amd-amdhsa") if "gfx" in target else ("nvptx", "nvptx64-nvidia-cuda")
    side = build(number, {"a.c": REGIONS + serial}, vendor=vendor, target=target)
    side.reset(device="keep")
    offload = f"-fopenmp -fopenmp-targets={triple} -Xopenmp-target={triple} -march={target}"
    side.run_step(f"clang -O2 {offload} -mllvm -openmp-opt-disable-spmdization a.c")
    (module,) = linked_modules(side, side.calls())
    found = {one.name.partition(":")[0]: (one.mode, one.state_machine) for one in module.kernels.values()}
    assert (found["rows"], found["serial"]) == (("generic", True), ("generic", False))


FORTRAN = """subroutine s(x, n)
integer n, i
real x(n)
!$omp target map(x)
do i = 1, n
#ifdef LOCK
  !$omp critical
#endif
  x(i) = x(i) + 1
#ifdef LOCK
  !$omp end critical
#endif
end do
!$omp end target
end"""


def test_fortran_kernels_have_a_mode_and_remarks(reproduce):
    need((release(19) / "bin/flang-new").exists(), "needs `llvm-triage toolchains install 19 --with flang`")
    flags = {"good_flags": "-O2 -cpp", "bad_flags": "-O2 -cpp -DLOCK"}
    result = reproduce("[flang][OpenMP] 40% slower on gfx90a", fence(FORTRAN, "fortran"), bad="19", **flags)
    found = [(one.mode, one.state_machine, one.globalized) for run in result.runs for one in run.kernels]
    assert found == [("generic-spmd", False, None), ("generic", False, ())]
    assert result.reason.startswith("s_:4 fell back from generic-SPMD to generic mode")


def test_a_release_without_flang_is_said_to_lack_it_when_nothing_is_linked(reproduce):
    result = reproduce("[flang][OpenMP] 40% slower on gfx90a", fence(FORTRAN, "fortran"), good="14", bad="15")
    assert result.verdict == "cannot_run"
    assert "the toolchain has no flang" in result.reason
