"""What a file says of its reports' tracker and replies."""

import json

import pytest

from bot.store.reports import load_report
from tests.digest.stories import CRASH, CULPRIT, FIX, WEEK, day, numbers
from tests.support.cli import run_cli
from tests.support.embedding import NO_MODEL_TOML


@pytest.fixture
def run(story, tmp_path, monkeypatch):
    (tmp_path / "triage.toml").write_text(NO_MODEL_TOML)
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))

    def run(command, *reports):
        usual = {"title": CRASH, "state": "open", "created_at": day(1).isoformat()}
        done = run_cli(command, "-", stdin=json.dumps([usual | report for report in reports]).encode())
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_digest_links_each_report_to_its_own_tracker(run, story):
    run(
        "import",
        {"number": 1, "html_url": "https://github.com/LLVM/llvm-project/issues/1"},
        {"number": 2, "url": "https://api.github.com/repos/ROCm/aomp/issues/2"},
        {"number": 3, "repo": "pocl/pocl", "body": f"Bisected to {CULPRIT}."},
        {"number": 4, "repository": {"nameWithOwner": "intel/llvm"}},
        {"number": 5, "repo": "not [a](name)"},
    )
    assert story.digest().trackers == {2: "ROCm/aomp", 3: "pocl/pocl", 4: "intel/llvm"}
    for form in ("md", "html", "txt"):
        text = run_cli("digest", "--week", WEEK, "--format", form).stdout
        assert "llvm/llvm-project/issues/1" in text and "github.com/ROCm/aomp/issues/2" in text
        assert "llvm-project/issues/2" not in text and "/commit/" not in text and CULPRIT[:10] in text


def test_a_comment_cites_another_trackers_report_there(run):
    body = f"Bisected to {CULPRIT}."
    run("import", {"number": 3, "repo": "pocl/pocl", "state": "closed", "body": f"{body} Fixed by {FIX}."})
    comment = run("analyze", {"number": 9, "body": body})
    assert "`pocl/pocl` [#3](https://redirect.github.com/pocl/pocl/issues/3)" in comment
    assert FIX not in comment


def test_a_report_whose_replies_were_left_out_is_not_called_unanswered(run, story):
    run("import", {"number": 1, "comments": 3}, {"number": 2, "comments": 0})
    assert numbers(story.digest().needs_person) == [2]


@pytest.mark.parametrize("is_ours_first", [True, False])
def test_another_trackers_report_never_replaces_or_joins_ours(run, engine, is_ours_first):
    ours = {"number": 7, "title": "Ours", "updated_at": day(1).isoformat()}
    theirs = {"number": 7, "title": "Theirs", "repo": "pocl/pocl", "updated_at": day(2).isoformat()}
    theirs |= {"labels": ["theirs"], "comments": [{"body": "Their reply."}]}
    done = run_cli("import", "-", stdin=json.dumps([ours, theirs][:: 1 if is_ours_first else -1]).encode())
    assert ("pocl/pocl#7: another tracker's report has this number" in done.stderr) == is_ours_first
    with engine.connect() as connection:
        kept = load_report(connection, 7).report
    assert (kept.title, kept.tracker, kept.labels, kept.comments) == ("Ours", None, None, ())
