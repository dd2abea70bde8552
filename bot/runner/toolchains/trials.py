"""Trying a toolchain's programs on a trivial input. One that fails there says nothing about a report."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from bot.runner.first_error import first_error
from bot.runner.sandbox.process import Finished

_C = "#include <stddef.h>\nsize_t trial(size_t x) { return x + 1; }"
_IR = "define i32 @trial(i32 %x) { ret i32 %x }"
# By program: its options and its input. The output must name the function.
_TRIALS = {
    "clang": ("-xc -O1 -S", _C),
    "clang++": ("-xc++ -O1 -S", _C),
    **dict.fromkeys(("flang", "flang-new"), ("-x f95 -O1 -S", "      subroutine trial\n      end")),
    "llc": ("", _IR),
    "opt": ("-O1 -S", _IR),
    "mlir-opt": ("", "module @trial {}"),
}
_PROGRAM = re.compile(
    r"(?<![\w.-])(?:(?:llvm|mlir|fir|clang|flang)[a-z+-]*|llc|opt|lli|ld\.lld|bbc|tco)(?![\w./+-])"
)
# A driver does not name the helper that failed.
_HELPER_FAILED = re.compile(r"(?:link|linker|bundler|packager|wrapper) command failed")
_HELPERS = {"ld.lld", "clang-linker-wrapper", "clang-offload-bundler", "clang-offload-packager", "llvm-link"}
# A build for GPUs alone has no back end for this machine.
_NO_DEFAULT_TARGET = re.compile(r"unable to get target|unknown target triple|No available targets")


def programs_named(text: str, folder: Path) -> list[str]:
    """The toolchain's programs that a command or its errors mention."""
    names = set(_PROGRAM.findall(text)) | (_HELPERS if _HELPER_FAILED.search(text) else set())
    if (folder / "bin/flang-new").exists():  # beside it, flang may be a script that needs gfortran
        names = {"flang-new" if name == "flang" else name for name in names}
    return sorted(name for name in names if (folder / "bin" / name).exists())


def damage(program: Path, run: Callable[[Sequence[str]], Finished]) -> str:
    """What is wrong with the program, or nothing."""
    if program.name in _TRIALS:
        options, source = _TRIALS[program.name]
        finished = run(["bash", "-c", f'echo "$1" | "$0" {options} -o - -', str(program), source])
        works = finished.status == 0 and "trial" in finished.stdout
        works = works or (finished.status == 1 and bool(_NO_DEFAULT_TARGET.search(finished.stderr)))
    else:
        # Some know no --version, or print nothing. A higher status is the loader's, or a signal's.
        finished = run(["bash", "-c", 'test -s "$0" || exit 126; "$0" --version', str(program)])
        works = 0 <= finished.status < 126
    if works:
        return ""
    if finished.status > 128 and not (finished.timed_out or finished.breach):
        return f"it was ended by signal {finished.status - 128}"
    return "it printed no result" if finished.ok else first_error(finished)
