"""What a build's sandbox sees read-only: our own scripts as /triage, and its inputs as /given."""

import os
import shutil
from pathlib import Path

from bot.llvm.tools import TOOLS
from bot.runner.sandbox.folders import write_file

_INSIDE = Path(__file__).parent / "inside"
_DETECTORS = ("amdgpu-arch", "nvptx-arch", "offload-arch", "rocm_agent_enumerator")
_HELPERS = ("make", "gmake", "ninja", "rocprofv3")
_RECORDED = ("ptxas", "nvlink")
# The shim is included first, so the SDK's usual headers need only exist.
_SDK_HEADERS = (
    *(f"hip/{name}.h" for name in ("hip_runtime", "hip_runtime_api", "hip_fp16", "math_functions")),
    *(
        f"{name}.h"
        for name in ("cuda", "cuda_runtime", "cuda_runtime_api", "cuda_fp16", "device_launch_parameters")
    ),
)


def make_control(folder: Path) -> None:
    shutil.copytree(_INSIDE, folder)
    names = os.listdir("/usr/bin")  # noqa: PTH208 (ten times as fast, for thousands of names)
    versioned = [name for name in names if name[-1].isdigit() and name.rpartition("-")[0] in TOOLS]
    # CMake takes the first make or ninja that it finds, so none may stand for one that is absent.
    helpers = [name for name in _HELPERS if name == "rocprofv3" or shutil.which(name)]
    links = {f"bin/{name}": "../tool.sh" for name in (*TOOLS, *versioned)}
    links |= {f"bin/{name}": "../helper.sh" for name in (*helpers, *_DETECTORS)}
    links |= {f"detect/{name}": "../helper.sh" for name in _DETECTORS}
    for name, script in links.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).symlink_to(script)
    for name in _SDK_HEADERS:
        write_file(folder, f"shim/{name}", b"")
    (folder / "cuda").mkdir()
    _open_up(folder)


def make_cuda_view(view: Path, sdk: Path) -> None:
    """For /triage/cuda: the SDK that is mounted at /sdk/cuda, but with a ptxas and nvlink of ours."""
    (view / "bin").mkdir(parents=True)
    for path in (*sdk.iterdir(), *sdk.glob("bin/*")):
        name = path.relative_to(sdk)
        if name.name in _RECORDED:
            # A copy, since clang takes the folder above the real ptxas for the SDK.
            shutil.copy(_INSIDE / "helper.sh", view / name)
        elif name != Path("bin"):
            (view / name).symlink_to("/sdk/cuda" / name)
    _open_up(view)


def write_given(folder: Path, name: str, data: bytes) -> None:
    (folder / name).write_bytes(data)
    (folder / name).chmod(0o644)


def _open_up(folder: Path) -> None:
    """The sandbox's user may be another, and a wheel does not keep files' modes."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755)
