"""Kernels compared between real releases, with no GPU."""

from pathlib import Path

import pytest

from bot.runner.device.amdgpu import read_amdgpu
from bot.runner.device.images import linked_modules
from bot.runner.device.nvptx import read_nvptx
from tests.support.needs import need
from tests.support.reruns import fence, release, system_clang

CASES = Path(__file__).parent / "cases"
STENCIL = fence((CASES / "stencil.hip").read_text(), "cpp") + fence(
    "$ hipcc --offload-arch=gfx90a -O3 stencil.hip -o stencil\n$ ./stencil"
)
FILTER = fence((CASES / "filter.cu").read_text(), "cuda")
SCALE = fence("__global__ void scale(float *x) { x[threadIdx.x] *= 2; }", "hip")


def kernel(run, name):
    return next(one for one in run.kernels if one.name.startswith(name))


def test_an_ordinary_hip_kernel_changes_between_two_releases(reproduce):
    result = reproduce("[AMDGPU] More register spills on gfx90a", STENCIL, good="14", bad="15")
    before, after = (kernel(run, "stencil") for run in result.runs)
    assert (result.verdict, result.kind, result.identical_code) == ("reproduced", "codegen", False)
    assert after.scratch_bytes > before.scratch_bytes > 0
    assert f"{before.scratch_bytes} to {after.scratch_bytes} bytes" in result.reason
    assert (after.vgprs, after.occupancy) == (128, 4)
    assert min(after.code_bytes, after.spills, after.mix["vector"]) > 0
    assert kernel(result.runs[1], "norm").shared_bytes == 1024
    assert any("shim" in disclosure for disclosure in result.disclosures)


def test_a_change_in_the_other_direction_is_not_the_reported_one(reproduce):
    result = reproduce("[AMDGPU] More register spills on gfx90a", STENCIL, good="15", bad="14")
    assert (result.verdict, result.identical_code) == ("not_reproduced", False)


def test_a_slowdown_that_was_not_timed_is_inconclusive_with_the_comparison(reproduce):
    body = f"It is 30% slower, perhaps because of spills.\n{STENCIL}"
    result = reproduce("[HIP] Performance regression on gfx90a", body, good="14", bad="15")
    assert (result.verdict, result.kind, result.ratio) == ("inconclusive", "slowdown", None)
    assert "not timed" in result.reason
    assert "scratch_bytes" in {change.figure for change in result.changes}


def test_identical_device_code_is_said_to_be(reproduce):
    body = SCALE + fence("$ clang++ --offload-arch=gfx90a -O3 -c scale.hip")
    result = reproduce("[HIP] Lower occupancy on gfx90a", body, bad="19", good_flags="", bad_flags="-Wall")
    assert (result.verdict, result.reason) == ("not_reproduced", "the device code is identical")
    assert result.identical_code


def test_a_substituted_architecture_is_disclosed(reproduce):
    result = reproduce("[HIP] Lower occupancy on gfx942", SCALE, good="14", bad="19")
    assert "Not every toolchain knows gfx942, so the code was compiled for gfx90a." in result.disclosures


def test_an_ordinary_cuda_kernel_changes_between_two_releases(reproduce):
    result = reproduce("[CUDA] The filter kernel is 20% slower on sm_80", FILTER, good="14", bad="22")
    assert (result.verdict, result.identical_code) == ("inconclusive", False)
    assert "instructions" in {change.figure for change in result.changes}
    assert all(kernel(run, "filter").mix["shared"] for run in result.runs)


def test_ptxas_gives_registers_and_spills(reproduce):
    source = (CASES / "stencil.hip").read_text().split("constexpr")[1].split("__global__ void __launch")[0]
    body = fence("constexpr" + source.replace("void stencil", "void BOUNDS stencil"), "cuda")
    flags = {"good_flags": "-DBOUNDS=", "bad_flags": "'-DBOUNDS=__launch_bounds__(1024)'"}
    result = reproduce("[CUDA] Register spills on sm_80", body, bad="19", **flags)
    before, after = (kernel(run, "stencil") for run in result.runs)
    assert result.verdict == "reproduced"
    assert after.spill_bytes > before.spill_bytes == 0
    assert before.registers > 64 >= after.registers
    assert before.occupancy < 32 <= after.occupancy
    assert after.code_bytes > 0


def test_a_crash_in_device_code_is_found(reproduce):
    source = "#if __clang_major__ >= 19\n#pragma clang __debug crash\n#endif\n__global__ void k() {}"
    body = fence(f"#include <hip/hip_runtime.h>\n{source}", "hip")
    result = reproduce("[HIP] clang crashes for gfx90a", body, good="15", bad="19")
    assert (result.verdict, [run.outcome for run in result.runs]) == ("reproduced", ["ok", "crash"])


def test_an_openmp_region_is_a_kernel(reproduce):
    source = """
void sum(double *x, int n) {
#pragma omp target teams distribute parallel for map(x[:n])
  for (int i = 0; i < n; ++i) x[i] += EXTRA;
}"""
    title = "[OpenMP] More VGPRs on gfx90a"
    result = reproduce(
        title, fence(source, "c"), bad="19", good_flags="-DEXTRA=1", bad_flags="-DEXTRA=x[n-i]/x[i+9]/x[2*i]"
    )
    assert result.verdict == "reproduced"
    assert [[one.name for one in run.kernels] for run in result.runs] == [["sum:2"], ["sum:2"]]


def test_llvm_ir_is_compiled_by_llc(reproduce):
    module = "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n"
    module += "  %a = alloca i32, addrspace(5)\n  store i32 1, ptr addrspace(5) %a\n  ret void\n}"
    body = fence(module, "llvm") + fence("$ llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < k.ll")
    result = reproduce("[AMDGPU] Needless scratch usage", body, bad="19", good_flags="-O2", bad_flags="-O0")
    assert (result.verdict, result.runs[0].kernels[0].scratch_bytes) == ("reproduced", 0)


def test_the_shim_has_the_common_intrinsics_for_old_and_new_releases(reproduce):
    body = fence((CASES / "intrinsics.hip").read_text(), "cpp")
    result = reproduce("[HIP] 20% slower on gfx90a", body, good="14", bad="22")
    assert [[one.name for one in run.kernels] for run in result.runs] == [["maths", "bits", "halves"]] * 2


DOT = """double dot(double *a, double *b, int n) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : a[:n], b[:n])
  for (int i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}"""


def test_openmp_figures_are_those_of_the_real_link(reproduce):
    result = reproduce("[OpenMP] More spills on gfx90a", fence(DOT, "c"), good="15", bad="19")
    for run in result.runs:
        (dot,) = run.kernels
        assert (dot.spills, 16 <= dot.vgprs <= 64, dot.code_bytes < 30_000) == (0, True, True)


def test_without_a_device_runtime_registers_are_unknown_on_both_sides(reproduce):
    result = reproduce("[OpenMP] More VGPRs on gfx90a", fence(DOT, "c"), good="19", bad="22")
    assert result.verdict == "inconclusive"
    assert [(one.vgprs, one.instructions > 0) for run in result.runs for one in run.kernels] == [
        (None, True)
    ] * 2
    assert "not_linked" in {one.code for one in result.notes}


def test_fortran_offload_is_compared(reproduce):
    need((release(19) / "bin/flang-new").exists(), "needs `llvm-triage toolchains install 19 --with flang`")
    source = "subroutine s(x)\nreal x(9)\n!$omp target map(x)\nx(1) = VALUE\n!$omp end target\nend"
    flags = {"good_flags": "-cpp -DVALUE=1", "bad_flags": "-cpp '-DVALUE=x(2)/x(3)+x(4)/x(5)'"}
    result = reproduce("[flang][OpenMP] More VGPRs on gfx90a", fence(source, "fortran"), bad="19", **flags)
    assert (result.verdict, [len(run.kernels) for run in result.runs]) == ("reproduced", [1, 1])


def test_a_linked_image_gives_the_figures_that_the_compiler_prints(build):
    source = (CASES / "stencil.hip").read_text()
    side = build(19, {"k.hip": source}, vendor="amdgpu", target="gfx90a")
    side.run_step("clang -O3 --cuda-device-only -c k.hip -o k.o")
    (module,) = linked_modules(side, side.calls())
    printed = read_amdgpu(side.run_step("clang -O3 --cuda-device-only -S k.hip -o -").stdout)
    assert module.kernels == printed


def test_the_real_maths_library_is_used_and_no_shim_is_disclosed(reproduce):
    source = "__global__ void k(double *x) { __syncthreads(); x[threadIdx.x] = pow(sin(*x), x[1]); }"
    result = reproduce("[HIP] More VGPRs on gfx90a", fence(source, "hip"), good="19", bad="22")
    assert [run.kernels[0].vgprs > 30 for run in result.runs] == [True, True]
    assert [one.code for one in result.notes] == ["hip_header_added"]


def test_the_real_builds_error_is_not_hidden_by_the_shim(reproduce):
    source = "#include <thrust/complex.h>\n__global__ void k(float *x) { *x = undeclared; }"
    result = reproduce("[CUDA] Spills on sm_70", fence(source, "cuda"), good="15", bad="19")
    assert (result.verdict, "undeclared identifier" in result.reason) == ("cannot_run", True)


def test_without_an_sdk_the_shims_error_comes_with_the_installing_command(reproduce, configure, tmp_path):
    source = fence("#include <thrust/reduce.h>\n__global__ void k() {}", "cuda")
    settings = configure(cache=tmp_path / "empty", releases=[str(system_clang().parents[1])])
    result = reproduce(
        "[CUDA] Spills on sm_70", source, settings, bad="19", good_flags="-O1", bad_flags="-O2"
    )
    assert result.verdict == "cannot_run"
    assert "no usable CUDA SDK; llvm-triage toolchains install 19 installs it" in result.reason


def test_a_device_function_without_a_kernel_has_figures(reproduce):
    source = fence("__device__ float f(float *x) { return x[1] * x[2]; }", "hip")
    result = reproduce("[HIP] More VGPRs on gfx90a", source, bad="19", good_flags="-O2", bad_flags="-O0")
    assert (result.verdict, [one.name for one in result.runs[1].kernels]) == ("reproduced", ["f"])


def test_ptx_counts_include_called_functions_and_occupancy_includes_shared_memory():
    ptx = """.func (.param .b32 r) helper(.param .b32 p);
.visible .entry k(.param .u64 p)
.maxntid 128, 1, 1
{
\t{ // callseq 0
\tcall.uni (r),
\thelper,
\t(p);
\t} // callseq 0
\tret;
}
.func (.param .b32 r) helper(.param .b32 p)
{
\tfma.rn.f32 %f1, %f1, %f1, %f1;
\tret;
}
"""
    said = "Compiling entry function 'k' for 'sm_70'\nFunction properties for k\n"
    said += "Used 16 registers, 40000 bytes smem"
    (found,) = read_nvptx(ptx, said).values()
    assert (found.instructions, found.mix["arithmetic"], found.occupancy) == (4, 1, 8)


@pytest.mark.parametrize("number", [15, 22])
def test_a_call_into_another_file_gives_registers_and_no_assumed_scratch(build, number):
    module = "declare void @f()\ndefine amdgpu_kernel void @k() {\n  call void @f()\n  ret void\n}"
    assembly = (
        build(number, {"k.ll": module}).run_step("llc -mtriple=amdgcn--amdhsa -mcpu=gfx90a <k.ll").stdout
    )
    figures = read_amdgpu(assembly)["k"]
    assert 0 < figures.vgprs <= 256
    assert not figures.scratch_bytes
