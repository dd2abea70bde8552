"""Small reports for a release to plan and run. Between them they fill most fields of both formats."""

from typing import NamedTuple

from tests.support.reruns import fence


class Sample(NamedTuple):
    title: str
    body: str
    flags: str = ""


def _report(text, source, command, language="c"):
    return text + fence(source, language) + fence(f"$ {command}")


_CRASH = "#if __clang_major__ > 14\n#pragma clang __debug crash\n#endif\nint main(void) { return 0; }"
_ERROR = "#if __clang_major__ > 14\n#error no longer accepted\n#endif\nint main(void) { return 0; }"
_WRONG = '#include <stdio.h>\nint main(void) { printf("%d\\n", __clang_major__ > 14); }'
_LOOP = "int main(void) { for (volatile long i = 0; i < ROUNDS * 10000000L; i++); }"
_KERNEL = """
__attribute__((amdgpu_kernel)) void fill(volatile float *out, int at) {
  volatile float kept[SIZE];
  for (int i = 0; i < SIZE; i++) kept[i] = out[i];
  out[0] = kept[at];
}
"""

SAMPLES = {
    "crash": Sample(
        "[OpenMP] Clang crashes on a small file",
        _report("It crashes with LLVM 19 and works with LLVM 14.", _CRASH, "clang -c a.c"),
        "--good 14 --bad 19",
    ),
    "bisected_error": Sample(
        "Clang rejects valid code",
        _report("It fails to compile.", _ERROR, "clang -c a.c\na.c:2:2: error: no longer accepted"),
        "--good 14 --bad 19 --bisect",
    ),
    "wrong_result": Sample(
        "Miscompile gives a wrong result",
        _report("The program prints the wrong result.", _WRONG, "clang -O2 a.c -o a && ./a"),
        "--good 14 --bad 19",
    ),
    "codegen": Sample(
        "[AMDGPU] Kernel uses more scratch",
        _report(
            "On gfx90a, scratch usage went from 16 to 256 bytes.",
            _KERNEL,
            "clang -O2 -S --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib a.c",
        ),
        "--bad 19 --good-flags=-DSIZE=4 --bad-flags=-DSIZE=64",
    ),
    "slowdown": Sample(
        "The loop got slower",
        _report("It took 1.0 s before and takes 4.0 s now.", _LOOP, "clang -O2 a.c -o a && ./a"),
        "--bad 19 --good-flags=-DROUNDS=1 --bad-flags=-DROUNDS=4",
    ),
    "attachment": Sample(
        "Clang crashes on the attached file",
        "[a.zip](https://github.com/user-attachments/files/1/a.zip)"
        + fence("clang: a.cpp:1: void f(): Assertion `width > 0' failed."),
    ),
    "repository": Sample(
        "Our application got slower",
        "It is 2x slower."
        + fence("$ git clone https://github.com/example/stencil\n$ cd stencil\n$ make\n$ ./stencil"),
    ),
}
# The others would be timed, or would download something.
REPEATABLE = ("crash", "bisected_error", "wrong_result", "codegen")
