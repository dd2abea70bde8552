"""Real builds of 21 and 22 with assertions: llc, opt and mlir-opt, and no clang. Run this to fetch them."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

from platformdirs import user_cache_path

from tests.support.needs import need

FOLDER = user_cache_path("llvm-triage-tests") / "assertion-builds"
_PINS = Path(__file__).with_suffix(".txt")


def assertion_build(major):
    """The toolchain's folder. All tests share it, so none may change it."""
    folder = FOLDER / str(major)
    need((folder / "bin/mlir-opt").exists(), "needs `.venv/bin/python -m tests.support.assertion_builds`")
    return folder


def _fetch(major, work):
    pins = [line for line in _PINS.read_text().splitlines() if f"=={major}." in line]
    (work / "pins.txt").write_text("\n".join(pins))
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes", "--requirement=pins.txt"]
    subprocess.run([sys.executable, "-m", "pip", "download", *options], cwd=work, check=True)
    for wheel in work.glob("*.whl"):
        with ZipFile(wheel) as archive:
            archive.extractall(work)
    for part in ("bin", "lib"):
        shutil.copytree(work / "mlir" / part, work / "llvm" / part, dirs_exist_ok=True)
    subprocess.run(["chmod", "-R", "a+rx", work / "llvm"], check=True)
    (work / "llvm").rename(FOLDER / str(major))


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for major in (21, 22):
        if not (FOLDER / str(major)).exists():
            with tempfile.TemporaryDirectory(dir=FOLDER) as work:
                _fetch(major, Path(work))
