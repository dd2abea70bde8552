"""The bubblewrap sandbox: no network, no home folder, no environment, and one folder to write in."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.sandbox.process import Bounds, Finished, supervise
from bot.settings.runner import MEGABYTE, RunnerSettings

# The writable folder has one name inside, so that no path differs between the two sides.
JOB = "/job"
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_NOBODY = 65534
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# ROCm's libdrm, and NVIDIA's profilers, of which the SDK holds only starters.
_GPU_SOFTWARE = ("/opt/amdgpu", "/opt/nvidia")
# Owners keep settings and private sources there.
_HIDDEN = tuple(map(Path, ("/usr/local/etc", "/usr/local/src", "/usr/src")))
# The sandbox has a /tmp of its own. Folders of the machine's /tmp are mounted here, and linked from there.
_MACHINES_TMP = Path("/machine-tmp")
_NO_USER_NAMESPACES = ("--unshare-user", "--disable-userns")
_FROM_ETC = (
    "alternatives",
    "ld.so.cache",
    "ld.so.conf",
    "ld.so.conf.d",
    "os-release",
    "debian_version",
    "OpenCL",
)
_SHARED_MEMORY_MEGABYTES = 256


def visible_folders(settings: RunnerSettings) -> list[Path]:
    """What every sandbox may read, besides its toolchain."""
    folders = [*map(Path, _SYSTEM + _GPU_SOFTWARE), settings.cuda, settings.rocm, *settings.read_only]
    # The loader's cache names the real folder, such as /opt/rocm-6.4.1.
    folders += {settings.cuda.resolve(), settings.rocm.resolve()} - set(folders)
    return [folder for folder in folders if folder.exists()]


def _outermost(folders: Sequence[Path]) -> list[Path]:
    above = tuple(f"{folder}/" for folder in folders)
    return sorted({folder for folder in folders if not str(folder).startswith(above)})


def _mount_point(folder: Path) -> Path:
    return _MACHINES_TMP / folder.relative_to("/tmp") if folder.is_relative_to("/tmp") else folder


def _read_only(outside: Path, inside: Path | str) -> list[str]:
    # Without --dir, bubblewrap would make the folders above a mount for root alone.
    return ["--dir", str(inside), "--ro-bind", str(outside), str(inside)]


@dataclass(frozen=True)
class Sandbox:
    folder: Path
    settings: RunnerSettings
    mounts: Mapping[str, Path] = field(default_factory=dict)  # read-only, by their names inside
    devices: Sequence[Path] = ()
    env: Mapping[str, str] = field(default_factory=dict)

    def prepare(self) -> None:
        """Give the folder to the sandbox's user. Call this after filling the folder."""
        (self.folder / "tmp").mkdir(exist_ok=True)
        for folder in _outermost(visible_folders(self.settings)):
            if folder.is_relative_to("/tmp"):
                link = self.folder / folder.relative_to("/")
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(_mount_point(folder))
        if os.geteuid() == 0:
            subprocess.run(["chown", "-Rh", f"{_NOBODY}:{_NOBODY}", self.folder], check=True)

    def run(self, command: Sequence[str], seconds: float, stdin: int = subprocess.DEVNULL) -> Finished:
        limits = self.settings.limits
        bwrap = shutil.which("bwrap")
        if not bwrap:
            raise CannotRunError("no_bubblewrap")
        bounds = Bounds(
            seconds,
            limits.output_megabytes,
            limits.memory_megabytes,
            limits.processes,
            limits.disk_megabytes,
            self.folder,
        )
        # The sandbox's first process is ours: when it ends, the kernel ends all the others.
        first_process = ["--as-pid-1", "/bin/sh", "-c", '"$@"; exit $?', "sandbox"]
        line = [bwrap, *_isolation(), *self._files(), *first_process, *self._confinement(bwrap), *command]
        return supervise(line, bounds, env={}, stdin=stdin)

    def _files(self) -> list[str]:
        arguments = []
        folders = visible_folders(self.settings)
        for folder in _outermost(folders):
            arguments += _read_only(folder, _mount_point(folder))
        hidden = [folder for folder in _HIDDEN if folder.is_dir() and not folder.is_symlink()]
        for above in hidden:
            arguments += ["--tmpfs", str(above)]
            for folder in _outermost([one for one in folders if one.is_relative_to(above)]):
                arguments += _read_only(folder, folder)
        arguments += ["--dir", "/etc"]
        for name in _FROM_ETC:
            arguments += ["--ro-bind-try", f"/etc/{name}", f"/etc/{name}"]
        for inside, outside in self.mounts.items():
            arguments += _read_only(outside, inside)
        arguments += ["--proc", "/proc", "--dev", "/dev"]
        for device in self.devices:
            if not device.exists():
                raise CannotRunError("no_device_file", device=device)
            arguments += ["--dir", str(device.parent), "--dev-bind", str(device), str(device)]
        # GPU runtimes read the machine's topology; OpenMP reads the processors'.
        topology = "/sys" if self.devices else "/sys/devices/system"
        arguments += ["--dir", topology, "--ro-bind-try", topology, topology]
        size = str(_SHARED_MEMORY_MEGABYTES * MEGABYTE)
        arguments += ["--perms", "1777", "--size", size, "--tmpfs", "/dev/shm"]
        arguments += ["--bind", str(self.folder), JOB, "--symlink", f"{JOB}/tmp", "/tmp"]
        for name in (*map(str, hidden), "/dev", "/"):
            arguments += ["--remount-ro", name]
        return [*arguments, "--chdir", "/"]

    def _confinement(self, bwrap: str) -> list[str]:
        limits = self.settings.limits
        command = []
        if os.geteuid() == 0:
            # A process limit does not bind root.
            groups = ",".join({str(device.stat().st_gid) for device in self.devices} - {"0"})
            command += ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--inh-caps=-all"]
            command += [f"--groups={groups}" if groups else "--clear-groups"]
            # Only a sandbox with a user namespace can forbid more of them, so nobody starts a second one.
            command += [bwrap, *_NO_USER_NAMESPACES, "--dev-bind", "/", "/"]
        # These limits stop a burst between two checks of the watchdog, which reports the breach.
        command += ["prlimit", "--core=0", f"--nproc={2 * limits.processes}"]
        command += [f"--fsize={2 * limits.disk_megabytes * MEGABYTE}"]
        env = {"PATH": SYSTEM_PATH, "HOME": "/tmp", "LC_ALL": "C.UTF-8", **self.env}
        return [*command, "env", "-i", *(f"{name}={value}" for name, value in env.items())]


def _isolation() -> list[str]:
    arguments = ["--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"]
    arguments += [f"--unshare-{kind}" for kind in ("ipc", "pid", "net", "uts", "cgroup-try")]
    if os.geteuid() == 0:
        # Only for `setpriv` to become nobody, which a user namespace of root's would not allow.
        return [*arguments, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    return [*arguments, *_NO_USER_NAMESPACES]


def require_sandbox(settings: RunnerSettings) -> None:
    with scratch_folder() as folder:
        sandbox = Sandbox(folder, settings)
        sandbox.prepare()
        finished = sandbox.run(["bash", "-c", f"touch {JOB}/probe"], seconds=30)
    if not finished.ok:
        raise CannotRunError("sandbox_does_not_start", error=finished.trouble)
