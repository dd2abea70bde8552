"""`llvm-triage reproduce`."""

import json

import pytest

from tests.support.cli import run_cli
from tests.support.needs import need_program
from tests.support.reruns import fence, release

REPORT = "Fails to compile\n" + fence("#if __clang_major__ > 15\n#error gone\n#endif\nint x;", "c")


def reproduce(*arguments, report=REPORT):
    return run_cli("reproduce", *arguments, "-", stdin=report.encode())


def test_json_has_the_verdict_and_each_toolchain_as_it_was_asked_for():
    need_program("bwrap"), release(15), release(19)
    done = reproduce("--good", "15", "--bad", "19", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["verdict"], result["kind"]) == (0, "reproduced", "error")
    assert [(run["toolchain"], run["outcome"]) for run in result["runs"]] == [("15", "ok"), ("19", "error")]


def test_a_verdict_that_was_printed_early_is_not_repeated():
    need_program("bwrap"), release(15), release(19)
    reply = reproduce("--good", "15", "--bad", "19").stdout
    assert (reply.count("**Reproduced:**"), "15` passes.\n\nFrom the log of `19`" in reply) == (1, True)


def test_a_plan_is_shown_without_a_toolchain_to_run_it():
    done = reproduce("--plan", "--good", "absent")
    assert done.returncode == 0
    assert "clang repro.c -c" in done.stdout


def test_a_report_that_lacks_a_reproducer_is_no_failure_of_the_command():
    done = reproduce(report="It is slow\n\nVery.")
    assert (done.returncode, "Could not run" in done.stdout) == (0, True)
    assert "the report lacks `source code" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "report"),
    [
        (["--good", "a b"], REPORT),
        (["--script", "absent.sh"], REPORT),
        ([], '[{"title": "a"}, {"title": "b"}]'),
    ],
)
def test_bad_input_is_one_line_and_status_2(arguments, report):
    done = reproduce(*arguments, report=report)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
