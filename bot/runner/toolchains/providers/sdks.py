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

_FILES = Path(__file__).parent / "sdk_files"
_TARGET = "targets/x86_64-linux"
_CUDA_11_WHEELS = (
    *(f"nvidia-cuda-{part}-cu11==11.8.89" for part in ("nvcc", "runtime", "cccl")),
    *(f"nvidia-{part}-cu11==11.8.86" for part in ("cuda-profiler-api", "nvml-dev", "nvtx")),
    "nvidia-curand-cu11==10.3.0.86",
)
# The wheels lack the programs that pack and link what ptxas made, and the stubs of the driver's libraries.
_CUDA_11_PACKAGES = ("cuda-nvcc-tools 12.0.*", "cuda-driver-dev_linux-64 12.0.*", "cuda-nvml-dev 12.1.*")
_CUDA_12_PACKAGES = (
    *(
        f"cuda-{part} 12.9.*"
        for part in ("nvcc-tools", "nvvm-tools", "cudart", "nvml-dev", "nvtx-dev", "profiler-api")
    ),
    *(
        f"cuda-{part}_linux-64 12.9.*"
        for part in ("crt-dev", "cccl", "cudart", "cudart-dev", "cudart-static", "driver-dev")
    ),
    "libcurand-dev 10.3.10.*",
)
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
        run(
            [sys.executable, "-m", "pip", "install", *map(str, options), *_CUDA_11_WHEELS],
            show=True,
            name="pip",
        )
        for part in work.glob("nvidia/*/"):
            _merge(part, folder)
        conda.install_only(_CUDA_11_PACKAGES, work / "tools")
        _merge(work / "tools" / _TARGET / "lib/stubs", folder / "lib/stubs")
        for name in ("fatbinary", "nvlink"):
            shutil.copy(work / "tools/bin" / name, folder / "bin")
    _merge(_FILES / "cuda-11.8", folder)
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
            _merge(work / _TARGET / name, folder / name)
    (folder / "lib64").symlink_to("lib")
    # This nvcc looks for its headers there.
    (folder / "targets").mkdir()
    (folder / _TARGET).symlink_to("..")


def _hip(folder: Path, distribution: Distribution, _: Conda) -> None:
    distribution.install_hip(folder)
    # The distribution's files for CMake work only in /usr.
    shutil.rmtree(folder / "lib/cmake", ignore_errors=True)
    _merge(_FILES / "hip", folder)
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
    _merge(_FILES / "hip-libs-6.4", folder)
    header = folder / "include/hip/amd_detail/device_library_decls.h"
    declaration = r'extern "C" __device__ void\s+__atomic_work_item_fence\(.*\);'
    header.write_text(re.sub(declaration, "#include <hip/work_item_fence.h>", header.read_text()))


def _merge(source: Path, target: Path) -> None:
    shutil.copytree(source, target, dirs_exist_ok=True, ignore_dangling_symlinks=True)


SDK_RECIPES = (
    SdkRecipe("cuda-11.8", range(1000), _cuda_11),
    SdkRecipe("cuda-12.9", range(20, 1000), _cuda_12),
    SdkRecipe("hip", range(22), _hip),
    SdkRecipe("hip-libs-6.4", range(19, 1000), _hip_with_new_libraries),
)
