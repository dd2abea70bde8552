"""Small applications in a local repository, built by their own steps in the ways that real ones are."""

import pytest

from tests.support.needs import need_program
from tests.support.reruns import commit, fence, git

CMAKE = "cmake_minimum_required(VERSION 3.21)\n"
KERNEL = "__global__ void scale(float *x) { for (int i = 0; i < ROUNDS; ++i) x[threadIdx.x + i] *= x[i]; }\n"
MAIN = "int main() { scale<<<1, 1>>>(nullptr); }\n"
HIP = f"#include <hip/hip_runtime.h>\n{KERNEL}{MAIN}"


@pytest.fixture
def application(reproduce, configure, tmp_path):
    """Compares one round with eight on release 19."""
    need_program("cmake")

    def run(title, files, steps, named=""):
        commit(tmp_path / "app", files, "2024-01-01T00:00:00Z")
        body = f"Seen in https://github.com/someone/app {named}\n{fence(steps, 'sh')}"
        settings = configure(checkout=tmp_path / "app")
        return reproduce(title, body, settings, bad="19", good_flags="-DROUNDS=1", bad_flags="-DROUNDS=8")

    return run


def assert_grew(result, name, figure, *changes):
    assert result.verdict != "cannot_run", result.reason
    before, after = ({one.name: one for one in run.kernels}[name] for run in result.runs)
    assert getattr(after, figure) > 0
    assert after.instructions > before.instructions
    assert {one.code for one in result.notes} == {"local_checkout", *changes}


def test_make_with_cuda_and_several_files(application):
    makefile = "app: k.o main.o\n\t$(CXX) $^ -o $@ -L/usr/local/cuda/lib64 -lcudart\n"
    makefile += "k.o: k.cu\n\t$(CXX) -O3 --offload-arch=sm_70 --offload-arch=sm_80 -c $<\n"
    files = {"Makefile": makefile, "k.cu": KERNEL, "main.cpp": "int main() {}"}
    result = application("[CUDA] 30% slower on sm_70", files, "make -j32\n./app")
    assert_grew(result, "scale", "registers", "sdk_replaced")
    assert [len(run.kernels) for run in result.runs] == [1, 1]


@pytest.mark.parametrize(
    ("project", "options", "changes"),
    [
        ("project(app CXX)\nadd_executable(app k.cpp)", "-DCMAKE_CXX_COMPILER=hipcc",
         ["hipcc_imitated", "gpu_named"]),
        ("project(app CXX)\nfind_package(hip REQUIRED)\nadd_executable(app k.cpp)\n"
         "target_link_libraries(app hip::device)", "-DGPU_TARGETS=gfx90a", []),
        ("project(app HIP)\nset_source_files_properties(k.cpp PROPERTIES LANGUAGE HIP)\n"
         "add_executable(app k.cpp)", "", ["gpu_named"]),
    ],
    ids=["hipcc", "package", "language"],
)  # fmt: skip
def test_cmake_with_hip(application, project, options, changes):
    steps = f"cmake -B build -DCMAKE_BUILD_TYPE=Release {options}\ncmake --build build\n./build/app"
    result = application(
        "[HIP] 30% slower on gfx90a", {"CMakeLists.txt": CMAKE + project, "k.cpp": HIP}, steps
    )
    assert_grew(result, "scale", "vgprs", *changes)


def test_cmake_with_the_cuda_language(application):
    files = {"CMakeLists.txt": f"{CMAKE}project(app CUDA)\nadd_executable(app k.cu)", "k.cu": KERNEL + MAIN}
    options = "-DCMAKE_CUDA_COMPILER=clang++ -DCMAKE_CUDA_ARCHITECTURES=70 -DCMAKE_BUILD_TYPE=Release"
    result = application(
        "[CUDA] 30% slower on sm_70", files, f"cmake -B build {options}\nmake -C build\n./build/app"
    )
    assert_grew(result, "scale", "registers")


@pytest.mark.parametrize(("target", "figure"), [("gfx90a", "vgprs"), ("sm_70", "registers")])
def test_an_openmp_kernel_is_linked_with_what_it_calls_in_another_file(application, target, figure):
    files = {
        "work.c": "void work(float *x) { for (int i = 0; i < ROUNDS; ++i) x[i] *= x[i + 9]; }\n"
        "#pragma omp declare target to(work)\n",
        "main.c": "void work(float *);\nint main(void) { float x[99];\n#pragma omp target map(x)\nwork(x); }",
    }
    steps = f"clang -O2 -fopenmp --offload-arch={target} -foffload-lto work.c main.c -o app\n./app"
    result = application(f"[OpenMP] 30% slower on {target}", files, steps)
    assert_grew(result, "main:3", figure, "built_for_host", "same_transfers")


def test_a_failed_cmake_ends_the_build_with_its_own_error(application):
    files = {"CMakeLists.txt": f'{CMAKE}project(app NONE)\nmessage(FATAL_ERROR "A mesh library is needed")'}
    result = application("[HIP] 30% slower on gfx90a", files, "cmake .\nmake\n./app")
    assert (result.verdict, "A mesh library is needed" in result.reason) == ("cannot_run", True)


def test_a_local_repository_gives_the_reported_commit_and_stays_as_it_is(application, tmp_path):
    first = commit(tmp_path / "app", {"Makefile": "all:\n\tfalse"}, "2023-01-01T00:00:00Z")
    result = application("[HIP] 30% slower on gfx90a", {"new": ""}, f"git checkout {first}\nmake\n./app")
    assert result.repository_commit == first
    assert git(tmp_path / "app", "status", "--short", "--branch") == "## main"


def test_a_commit_that_the_local_repository_lacks_is_disclosed(application):
    steps = "git checkout 0123456789abcdef\nmake\n./app"
    result = application("[HIP] 30% slower on gfx90a", {"Makefile": "all:\n\tfalse"}, steps)
    assert "local_checkout_lacks" in {one.code for one in result.notes}
