"""What the scripts inside the sandbox do to a reporter's commands."""

import os

import pytest

from bot.runner.first_error import first_error
from bot.runner.sandbox.process import Finished
from tests.support.reruns import fence

KERNEL = "define amdgpu_kernel void @k() { ret void }"


def test_hipcc_builds_for_the_reported_gpu_when_the_command_names_none(build):
    side = build(19, {"k.cpp": "__global__ void k() {}"}, vendor="amdgpu", target="gfx1030")
    finished = side.run_step("hipcc -S --cuda-device-only k.cpp -o - -I/opt/rocm-6.1.0/include")
    assert "amdgcn-amd-amdhsa--gfx1030" in finished.stdout
    assert "-I/sdk/rocm/include" in side.calls()[0].arguments


@pytest.mark.parametrize(
    ("module", "command"),
    [
        (KERNEL, "llc -mtriple=amdgpu9.0a-amd-amdhsa k.ll -o -"),
        (f'target triple = "amdgpu9.0a-amd-amdhsa"\n{KERNEL}', "llc k.ll -o -"),
        (KERNEL, "clang -target amdgpu9.0a-amd-amdhsa -nogpulib -S k.ll -o -"),
    ],
)
def test_a_triple_that_holds_the_processor_is_spelled_as_the_release_knows_it(build, module, command):
    assert "amdgcn-amd-amdhsa--gfx90a" in build(22, {"k.ll": module}).run_step(command).stdout


@pytest.mark.parametrize(
    ("number", "command", "processor"),
    [
        (19, "llc -mtriple=amdgpu12-amd-amdhsa k.ll -o -", "gfx12-generic"),
        (19, "llc -mtriple amdgpu10-amd-amdhsa k.ll -o -", "gfx10-1-generic"),
        (22, "llc -mtriple=amdgpu9.4-amd-amdhsa k.ll -o -", "gfx9-4-generic"),
        (22, "llc -mtriple=amdgpu9.4-amd-amdhsa -mcpu=gfx950 k.ll -o -", "gfx950"),
        (15, "llc -mtriple=amdgpu8-amd-amdhsa k.ll -o -", "gfx801"),
        (19, "llc <named.ll", "gfx10-3-generic"),
        (19, "cat named.ll | llc", "gfx10-3-generic"),
        (19, "opt -S -o out.ll named.ll; grep -o 'amdgcn-.*sa' out.ll; grep -o 'gfx.*ic' out.ll", None),
        (19, "clang -nogpulib -S named.ll -o -", "gfx10-3-generic"),
        (19, "clang -cc1 -S named.ll -o -", "gfx10-3-generic"),
        (19, "clang --target=amdgpu11-amd-amdhsa -nogpulib -S k.c -o -", "gfx11-generic"),
        (15, "clang -cc1 -triple amdgpu9.06-amd-amdhsa -S k.c -o -", "gfx906"),
        (19, "clang -cc1 -triple=amdgpu9-amd-amdhsa -S k.c -o -", "gfx9-generic"),
        (19, "llvm-mc -triple=amdgpu9.0a-amd-amdhsa k.s", "gfx90a"),
        (19, "clang -xhip --offload-arch=amdgpu9.08 --cuda-device-only -nogpu{inc,lib} -S k.c -o-", "gfx908"),
    ],
)  # fmt: skip
def test_every_place_and_family_of_such_a_triple_is_respelled(build, number, command, processor):
    named = f'target triple = "amdgpu10.3-amd-amdhsa"\n{KERNEL}'
    assembly = '.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"\n'
    side = build(number, {"k.ll": KERNEL, "named.ll": named, "k.c": "void k(void) {}", "k.s": assembly})
    finished = side.run_step(command)
    assert finished.ok, finished.stderr
    assert (f"amdgcn-amd-amdhsa--{processor}" if processor else "hsa\ngfx10-3-generic") in finished.stdout
    assert [one.code for one in side.disclosures()] == ["triple_respelled"]


def test_an_offload_target_with_such_a_triple_is_respelled(build):
    command = "clang -### -fopenmp -fopenmp-targets=amdgpu9.0a-amd-amdhsa -nogpulib -c k.c"
    assert '"-target-cpu" "gfx90a"' in build(19, {"k.c": ""}).run_step(command).stderr


def test_a_file_that_is_named_like_a_triple_is_left_alone(build):
    side = build(19, {"amdgpu9": KERNEL})
    assert side.run_step("llc -mtriple=amdgcn amdgpu9 -o -").ok
    assert not side.disclosures()


@pytest.mark.parametrize(
    ("triple", "verdict"), [("amdgpu12", "not_reproduced"), ("amdgpu12.5", "inconclusive")]
)
def test_a_release_that_lacks_the_family_clears_nothing(reproduce, triple, verdict):
    body = fence("define void @f() {\n  ret void\n}", "llvm") + fence(f"$ llc -mtriple={triple}-- k.ll")
    result = reproduce("llc crashes", body, good="15", bad="19")
    assert result.verdict == verdict
    assert "triple_respelled" in [one.code for one in result.notes]


@pytest.mark.parametrize(
    ("number", "command", "codes"),
    [
        (19, "clang -### --offload-arch=gfx906 -c plain.hip", []),
        (19, "clang -### --offload-arch=gfx906 -c k.hip", ["hip_header_added"]),
        (19, "hipcc -### --offload-arch=gfx906 -c plain.hip", ["hipcc_imitated"]),
        (19, "clang -### -c plain.hip", ["gpu_named"]),
        (19, "clang -### --offload-arch=native -c plain.hip", ["gpu_named"]),
        (19, "clang -### --offload-arch=gfx906 --rocm-path=/opt/rocm-6.1 -c plain.hip", ["sdk_replaced"]),
        (14, "clang -### -fopenmp --offload-arch=gfx906 -c k.c", ["offload_arch_respelled"]),
    ],
)
def test_each_change_to_a_command_is_disclosed(build, number, command, codes):
    files = {"k.hip": "__global__ void k(int *p) { p[threadIdx.x] = 0; }", "plain.hip": "", "k.c": ""}
    side = build(number, files, vendor="amdgpu", target="gfx906")
    side.run_step(command)
    side.reset()
    assert [one.code for one in side.disclosures()] == codes
    assert all(one.worded() for one in side.disclosures())


def test_make_runs_no_more_jobs_than_there_are_processors(build):
    side = build(19, {"Makefile": "all:\n\t@echo $(MAKEFLAGS)\n"})
    assert f"-j{len(os.sched_getaffinity(0))} " in side.run_step("make -j4096").stdout


def test_rocprofv3_is_asked_for_csv(build):
    side = build(19, {"rocprofv3": '#!/bin/sh\necho "$@"\n'})
    finished = side.run_step("chmod +x rocprofv3; PATH=$PATH:$PWD; rocprofv3 --stats -- ./app")
    assert finished.stdout == "--output-format csv --stats -- ./app\n"


@pytest.mark.parametrize(
    ("stderr", "expected"),
    [
        ("a.c:1:2: warning: unused\na.c:3:1: error: one\na.c:4:1: error: two\nmake: *** [a] Error 1",
         "a.c:3:1: error: one"),
        ("CMake Error at CMakeLists.txt:3 (message):\n  Could NOT find\n  LAPACK\n\n\nSee also x.log",
         "CMake Error: Could NOT find LAPACK"),
        ("a.c:(.text+0x1): undefined reference to `f'\nclang: error: linker command failed with exit code 1",
         "undefined reference to `f'"),
        ("make: *** No rule to make target 'app'.  Stop.", "make: *** No rule to make target 'app'. Stop."),
        ("ptxas fatal   : Unresolved extern function 'f'\nclang: error: ptxas command failed",
         "ptxas fatal : Unresolved extern function 'f'"),
    ],
)  # fmt: skip
def test_a_failure_is_told_by_its_first_error(stderr, expected):
    assert first_error(Finished(1, "", stderr, 1)) == expected
