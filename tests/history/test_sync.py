from datetime import UTC, datetime, timedelta

import pytest

from bot.github.client import Repository
from bot.history.sync import Sync
from bot.settings.server import load_settings
from bot.store.reports import load_report
from tests.support.cli import run_cli
from tests.support.embedding import NO_MODEL_TOML
from tests.support.harness import BODY, TITLE

pytestmark = pytest.mark.slow

LISTING = "GET /repos/llvm/llvm-project/issues"
START = datetime(2024, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _settings(github, monkeypatch, tmp_path):
    (tmp_path / "triage.toml").write_text(NO_MODEL_TOML)
    for name, value in (github.token_env | {"TRIAGE_CONFIG": str(tmp_path / "triage.toml")}).items():
        monkeypatch.setenv(name, value)


def fill(github, count):
    for number in range(1, count + 1):
        github.open_issue(f"Report {number}", number=number, at=START + timedelta(minutes=number))


def stored(engine, number):
    with engine.connect() as connection:
        found = load_report(connection, number)
    return found and found.report


def test_it_reads_issues_replies_and_merged_pulls_and_writes_nothing(github, engine):
    issue = github.open_issue(TITLE, BODY)
    for login in ("maintainer", "llvmbot", "ci[bot]"):
        github.comment(issue, "Seen too.", by=login)
    recent, old = github.merge_pull("Recent"), github.merge_pull("Old", at=START - timedelta(days=1))

    done = run_cli("sync", "--since", "2024-01-01")

    assert done.returncode == 0 and "1 issues, 1 merged pull requests" in done.stdout
    assert [comment.author for comment in stored(engine, issue).comments] == ["maintainer"]
    assert (stored(engine, recent).kind, stored(engine, old)) == ("pull", None)
    assert not github.writes

    run_cli("sync", "--since", "2023-01-01")
    assert stored(engine, old).kind == "pull"
    assert len(stored(engine, issue).comments) == 1


def test_it_resumes_after_an_interruption_and_is_incremental_afterwards(github, engine):
    fill(github, 250)
    faults = iter([None, None, "denied"])  # the repository, then two pages
    github.random_fault = lambda: next(faults, None)
    assert run_cli("sync").returncode == 1
    assert stored(engine, 100) and not stored(engine, 101)

    assert "151 issues" in run_cli("sync").stdout  # the last one read is asked for again
    github.edit_issue(3, title="Edited")
    assert "2 issues" in run_cli("sync").stdout
    assert stored(engine, 3).title == "Edited"


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.parametrize("fault", ["403", "502"])
def test_it_waits_out_a_rate_limit_or_a_failure(github, engine, fault):
    fill(github, 3)
    github.fail(LISTING, fault)
    assert "3 issues" in run_cli("sync").stdout
    assert len(github.sent(LISTING)) == 2


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_it_pages_past_ten_thousand_at_one_request_a_page(github, engine):
    class Shelf(list):
        add = list.extend

    fill(github, 10_150)
    shelf, settings = Shelf(), load_settings()

    Sync(engine, Repository("llvm/llvm-project", settings, engine), shelf, START).run(lambda *progress: None)

    assert [report.number for report in shelf] == list(range(1, 10_151))
    assert len(github.sent(LISTING)) == 102


def test_without_credentials_it_says_which_to_set(monkeypatch):
    monkeypatch.delenv("TRIAGE_GITHUB_TOKEN")
    done = run_cli("sync")
    assert done.returncode == 2 and "TRIAGE_GITHUB_TOKEN" in done.stderr


def test_a_correction_counts_only_from_a_person_with_the_role(github, engine):
    for login in ("maintainer", "member"):
        github.comment(github.open_issue(TITLE, BODY), "/triage slowdown=9", by=login, association="MEMBER")
    run_cli("sync")
    assert [stored(engine, number).comments[0].maintainer for number in (1, 2)] == [True, False]


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_it_reads_each_issues_comments_when_the_listing_of_all_keeps_failing(github, engine, monkeypatch):
    monkeypatch.setattr("bot.history.sync.time.sleep", lambda seconds: None)
    fill(github, 230)
    for number in range(1, 231, 2):
        github.comment(number, f"Reply to {number}")
    github.fail("GET .*/issues/comments", "502", times=5)
    github.fail("GET .*/issues/3/comments", "502")
    github.fail("GET .*/issues/229/comments", "denied")

    assert run_cli("sync").returncode == 1
    assert run_cli("sync").returncode == 0

    assert len(github.sent("GET .*/issues/comments")) == 5
    assert not github.sent("GET .*/issues/2/comments")
    assert all(stored(engine, number).comments[0].body == f"Reply to {number}" for number in range(1, 231, 2))
    github.comment(2, "A later reply")
    run_cli("sync")
    assert stored(engine, 2).comments and not github.sent("GET .*/issues/2/comments")
