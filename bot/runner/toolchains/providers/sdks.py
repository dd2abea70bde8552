"""CUDA and HIP SDKs, put together from NVIDIA's wheels, conda-forge and the distribution."""

import logging
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bot.runner.sandbox.folders import scratch_folder
from bot.runner.toolchains.providers.conda import Conda
from bot.runner.toolchains.providers.distribution import Distribution
from bot.runner.toolchains.providers.programs import run

log = logging.getLogger(__name__)

_CUDA_11_WHEELS = (
    *(f"nvidia-cuda-{part}-cu11==11.8.89" for part in ("nvcc", "runtime", "cccl")),
    "nvidia-curand-cu11==10.3.0.86",
)
_CUDA_12_PACKAGES = (
    *(f"cuda-{part} 12.9.*" for part in ("nvcc-tools", "nvvm-tools", "cudart")),
    *(
        f"cuda-{part}_linux-64 12.9.*"
        for part in ("crt-dev", "cccl", "cudart", "cudart-dev", "cudart-static")
    ),
    "libcurand-dev 10.3.10.*",
)
# CMake finds a toolkit by its nvcc and asks it for the version, also when clang is the compiler.
_NVCC = """#!/bin/sh
[ "$1" = --version ] && echo 'Cuda compilation tools, release 11.8, V11.8.89' && exit
echo 'nvcc: error: this SDK serves clang, and has no nvcc' >&2
exit 1
"""
# HIP's headers before 6.3 use a macro that clang 22 no longer defines.
_WAVEFRONT_SIZE = """#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
"""


@dataclass(frozen=True)
class SdkRecipe:
    name: str
    releases: range  # those for which it is worth installing; a probe decides whether one can use it
    install: Callable[[Path, Distribution, Conda], None]


def _cuda_11(folder: Path, _: Distribution, conda: Conda) -> None:
    with scratch_folder(folder.parent) as work:
        log.info("downloading NVIDIA's wheels")
        options = ["--no-deps", "--only-binary=:all:", "--no-compile", "--no-cache-dir", "--target", work]
        run([sys.executable, "-m", "pip", "install", *map(str, options), *_CUDA_11_WHEELS], show=True)
        for part in work.glob("nvidia/*/"):
            _merge(part, folder)
        # The wheels have neither of the two programs that pack and link what ptxas made.
        conda.install_only(["cuda-nvcc-tools 12.0.*"], work / "tools")
        for name in ("fatbinary", "nvlink"):
            shutil.copy(work / "tools/bin" / name, folder / "bin")
    (folder / "bin/nvcc").write_text(_NVCC)
    for program in (folder / "bin").iterdir():
        program.chmod(0o755)
    for library in folder.glob("lib/*.so.*"):
        library.with_name(library.name.partition(".")[0] + ".so").symlink_to(library.name)
    # CMake links these two by default, and the wheels have only the shared runtime.
    (folder / "lib/libcudart_static.a").write_text("INPUT(-lcudart)\n")
    (folder / "lib/libcudadevrt.a").write_text("!<arch>\n")
    (folder / "lib64").symlink_to("lib")
    # Before clang 15, this macro breaks libstdc++ 12's __attribute__((__noinline__)).
    defines = folder / "include/crt/host_defines.h"
    macro = r"#define __noinline__ \\\n.*\n"
    defines.write_text(re.sub(macro, "", defines.read_text()))


def _cuda_12(folder: Path, _: Distribution, conda: Conda) -> None:
    with scratch_folder(folder.parent) as work:
        conda.install_only(_CUDA_12_PACKAGES, work)
        for name in ("bin", "nvvm"):
            _merge(work / name, folder / name)
        for name in ("include", "lib"):
            _merge(work / "targets/x86_64-linux" / name, folder / name)
    (folder / "lib64").symlink_to("lib")


def _hip(folder: Path, distribution: Distribution, _: Conda) -> None:
    distribution.install_hip(folder)
    # Older releases of clang look for the version here.
    (folder / "bin").mkdir(exist_ok=True)
    shutil.copy(folder / "share/hip/version", folder / "bin/.hipVersion")
    header = folder / "include/hip/hip_runtime.h"
    header.write_text(_WAVEFRONT_SIZE + header.read_text())


def _hip_with_new_libraries(folder: Path, distribution: Distribution, conda: Conda) -> None:
    with scratch_folder(folder.parent) as work:
        conda.install_only(["rocm-device-libs 6.4.*"], work)
        _hip(folder, distribution, conda)
        shutil.rmtree(folder / "amdgcn")
        _merge(next(work.rglob("ocml.bc")).parent, folder / "amdgcn/bitcode")


def _merge(source: Path, target: Path) -> None:
    shutil.copytree(source, target, dirs_exist_ok=True, ignore_dangling_symlinks=True)


SDK_RECIPES = (
    SdkRecipe("cuda-11.8", range(1000), _cuda_11),
    SdkRecipe("cuda-12.9", range(20, 1000), _cuda_12),
    SdkRecipe("hip", range(22), _hip),
    SdkRecipe("hip-libs-6.4", range(19, 1000), _hip_with_new_libraries),
)
