"""A build: a toolchain and its flags, in a folder of their own. A comparison has one on each side."""

import os
import re
import shlex
import shutil
import socket
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import DEVNULL
from typing import Literal

from bot.model.notes import Note, note
from bot.model.plan import Vendor
from bot.model.result import Run, RunRole, side_label
from bot.runner.checks.observation import Observation
from bot.runner.control import write_given
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.bubblewrap import JOB, SYSTEM_PATH, Sandbox
from bot.runner.sandbox.folders import list_names, read_bytes, read_text, remove
from bot.runner.sandbox.process import Finished
from bot.runner.toolchains.catalog import Toolchain
from bot.runner.toolchains.sdks import Sdk
from bot.runner.toolchains.trials import damage, programs_named
from bot.runner.workbench import Workbench

STATE = f"{JOB}/state"
_TRACE_LIBRARIES = f"export LD_DEBUG=libs LD_DEBUG_OUTPUT={STATE}/libraries/process\n"
_RUNTIME = re.compile(r"calling init: ([!-~]*/lib(?:omp|omptarget|gomp|amdhip64|cudart|cuda)\.so[!-~]*)")
CUDA, ROCM = "/triage/cuda", "/sdk/rocm"
_SDK_PARTS = {"nvptx": "CUDA|cudart|ptxas", "amdgpu": "HIP|amdhip"}
_TARGET_FOLDERS = "*-linux-*"
_MAX_CALL_BYTES = 16 * 1024 * 1024
_TRIAL_SECONDS = 60
# The notes for what inside/arguments.sh may do to a command.
_CHANGES = (
    "hipcc_imitated",
    "hip_header_added",
    "gpu_named",
    "sdk_replaced",
    "offload_arch_respelled",
    "triple_respelled",
    "built_for_host",
)

# "keep" keeps what llc, ptxas and nvlink read and say. "record" also skips the compiles for a GPU.
DeviceMode = Literal["keep", "record"]


@dataclass(frozen=True)
class Call:
    """A run of one of the toolchain's tools, as inside/tool.sh recorded it."""

    status: str  # a number, "running" or "missing"
    folder: str
    tool: str
    arguments: tuple[str, ...]
    record: str  # its file, inside the sandbox


class Build:
    def __init__(
        self, toolchain: Toolchain, flags: tuple[str, ...], role: RunRole, folder: Path, bench: Workbench
    ) -> None:
        self.toolchain, self.flags, self.role, self.bench = toolchain, flags, role, bench
        self.label = side_label(toolchain.name, shlex.join(flags))
        self._job, self._given = folder / "job", folder / "given"
        # Elsewhere than /usr, its path would show the layout of the owner's folders.
        self.root = str(toolchain.folder) if toolchain.folder.is_relative_to("/usr") else "/toolchain"
        self.compiler = bench.supplies.compiler(toolchain.folder)
        self.target = bench.target  # the GPU that is compiled for
        self._changes: dict[str, str] = {}  # in any call so far, with the changed command
        self._given.mkdir(parents=True)
        self._given.chmod(0o755)  # the sandbox's user may be another
        self._is_used = True
        share_sdk([self], bench.vendor, self.target)
        self.reset()

    def use_sdk(self, sdk: Sdk | None) -> None:
        """None if it can use none of the runner's."""
        settings, supplies, self.sdk = self.bench.settings, self.bench.supplies, sdk
        # An SDK whose headers are of no use still has a ptxas.
        cuda = next((one for one in (sdk, *supplies.sdks) if one and one.vendor == "nvptx"), None)
        rocm = sdk if sdk and sdk.vendor == "amdgpu" else None
        mounts = {"/triage": supplies.control, "/given": self._given, self.root: self.toolchain.folder}
        mounts |= {inside: one.folder for inside, one in (("/sdk/cuda", cuda), (ROCM, rocm)) if one}
        # Without a GPU no program runs, and the driver does not matter.
        machines = (one for one in supplies.sdks if one.is_owners and self.bench.gpu)
        self._unused_sdk = next(
            (one for one in machines if sdk and one.vendor == sdk.vendor and one != sdk), None
        )
        if rocm and self._unused_sdk:
            mounts |= _runtime_mounts(self._unused_sdk, rocm)
        if cuda:
            mounts[CUDA] = supplies.cuda_view(cuda)
        self._cuda, self._rocm = CUDA if cuda else "", ROCM if rocm else ""
        devices = self.bench.gpu.devices if self.bench.gpu else ()
        self._sandbox = Sandbox(self._job, settings, mounts, devices, self._environment())

    def mount_beside(self, other: "Build", inside: str) -> None:
        """For a test that runs both toolchains, such as a reducer's."""
        self._sandbox = replace(
            self._sandbox, mounts={**self._sandbox.mounts, inside: other.toolchain.folder}
        )

    def _environment(self) -> dict[str, str]:
        settings, folder = self.bench.settings, self.toolchain.folder
        own = ["lib", *(f"lib/{path.name}" for path in folder.glob(f"lib/{_TARGET_FOLDERS}"))]
        # The machine's own SDKs come last, for their profilers.
        programs = [f"{root}/bin" for root in (self.root, CUDA, ROCM, settings.cuda, settings.rocm)]
        libraries = ":".join([*(f"{self.root}/{name}" for name in own), f"{CUDA}/lib64", f"{ROCM}/lib"])
        roots = {"CUDA_PATH": self._cuda, "CUDA_HOME": self._cuda, "ROCM_PATH": self._rocm}
        return {name: root for name, root in roots.items() if root} | {
            "PATH": ":".join(["/triage/bin", *programs, SYSTEM_PATH]),
            "LD_LIBRARY_PATH": libraries,
            "LIBRARY_PATH": f"{libraries}:{CUDA}/lib64/stubs",
            "OMP_TARGET_OFFLOAD": "MANDATORY",
            # Build systems and the compiler wrappers of Open MPI and MPICH read these.
            **dict.fromkeys(("CC", "OMPI_CC", "MPICH_CC"), "clang"),
            **dict.fromkeys(("CXX", "OMPI_CXX", "MPICH_CXX"), "clang++"),
            **dict.fromkeys(("FC", "OMPI_FC", "MPICH_FC"), "flang"),
            "CUDACXX": "clang++",
            "HIPCXX": "clang++",
        }

    def reset(self, *, device: DeviceMode | None = None) -> None:
        """Starts again from the sources."""
        self._device = device
        self._ran: set[tuple[str, str]] = set()  # each tool and its status
        if self._is_used:
            remove(self._job)
            shutil.copytree(self.bench.sources, self._job / "work", symlinks=True)
            for name in ("calls", "libraries", "nvptx"):
                (self._job / "state" / name).mkdir(parents=True)
            self._sandbox.prepare()
            self._is_used = False

    def _write_side(self) -> None:
        """The variables that the scripts of inside/ read."""
        variables = {
            "toolchain": self.root,
            "major": self.compiler.major or 999,
            "knows_amdgpu_triples": "yes" if self.compiler.knows_amdgpu_triples else "",
            "cuda": self._cuda,
            "rocm": self._rocm,
            "reported": self.bench.target or "",
            "target": self.target or "",
            "on_host": "yes" if self.bench.on_host else "",
            "processors": len(os.sched_getaffinity(0)),
            "keep_input": "yes" if self._device else "",
            "record_offload": "yes" if self._device == "record" else "",
        }
        lines = [f"{name}={shlex.quote(str(value))}\n" for name, value in variables.items()]
        self.hand_in("side.sh", f"{''.join(lines)}flags=({shlex.join(self.flags)})\n".encode())

    def hand_in(self, name: str, data: bytes) -> str:
        """Returns the file's path in the sandbox, where it is read-only."""
        write_given(self._given, name, data)
        return f"/given/{name}"

    def execute(self, command: Sequence[str], seconds: float | None = None, stdin: int = DEVNULL) -> Finished:
        self._write_side()
        self._is_used = True
        self._require_working(" ".join(command))
        seconds = seconds or self.bench.settings.limits.step_seconds
        finished = self._sandbox.run(command, min(seconds, self.bench.seconds_left()), stdin)
        self.bench.seconds_left()
        for code in set(_CHANGES) & set(self.names_in("state")) - self._changes.keys():
            self._changes[code] = self.read(f"state/{code}", 1000)
        if finished.status:
            self._require_working(finished.stderr[-20_000:])
        return finished

    def _require_working(self, text: str) -> None:
        """Tries the programs that `text` names. The sandbox may lack a library that the machine has."""

        def run(command: Sequence[str]) -> Finished:
            finished = self._sandbox.run(command, min(_TRIAL_SECONDS, self.bench.seconds_left()))
            self.bench.seconds_left()
            return finished

        for name in programs_named(text, self.toolchain.folder):
            if (program := self.toolchain.folder / "bin" / name) not in self.bench.supplies.tried:
                self.bench.supplies.tried[program] = damage(Path(self.root, "bin", name), run)
            if error := self.bench.supplies.tried[program]:
                raise CannotRunError(
                    "toolchain_damaged", name=side_label(self.toolchain.name, ""), tool=name, error=error
                )

    def run_step(
        self, script: str, seconds: float | None = None, *, repeatable: bool = False, trace: bool = False
    ) -> Finished:
        """`trace` notes which runtimes are loaded. The result's `seconds` leave out the sandbox's start."""
        self._require_working(script)
        self.hand_in("step", ((_TRACE_LIBRARIES if trace else "") + script + "\n").encode())
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                mode = "repeatable" if repeatable else "once"
                finished = self.execute(["/triage/step.sh", mode], seconds, theirs.fileno())
            clock = re.fullmatch(rb"(\d+\.\d+) (\d+\.\d+)\n", ours.recv(100))
        inside = float(clock[2]) - float(clock[1]) if clock and not finished.timed_out else 0
        return replace(finished, seconds=inside) if 0 < inside < finished.seconds else finished

    def lacks(self, tool: str) -> Note:
        vendors = {sdk.vendor for sdk in self.bench.supplies.sdks}
        absent = (part for vendor, part in _SDK_PARTS.items() if vendor not in vendors)
        return self.toolchain.lacks(tool, sdk_is_absent=any(re.search(part, tool) for part in absent))

    def read(self, name: str, limit: int) -> str:
        return read_text(self._job, name, limit)

    def read_bytes(self, name: str, limit: int) -> bytes:
        return read_bytes(self._job, name, limit)

    def names_in(self, name: str) -> list[str]:
        return list_names(self._job, name)

    def calls(self, known: int = 0) -> list[Call]:
        """The calls so far, less the first `known`."""
        names = [name for name in list_names(self._job, "state/calls") if not name.endswith(".input")]
        calls, room = [], _MAX_CALL_BYTES
        for name in names[known:]:
            record = self.read(f"state/calls/{name}", 2**18)
            # The steps can write here too, and a sparse file costs them no disk.
            if (room := room - max(len(record), 256)) < 0:
                raise CannotRunError("too_many_calls")
            status, folder, tool, *arguments = [*record.removesuffix("\0").split("\0"), "", ""]
            calls.append(Call(status, folder, tool, tuple(arguments[:-2]), f"{STATE}/calls/{name}"))
        self._ran |= {(call.tool, call.status) for call in calls if call.status != "missing"}
        self._require_working(" ".join({call.tool for call in calls}))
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

    @property
    def assertions(self) -> bool | None:
        """Those of the tool that crashed, or else of all that ran or are about to."""
        crashed = {tool for tool, status in self._ran if status.isdecimal() and int(status) > 128}
        tools = crashed or {tool for tool, _ in self._ran} or self.toolchain.tools
        return self.compiler.all_have_assertions(tools) if self.compiler.banner else None

    def disclosures(self) -> list[Note]:
        """How the steps so far differed from the reporter's."""
        notes = [
            note(code, side=self.label, target=self.target, command=self._changes[code])
            for code in _CHANGES
            if code in self._changes
        ]
        if self.sdk and self._unused_sdk:
            uses_runtime = f"{ROCM}/lib" in self._sandbox.mounts
            code = "machines_runtime_only" if uses_runtime else "machines_sdk_unused"
            notes.append(note(code, side=self.label, used=self.sdk.name, unused=self._unused_sdk.name))
        return notes

    def describe(self, observation: Observation) -> Run:
        return Run(
            toolchain=self.toolchain.name,
            outcome=observation.outcome,
            role=self.role,
            flags=shlex.join(self.flags),
            compiler=self.compiler.banner,
            assertions=self.assertions,
            runtimes=self.runtimes(),
            signature=observation.signature,
            log=observation.log,
        )


def _runtime_mounts(machines: Sdk, cached: Sdk) -> dict[str, Path]:
    """An old HIP runtime may not work with the driver, so programs link and load the machine's."""
    libraries = machines.folder / "lib"
    if not (libraries / "libamdhip64.so").exists():
        return {}
    # The machine's files for CMake describe its own layout.
    cmake = {f"{ROCM}/lib/cmake": cached.folder / "lib/cmake"} if (libraries / "cmake").is_dir() else {}
    return {f"{ROCM}/lib": libraries, **cmake}


def share_sdk(sides: Sequence[Build], vendor: Vendor | None, target: str | None) -> None:
    """Gives all sides the same SDK where they can use it, so that only the toolchains differ."""
    bench, folders = sides[0].bench, [side.toolchain.folder for side in sides]
    sdks = bench.supplies.sdks_for(folders, vendor, target, on_gpu=bool(bench.gpu))
    for side, sdk in zip(sides, sdks, strict=True):
        side.use_sdk(sdk)
