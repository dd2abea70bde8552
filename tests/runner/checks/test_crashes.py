"""Whether a crash is the one that is looked for."""

import pytest

from bot.model.facts import Crash
from bot.runner.checks.crashes import plain_difference


@pytest.mark.parametrize(
    ("form", "differs"), [("llvm::detail::PassModel<{}>::run", False), ("llvm::{}::visit", True)]
)
def test_frames_that_only_run_passes_tell_no_two_crashes_apart(form, differs):
    reported = Crash(frames=tuple(map(form.format, "ABCDE")))
    seen = Crash(frames=tuple(f"llvm::{name}::fold" for name in "VWXYZ"))
    assert bool(plain_difference(reported, seen, compiled_out=False)) == differs
