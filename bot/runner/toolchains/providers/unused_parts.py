"""Cutting a full installation of LLVM down to what reruns use."""

import shutil
from pathlib import Path

from bot.llvm.tools import TOOLS
from bot.runner.toolchains.probes import PROGRAMS

_USED = (
    *TOOLS,
    *PROGRAMS,
    # What the drivers start.
    *("lld", "lld-link", "ld64.lld", "wasm-ld", "clang-cpp", "clang-offload-*", "clang-*-wrapper", "*-arch"),
    *("llvm-offload-*", "llvm-symbolizer", "*.cfg"),
    # What build systems start.
    *("llvm-ar", "llvm-ranlib", "llvm-nm", "llvm-objcopy", "llvm-strip", "llvm-config", "clang-scan-deps"),
    # What reporters' commands and the searches start.
    *("llvm-readelf", "llvm-dwarfdump", "llvm-extract", "llvm-profdata", "llvm-cov", "llvm-cxxfilt"),
    *("llvm-size", "llvm-lto2", "llvm-mca", "FileCheck", "not", "split-file"),
    *("mlir-*runner", "mlir-reduce", "bbc", "tco", "fir-opt"),
)
# These serve only programs that are built on LLVM's libraries.
_UNUSED = (
    *(f"lib/lib{project}*.a" for project in ("LLVM", "clang", "lld", "MLIR", "Polly", "findAllSymbols")),
    *(f"lib/lib{name}.so*" for name in ("clang", "LTO", "Remarks", "MLIR-C")),
    *(
        f"include/{name}"
        for name in ("llvm", "llvm-c", "clang", "clang-c", "clang-tidy", "lld", "mlir", "polly")
    ),
    "lib/cmake",
)


def remove_unused_parts(folder: Path) -> None:
    used = {path.resolve() for name in _USED for path in folder.glob(f"bin/{name}") if path.is_file()}
    unused = [path for path in folder.glob("bin/*") if not (path.is_file() and path.resolve() in used)]
    unused += [path for pattern in _UNUSED for path in folder.glob(pattern)]
    if not any(b"libclang-cpp.so" in path.read_bytes() for path in used if "clang" in path.name):
        unused += folder.glob("lib/libclang-cpp.so*")
    for path in unused:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
