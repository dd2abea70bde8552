"""What the builds of a job share, so that each takes little to set up."""

import threading
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from bot.model.plan import Vendor
from bot.runner.control import make_control, make_cuda_view
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import choose_sdks
from bot.runner.toolchains.probes import Compiler, probe_compiler
from bot.runner.toolchains.sdks import Sdk, find_sdks
from bot.settings.runner import Gpu, RunnerSettings

Made = TypeVar("Made")


@dataclass(frozen=True)
class Supplies:
    """Each is found or made once. A comparison's cases share them too, from many threads."""

    settings: RunnerSettings
    folder: Path
    tried: dict[Path, str] = field(default_factory=dict)  # each program's damage
    _made: dict[Hashable, Any] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def _once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        with self._lock:
            if key not in self._made:
                self._made[key] = make()
            made: Made = self._made[key]
            return made

    def _filled(self, fill: Callable[[Path], None]) -> Path:
        fill(folder := self.folder / f"supply-{uuid4().hex}")
        return folder

    @property
    def control(self) -> Path:
        return self._once("control", lambda: self._filled(make_control))

    def cuda_view(self, sdk: Sdk) -> Path:
        return self._once(sdk, lambda: self._filled(lambda view: make_cuda_view(view, sdk.folder)))

    @property
    def sdks(self) -> list[Sdk]:
        return self._once("sdks", lambda: find_sdks(self.settings))

    def compiler(self, toolchain: Path) -> Compiler:
        return self._once(toolchain, lambda: probe_compiler(toolchain, self.settings))

    def sdks_for(
        self, toolchains: Sequence[Path], vendor: Vendor | None, target: str | None, *, on_gpu: bool
    ) -> list[Sdk | None]:
        key = (*toolchains, vendor, target, on_gpu)
        return self._once(key, lambda: choose_sdks(toolchains, vendor, target, self.settings, on_gpu=on_gpu))


@dataclass(frozen=True)
class Workbench:
    settings: RunnerSettings
    sources: Path
    deadline: float  # on the monotonic clock
    supplies: Supplies
    gpu: Gpu | None = None
    vendor: Vendor | None = None
    target: str | None = None  # the GPU that the report names
    on_host: bool = False  # OpenMP's host plugin stands in for that GPU

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise CannotRunError("job_time_limit", seconds=self.settings.limits.job_seconds)
        return left
