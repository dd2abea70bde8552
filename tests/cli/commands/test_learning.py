"""`import`, `train` and `evaluate`, as an operator runs them."""

import json

import pytest

from bot.model.report import Report
from tests.support.cli import run_cli
from tests.support.embedding import NO_MODEL_TOML
from tests.support.histories import about, labelled, unrelated


@pytest.fixture(autouse=True)
def _without_the_model(monkeypatch, tmp_path):
    (tmp_path / "triage.toml").write_text(NO_MODEL_TOML)
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))


def lines(reports):
    fields = {"number", "title", "body", "labels"}
    return "".join(report.model_dump_json(include=fields) + "\n" for report in reports).encode()


def analyzed(report):
    return json.loads(run_cli("analyze", "--json", "-", stdin=lines([report])).stdout)


def test_import_is_repeatable_and_keeps_the_good_reports_beside_a_bad_one():
    first = run_cli("import", "-", stdin=b'{"title": "No number"}\n' + lines(unrelated()))
    assert (first.returncode, first.stdout[:9]) == (2, "10 added,")
    assert "number" in first.stderr
    again = run_cli("import", "-", stdin=lines(unrelated()))
    assert (again.returncode, again.stdout[:32]) == (0, "0 added, 0 updated, 10 unchanged")
    assert "10 will be embedded when the model can be loaded" in again.stderr


def test_without_the_model_there_are_still_labels_and_links():
    older = Report(
        number=50,
        title="[OpenMP] Taskloop deadlocks with nested tasks",
        body="libomp hangs since commit 5d1dc9fa043f.",
    )
    run_cli("import", "-", stdin=lines([*unrelated(), older]))
    decision = analyzed(older.model_copy(update={"number": 51}))
    assert [label["name"] for label in decision["labels"]] == ["openmp"]
    assert [match["number"] for match in decision["similar"] if match["linked"]] == [50]


def test_evaluate_stores_no_model_and_train_does():
    run_cli("import", "-", stdin=lines(labelled(150)))
    heading, *rows = (line.split() for line in run_cli("evaluate").stdout.splitlines())
    assert heading[-2:] == ["From", "0.9"]
    assert [row[4:7] for row in rows if row[:2] == ["lld", "learned"]] == [["1.00", "/", "1.00"]]
    assert analyzed(about("lld", 500))["suggested_labels"] == []

    assert run_cli("train").stdout.endswith("The new model is in use.\n")
    assert [label["name"] for label in analyzed(about("lld", 500))["suggested_labels"]] == ["lld"]


def test_evaluate_gives_a_line_of_json_for_each_label():
    run_cli("import", "-", stdin=lines([Report(number=1, title="[OpenMP] It hangs", labels=("openmp",))]))
    results = {
        row["label"]: row for row in map(json.loads, run_cli("evaluate", "--json").stdout.splitlines())
    }
    as_set = {"threshold": None, "given": 1, "right": 1, "precision": 1, "recall": 1}
    assert results["openmp"]["scores"][0] == as_set


def test_an_empty_history_is_no_error():
    trained, evaluated = run_cli("train"), run_cli("evaluate")
    assert (trained.returncode, evaluated.returncode, evaluated.stdout) == (0, 0, "")
    assert "No label has enough examples" in trained.stdout
    assert "Run `sync` or `import` first" in evaluated.stderr
