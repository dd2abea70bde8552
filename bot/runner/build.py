"""A build: a toolchain and its flags, in a folder of their own. A comparison has one on each side."""

import re
import shlex
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from bot.llvm.tools import TOOLS
from bot.model.notes import Note
from bot.model.result import Run, RunRole
from bot.runner.checks.observation import Observation
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import JOB, SYSTEM_PATH, Sandbox
from bot.runner.sandbox.folders import list_names, read_text, remove, write_file
from bot.runner.sandbox.process import Finished
from bot.runner.toolchains.catalog import Toolchain
from bot.settings.runner import Gpu, RunnerSettings

_INSIDE = Path(__file__).parent / "inside"
STATE = f"{JOB}/state"
_TRACE_LIBRARIES = f"export LD_DEBUG=libs LD_DEBUG_OUTPUT={STATE}/libraries/process\n"
_RUNTIME = re.compile(r"calling init: ([!-~]*/lib(?:omp|omptarget|gomp|amdhip64|cudart|cuda)\.so[!-~]*)")
_TARGET_FOLDERS = "*-linux-*"
_MAX_CALL_BYTES = 16 * 1024 * 1024
_SDK_HEADERS = (
    *(f"hip/{name}.h" for name in ("hip_runtime", "hip_runtime_api", "hip_fp16", "math_functions")),
    *(
        f"{name}.h"
        for name in ("cuda", "cuda_runtime", "cuda_runtime_api", "cuda_fp16", "device_launch_parameters")
    ),
)


@dataclass(frozen=True)
class Call:
    """A run of one of the toolchain's tools, as inside/tool.sh recorded it."""

    status: str  # a number, "running" or "missing"
    folder: str
    tool: str
    arguments: tuple[str, ...]
    record: str  # its file, inside the sandbox


@dataclass(frozen=True)
class Workbench:
    """What all sides of a job share."""

    settings: RunnerSettings
    sources: Path
    deadline: float  # on the monotonic clock
    gpu: Gpu | None = None
    target: str | None = None  # the GPU that the report names

    def seconds_left(self) -> float:
        if (left := self.deadline - time.monotonic()) <= 0:
            raise CannotRunError(f"the job reached its time limit of {self.settings.limits.job_seconds:g} s")
        return left


class Build:
    def __init__(
        self, toolchain: Toolchain, flags: tuple[str, ...], role: RunRole, folder: Path, bench: Workbench
    ) -> None:
        self.toolchain, self.flags, self.role, self.bench = toolchain, flags, role, bench
        self.label = _short(toolchain.name) + (f" with {shlex.join(flags)}" if flags else "")
        self._job, self._control = folder / "job", folder / "control"
        # Elsewhere than /usr, its path would show the layout of the owner's folders.
        self.root = str(toolchain.folder) if toolchain.folder.is_relative_to("/usr") else "/toolchain"
        mounts = {"/triage": self._control, self.root: toolchain.folder}
        devices = bench.gpu.devices if bench.gpu else ()
        self._sandbox = Sandbox(self._job, bench.settings, mounts, devices, self._environment())
        shutil.copytree(_INSIDE, self._control)
        (self._control / "bin").mkdir()
        versioned = [
            path.name for path in Path("/usr/bin").iterdir() if path.name.rpartition("-")[0] in TOOLS
        ]
        for name in {*TOOLS, *versioned}:
            if name in TOOLS or name[-1].isdigit():
                (self._control / "bin" / name).symlink_to("../tool.sh")
        self._add_shim_headers()
        self.reset()

    def _add_shim_headers(self) -> None:
        """The shim is included first, so the SDK's usual headers need only exist."""
        for name in _SDK_HEADERS:
            write_file(self._control, f"shim/{name}", b"")

    def _environment(self) -> dict[str, str]:
        settings, folder = self.bench.settings, self.toolchain.folder
        own = ["lib", *(f"lib/{path.name}" for path in folder.glob(f"lib/{_TARGET_FOLDERS}"))]
        sdks = [path for path in (settings.cuda / "lib64", settings.rocm / "lib") if path.is_dir()]
        libraries = ":".join([*(f"{self.root}/{name}" for name in own), *map(str, sdks)])
        return {
            "PATH": f"/triage/bin:{self.root}/bin:{settings.cuda}/bin:{settings.rocm}/bin:{SYSTEM_PATH}",
            "LD_LIBRARY_PATH": libraries,
            "LIBRARY_PATH": libraries,
            "OMP_TARGET_OFFLOAD": "MANDATORY",
            "CC": "clang",
            "CXX": "clang++",
            "FC": "flang",
        }

    def reset(self, *, record_offload: bool = False) -> None:
        """Starts again from the sources. With `record_offload`, compiles for a GPU are only recorded."""
        remove(self._job)
        shutil.copytree(self.bench.sources, self._job / "work", symlinks=True)
        for name in ("calls", "libraries"):
            (self._job / "state" / name).mkdir(parents=True)
        (self._control / "side.sh").write_text(
            f"toolchain={shlex.quote(self.root)} flags=({shlex.join(self.flags)}) "
            f"record_offload={'yes' if record_offload else ''}\n"
        )
        (self._control / "step").touch()
        # The sandbox's user may be another, and a wheel does not keep files' modes.
        for path in (self._control, *self._control.rglob("*")):
            path.chmod(0o755)
        self._sandbox.prepare()

    def execute(self, command: Sequence[str], seconds: float | None = None) -> Finished:
        seconds = seconds or self.bench.settings.limits.step_seconds
        finished = self._sandbox.run(command, min(seconds, self.bench.seconds_left()))
        self.bench.seconds_left()
        return finished

    def run_step(
        self, script: str, seconds: float | None = None, *, repeatable: bool = False, trace: bool = False
    ) -> Finished:
        """`trace` notes which runtimes are loaded. The result's `seconds` leave out the sandbox's start."""
        (self._control / "step").write_text((_TRACE_LIBRARIES if trace else "") + script + "\n", "utf-8")
        finished = self.execute(["/triage/step.sh", "repeatable" if repeatable else "once"], seconds)
        clock = re.fullmatch(r"(\d+\.\d+) (\d+\.\d+)\n", self.read("state/clock", 100))
        inside = float(clock[2]) - float(clock[1]) if clock and not finished.timed_out else 0
        return replace(finished, seconds=inside) if 0 < inside < finished.seconds else finished

    def lacks(self, tool: str) -> Note:
        return self.toolchain.lacks(tool)

    def read(self, name: str, limit: int) -> str:
        return read_text(self._job, name, limit)

    def calls(self, known: int = 0) -> list[Call]:
        """The calls so far, less the first `known`."""
        names = [name for name in list_names(self._job, "state/calls") if not name.endswith(".input")]
        calls, room = [], _MAX_CALL_BYTES
        for name in names[known:]:
            record = self.read(f"state/calls/{name}", 2**18)
            # The steps can write here too, and a sparse file costs them no disk.
            if (room := room - max(len(record), 256)) < 0:
                raise CannotRunError("the steps recorded more calls of the toolchain than can be read")
            status, folder, tool, *arguments = [*record.removesuffix("\0").split("\0"), "", ""]
            calls.append(Call(status, folder, tool, tuple(arguments[:-2]), f"{STATE}/calls/{name}"))
        return calls

    def runtimes(self) -> tuple[str, ...]:
        names = list_names(self._job, "state/libraries")[:200]
        found = (_RUNTIME.findall(self.read(f"state/libraries/{name}", 2**20)) for name in names)
        return tuple(sorted({path for paths in found for path in paths}))

    def foreign_runtime(self) -> str | None:
        """An OpenMP runtime that the program loaded from outside its toolchain."""
        for path in self.runtimes():
            own = path.startswith(f"{self.root}/") or Path(path).resolve().is_relative_to(
                self.toolchain.folder
            )
            if "/libomp" in path and not own:
                return path
        return None

    @cached_property
    def _identity(self) -> tuple[str, bool | None]:
        # Only a build with assertions has -debug-only.
        script = """
            cd "$0/bin"
            { ./clang --version || ./llc --version; } 2>/dev/null | grep -m1 version
            if [ -x clang ]; then ./clang -mllvm -debug-only=none -xc -S /dev/null -o /dev/null
            else ./llc --version | grep -q 'with assertions'; fi"""
        finished = self.execute(["bash", "-c", script, self.root], seconds=60)
        return finished.stdout.strip(), finished.ok if finished.stdout else None

    @property
    def assertions(self) -> bool | None:
        return self._identity[1]

    def describe(self, observation: Observation) -> Run:
        return Run(
            toolchain=self.toolchain.name,
            outcome=observation.outcome,
            role=self.role,
            flags=shlex.join(self.flags),
            compiler=self._identity[0],
            assertions=self.assertions,
            runtimes=self.runtimes(),
            signature=observation.signature,
            log=observation.log,
        )


def _short(name: str) -> str:
    return re.sub(r"^([0-9a-f]{12})[0-9a-f]{28}", r"\1", name)
