"""Steps that never end. Their limits are short here, and no test measures a time."""

from itertools import count

import pytest

from bot.model.plan import Step
from bot.runner.checks import failure
from tests.support.reruns import fence

SLEEPS = "#include <unistd.h>\nint main(void) { if (__clang_major__ == 19) pause(); }"
# Stands for a compiler that spins: 19 waits for ever to read its input.
WAITS = '#if __clang_major__ == 19\n#include "pipe.h"\n#endif\nint x;'
COMPILE = "test -p pipe.h || mkfifo pipe.h\nclang -c repro.c"


@pytest.fixture
def impatient(configure):
    return configure(limits={"hang_seconds": 2, "job_seconds": 300}, timing={"max_pairs": 5})


@pytest.mark.parametrize(
    ("title", "verdict"),
    [
        ("Valid code fails to compile", "inconclusive"),
        ("Compile time is 50x slower", "reproduced"),
        ("Compile time is 10% slower", "inconclusive"),
    ],
)
def test_a_compile_that_spins_is_stopped_by_the_other_builds_time(reproduce, impatient, title, verdict):
    result = reproduce(title, fence(WAITS, "c"), impatient, good="15", bad="19", script=COMPILE)
    assert (result.verdict, [run.outcome for run in result.runs]) == (verdict, ["ok", "timeout"])
    assert result.reason.startswith("on 19, a step is still running after")
    assert result.reason.endswith(" s on 15")


def test_a_program_that_never_ends_is_no_wrong_result(reproduce, impatient):
    result = reproduce("Miscompile at -O2", fence(SLEEPS, "c"), impatient, good="15", bad="19")
    assert (result.verdict, "still running" in result.reason) == ("inconclusive", True)


def test_a_step_that_is_long_on_both_builds_gets_its_time(reproduce, impatient):
    source = fence("#if __clang_major__ == 19\n#error gone\n#endif\nint x;", "c")
    script = "sleep 3\nclang -c repro.c"
    result = reproduce("Valid code fails to compile", source, impatient, good="15", bad="19", script=script)
    assert result.verdict == "reproduced"


def test_a_crash_is_found_after_a_spin(reproduce, impatient, monkeypatch):
    runs, observe = count(1), failure.observe

    def spin_at_first(side, case):
        header = "mkfifo pipe.h" if next(runs) == 1 else "echo '#pragma clang __debug crash' >pipe.h"
        return observe(side, case.with_steps([Step(command=header), *case.steps]))

    monkeypatch.setattr(failure, "observe", spin_at_first)
    script = "clang -c repro.c"
    result = reproduce("Assertion in Sema", fence(WAITS, "c"), impatient, good="15", bad="19", script=script)
    assert (result.verdict, [one.code for one in result.notes]) == ("reproduced", ["crashes_or_spins"])
