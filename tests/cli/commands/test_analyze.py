"""`analyze`, and the Python interface that does the same."""

import json

from bot.api import Report, Triager
from tests.support.cli import run_cli
from tests.support.harness import BODY, LABELS, TITLE

ISSUE = json.dumps({"number": 7, "title": TITLE, "body": BODY})


def test_json_has_the_documented_shape_and_nothing_is_stored(tmp_path):
    done = run_cli("analyze", "-", "--json", stdin=ISSUE.encode())

    decision = json.loads(done.stdout)
    assert (decision["number"], decision["kind"]) == (7, "issue")
    assert decision["topics"] == ["openmp", "amdgpu", "performance"]
    assert [label["name"] for label in decision["labels"] if label["evidence"]] == LABELS
    assert decision["suggested_labels"] == decision["similar"] == []
    assert decision["facts"]["llvm_versions"] == {"good": ["18"], "bad": ["19"]}
    assert (
        decision["facts"]["timings"][0].items()
        >= {"before": 2, "after": 3, "unit": "s", "ratio": 1.5}.items()
    )
    assert list(tmp_path.iterdir()) == []


def test_a_bad_report_takes_its_place_among_the_others():
    done = run_cli("analyze", "-", "missing.json", "--json", stdin=f"{ISSUE}\n{{\n{ISSUE}".encode())

    assert ["error" in json.loads(line) for line in done.stdout.splitlines()] == [False, True, False, True]
    assert "standard input, line 2" in done.stderr and "missing.json" in done.stderr
    assert done.returncode == 2


def test_plain_output_shows_the_comment_and_no_control_characters():
    done = run_cli("analyze", "-", stdin=f"{TITLE} \x1b[2J\n{BODY}".encode())
    assert "which read: slowdown 1.50×" in done.stdout and "\x1b" not in done.stdout


def test_python_gives_what_the_command_gives():
    with Triager() as triager:
        decision = triager.analyze(Report(number=7, title=TITLE, body=BODY))
    assert decision.model_dump(mode="json") == json.loads(
        run_cli("analyze", "-", "--json", stdin=ISSUE.encode()).stdout
    )
