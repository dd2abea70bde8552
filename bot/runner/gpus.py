"""The machine's hardware, and the device files that each GPU needs."""

import os
import platform
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from bot.llvm.processors import vendor_of
from bot.model.plan import Hardware
from bot.runner.sandbox.process import Bounds, supervise
from bot.settings.runner import Gpu, RunnerSettings

_AMD_NODES = Path("/sys/class/kfd/kfd/topology/nodes")
_NVIDIA_CARDS = Path("/proc/driver/nvidia/gpus")
_NVIDIA_MEMORY = Path("/dev/nvidia-uvm")


def find_gpus(settings: RunnerSettings) -> tuple[Gpu, ...]:
    if settings.gpus is not None:
        return settings.gpus
    return (*amd_gpus(_AMD_NODES), *nvidia_gpus(_NVIDIA_CARDS, _ask_nvidia_smi()))


def choose_gpu(wanted: Hardware, settings: RunnerSettings) -> Gpu | None:
    """The reported GPU, or else another of its vendor."""
    fitting = [gpu for gpu in find_gpus(settings) if vendor_of(gpu.target) == wanted.vendor]
    return min(fitting, key=lambda gpu: gpu.target != wanted.target, default=None)


def amd_gpus(nodes: Path) -> Iterator[Gpu]:
    for path in sorted(nodes.glob("*/properties")):
        try:
            properties = dict(re.findall(r"^(\w+) (\d+)$", path.read_text(), re.MULTILINE))
        except OSError:  # a GPU that belongs to another container
            continue
        # 90010 is major 9, minor 0, stepping 10: gfx90a. Processors have 0.
        if version := int(properties.get("gfx_target_version", 0)):
            yield Gpu(
                target=f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}",
                name="AMD GPU",
                devices=(Path("/dev/kfd"), Path(f"/dev/dri/renderD{properties['drm_render_minor']}")),
            )


def nvidia_gpus(cards: Path, listing: str) -> Iterator[Gpu]:
    """`listing` has a line of UUID, compute capability and name for each card."""
    details = [path.read_text() for path in cards.glob("*/information")]
    for uuid, major, minor, name in re.findall(r"^(GPU-\S+), (\d+)\.(\d), (.+)$", listing, re.MULTILINE):
        for text in details:
            if uuid in text and (number := re.search(r"Device Minor:\s*(\d+)", text)):
                devices = (Path(f"/dev/nvidia{end}") for end in (number[1], "ctl", "-uvm"))
                yield Gpu(target=f"sm_{major}{minor}", name=name, devices=tuple(devices))


def _ask_nvidia_smi() -> str:
    if not shutil.which("nvidia-smi"):
        return ""
    # /dev/nvidia-uvm appears only when its module is first loaded, which nothing in the sandbox may do.
    if not _NVIDIA_MEMORY.exists() and shutil.which("nvidia-modprobe"):
        supervise(
            ["nvidia-modprobe", "--unified-memory", "--create-nvidia-device-file=0"], Bounds(60), os.environ
        )
    query = ["nvidia-smi", "--query-gpu=uuid,compute_cap,name", "--format=csv,noheader"]
    return supervise(query, Bounds(seconds=60), os.environ).stdout


def describe_hardware(gpu: Gpu | None) -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} CPUs"
    return f"{gpu.name} ({gpu.target}); {processor}" if gpu else f"{processor}; no GPU used"
