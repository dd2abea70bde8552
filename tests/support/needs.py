"""What some tests need from the machine. They skip for users, and never in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
CASES = ROOT / "tests/data/cases.jsonl"
# Set by `make check`, which leaves out whatever needs a compiler, a browser, the model or a server.
QUICK = bool(os.environ.get("QUICK_TESTS"))


def skip_if_quick():
    if QUICK:
        pytest.skip("left to `make test`")


def need(present, reason):
    skip_if_quick()
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def need_program(name):
    path = shutil.which(name)
    need(path, f"needs {name} on the PATH")
    return path


def shared(path):
    """A file of the reference data, which is not distributed with the project."""
    if not (SHARED / path).exists():
        pytest.skip(f"needs {path} of the reference data; see docs/development.md")
    return SHARED / path
