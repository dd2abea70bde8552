"""A reply agrees with its own table, log and command."""

import pytest

from bot.model.result import Result
from bot.render.environment import render
from bot.render.rerun import change_table
from bot.runner.job import rerun
from tests.support.needs import need_program
from tests.support.reruns import commit, fence, plan_for

SUM = """int main(void) {
  int s = 0;
#pragma omp target map(tofrom:s)
  s = 45;
  return s != 45;
}"""
BUILDS = "".join(
    f"$ clang sum.c -fopenmp --offload-arch={gpu} -O2\n$ ./a.out\n" for gpu in ("gfx90a", "sm_80")
)
OFFLOAD = "[OpenMP] Offloaded sum gives a wrong result", fence(SUM, "c") + fence(BUILDS, "console")
TEMPLATE = """#include <hip/hip_runtime.h>
template <class T>
__global__ void scale(T *x) { for (int i = 0; i < ROUNDS; ++i) x[threadIdx.x + i] *= x[i]; }
template __global__ void scale<double>(double *);"""
APPLICATION = "Seen in https://github.com/someone/app\n"


@pytest.fixture
def reply(configure, tmp_path):
    def run(title, body, files=None, **options):
        if files:
            commit(tmp_path / "app", files, "2024-01-01T00:00:00Z")
        plan = plan_for(title, body, **options)
        result = rerun(plan, configure(checkout=tmp_path / "app") if files else configure())
        return render("reproduce/result.md", plan=plan, result=result)

    return run


@pytest.mark.parametrize("options", [{}, {"good": "22"}])
def test_a_build_is_not_compared_with_itself(reply, options):
    text = reply(*OFFLOAD, **options)
    assert text.startswith(
        "**Inconclusive:** the program was not run on a GPU, for lack of one; there is no second build"
    )


def test_a_later_command_for_another_gpu_does_not_replace_the_reported_ones_code(reply):
    text = reply(*OFFLOAD, good="15", bad="19")
    assert "Only the code for `gfx90a` was built, so `clang sum.c -fopenmp --offload-arch=sm_80" in text
    assert "left no device code" not in text


def test_a_good_toolchain_that_was_given_is_not_denied(reply):
    body = fence("int main(void) { return 0; }", "c") + fence("$ clang -fopenmp -O2 s.c && ./a.out")
    text = reply("[OpenMP] Host loop gives a wrong result", body, good="19", bad="22")
    assert "both may be wrong, since the report does not say that either is right" in text


@pytest.mark.parametrize(
    ("instance", "words"),
    [
        (
            "float",
            "the reported kernel, `scale<float>`, was not built; the steps build only `scale<double>`;",
        ),
        ("double", ", which is better."),
    ],
)
def test_another_instance_and_an_improvement_are_called_so(reply, instance, words):
    files = {"Makefile": "k.o:\n\t$(CXX) -O3 --offload-arch=gfx90a -c k.hip", "k.hip": TEMPLATE}
    body = f"{APPLICATION}The kernel `scale<{instance}>` is slower.\n" + fence("make\n./app", "sh")
    flags = {"good_flags": "-DROUNDS=8", "bad_flags": "-DROUNDS=1"}
    text = reply("[HIP] 30% slower on gfx90a", body, files, bad="19", **flags)
    assert words in text.partition("\n")[0]
    assert "(better)" in text.partition("| `scale<double>` |")[2].partition("\n")[0]


@pytest.mark.parametrize("checks", [30, 400])
def test_a_missing_library_is_shown_from_the_error_in_the_log(reply, checks):
    need_program("cmake")
    project = f"""cmake_minimum_required(VERSION 3.21)
project(app NONE)
foreach(number RANGE {checks})
  message("Checking feature ${{number}}")
endforeach()
message(STATUS "Doxygen: not found")
set(Mesh_FIND_REQUIRED TRUE)
include(FindPackageHandleStandardArgs)
find_library(MESH_LIBRARY no_such_mesh)
find_package_handle_standard_args(Mesh REQUIRED_VARS MESH_LIBRARY)"""
    body = APPLICATION + fence("cmake .\nmake\n./app", "sh")
    text = reply("[HIP] 30% slower on gfx90a", body, {"CMakeLists.txt": project}, good="15", bad="19")
    assert text.startswith(
        "**Could not run:** on `15`, the build needs the library `Mesh`, and does not find it."
    )
    assert "Could NOT find Mesh" in text.partition("From the log of `15`:")[2].split("```")[1]


@pytest.mark.parametrize(
    ("build", "source", "words"),
    [
        ("$(CC) a.c -lno_such_mesh", "", "the library `no_such_mesh`, and does not find it."),
        (
            "$(CC) -nostdinc a.c",
            "#include <hdf5.h>",
            "the header `hdf5.h`, and does not find it; `apt-get install libhdf5-dev`",
        ),
        ("cmake .", "", "the library `NoSuchMesh`, and does not find it."),
    ],
)
def test_a_missing_library_is_named_first_and_is_not_the_reported_failure(reply, build, source, words):
    need_program("cmake")
    project = "cmake_minimum_required(VERSION 3.21)\nproject(app NONE)\nfind_package(NoSuchMesh REQUIRED)"
    files = {"Makefile": f"all:\n\t{build}", "a.c": f"{source}\nint main() {{}}", "CMakeLists.txt": project}
    text = reply(
        "The application fails to build", APPLICATION + fence("make", "sh"), files, good="15", bad="19"
    )
    assert text.startswith(f"**Could not run:** on `19`, the build needs {words}")


def test_the_log_is_that_of_the_side_which_the_answer_names(reply):
    source = (
        "#if __clang_major__ == 15\n#include <omp.h>\n#else\n#error another matter\n#endif\nint main() {}"
    )
    script = "clang -nostdinc repro.c\n./a.out"
    text = reply("30% slower", fence(source, "c"), good="15", bad="19", script=script)
    assert text.startswith("**Could not run:** on `15`")
    assert "'omp.h' file not found" in text.partition("From the log of `15`:")[2]


@pytest.mark.parametrize(("vgprs", "cell"), [(8, "10 → 8 (estimate)"), (32, "10 → 8 (worse)")])
def test_an_occupancy_that_nothing_in_the_kernel_moved_is_not_called_worse(vgprs, cell):
    kernels = [{"name": "k", "vgprs": 2, "occupancy": 10}, {"name": "k", "vgprs": vgprs, "occupancy": 8}]
    runs = [
        {"toolchain": "19", "outcome": "ok", "role": role, "kernels": [one]}
        for role, one in zip(("good", "bad"), kernels, strict=True)
    ]
    [(_, cells)] = change_table(Result(verdict="inconclusive", kind="codegen", reason="", runs=runs)).rows
    assert cell in cells
