"""After an upgrade, what an older reader read is read again."""

import json

import pytest

from bot.model.facts import READER_VERSION, Facts
from bot.store.inbox import Job
from bot.store.reports import count_to_reread, fixed_by, reports, save_report
from bot.triage.understand import understand
from tests.support.cli import run_cli
from tests.support.embedding import NO_MODEL_TOML
from tests.support.harness import BODY

STEPS = "\n\n```c\nint main(void) { return 0; }\n```\n\n```\nclang -fopenmp test.c\n./a.out\n```\n"
CULPRIT = "5d1dc9fa043f8ee239cbc16347025a4f0831e132"


def read_badly_by_an_older_reader(bot):
    nothing = {"facts": Facts().model_dump_json(), "topics": "", "has_topic": False}
    with bot.engine.begin() as connection:
        connection.execute(reports.update().values(reader_version=READER_VERSION - 1, **nothing))


def left(bot):
    with bot.engine.connect() as connection:
        return count_to_reread(connection)


def test_facts_are_renewed_without_a_request_to_github(bot, github):
    number = bot.triaged()
    before, requests = bot.stored(number), len(github.sent(".*"))
    read_badly_by_an_older_reader(bot)
    assert (left(bot), bot.stored(number).facts.slowdown) == (1, None)
    bot.run("reread")
    assert (left(bot), bot.stored(number)) == (0, before)
    assert len(github.sent(".*")) == requests


def test_corrections_and_rerun_results_stay(bot, github):
    number = bot.triaged(body="The offloaded stencil is slow on gfx90a. 18 is fine." + STEPS)
    github.comment(number, f"/triage culprit={CULPRIT}", by="maintainer")
    github.comment(number, "/reproduce good=18 bad=19", by="maintainer")
    bot.settle()
    result = {"verdict": "reproduced", "kind": "slowdown", "reason": "slower", "ratio": 1.4}
    github.finish_run(max(github.runs), result=json.dumps(result))
    bot.settle()
    read_badly_by_an_older_reader(bot)
    bot.run("reread")
    facts = bot.stored(number).facts
    assert (facts.shas("culprit"), facts.slowdown) == ([CULPRIT], 1.4)


def test_it_goes_on_after_a_restart_and_shows_its_progress(bot, monkeypatch, caplog):
    monkeypatch.setattr("bot.analyst.backlog.BATCH", 2)
    numbers = [bot.triaged(body=f"{BODY} Run {run}.") for run in range(5)]
    read_badly_by_an_older_reader(bot)
    bot.services.queue.submit(Job("reread:1", "reread"))
    with caplog.at_level("INFO"):
        bot.attempt_one()
    assert "refreshing stored reports: 5 left" in caplog.text
    assert [bot.stored(number).facts.slowdown for number in numbers] == [None, None, None, 1.5, 1.5]
    bot.restart()
    bot.settle()
    assert [bot.stored(number).facts.slowdown for number in numbers] == [1.5] * 5
    assert bot.failures() == []


@pytest.mark.parametrize("how", ["deleted", "transferred"])
def test_an_issue_that_is_gone_stays_gone(bot, github, how):
    number = bot.triaged()
    github.remove_issue(number, how)
    bot.settle()
    read_badly_by_an_older_reader(bot)
    bot.run("reread")
    assert (left(bot), bot.stored(number).report.state, bot.stored(number).report.body) == (0, how, "")


def test_the_command_does_it_at_once(bot, tmp_path, monkeypatch):
    number = bot.triaged()
    read_badly_by_an_older_reader(bot)
    (tmp_path / "triage.toml").write_text(NO_MODEL_TOML)
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    said = run_cli("reread").stdout
    assert said == "Read 1 report again.\nLabels, similar reports and the search are now up to date.\n"
    assert bot.stored(number).facts.slowdown == 1.5
    assert run_cli("reread").stdout == "Read 0 reports again.\n"


def test_a_report_that_the_reader_fails_on_holds_up_no_other(bot, monkeypatch, caplog):
    readable, unreadable = bot.triaged(), bot.triaged()
    read_badly_by_an_older_reader(bot)
    monkeypatch.setattr(
        "bot.history.history.understand",
        lambda report, known: understand(report, known) if report.number == readable else 1 / 0,
    )
    bot.run("reread")
    assert (left(bot), bot.stored(readable).facts.slowdown) == (0, 1.5)
    assert f"report {unreadable} keeps its old facts" in caplog.text


def test_a_fix_that_an_older_reader_saw_is_taken_back(bot, github):
    issue, pull = bot.triaged(), github.merge_pull("Tidy the stencil", "Unrelated to any issue.")
    bot.settle()
    with bot.engine.begin() as connection:
        save_report(connection, bot.stored(pull).report, Facts(closes=(issue,)), ())
        connection.execute(reports.update().values(reader_version=READER_VERSION - 1))
        assert fixed_by(connection, issue, Facts()) == f"#{pull}"
    bot.run("reread")
    with bot.engine.connect() as connection:
        assert fixed_by(connection, issue, Facts()) is None
