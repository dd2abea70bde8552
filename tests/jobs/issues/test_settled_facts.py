"""What GitHub refuted stays refuted, whichever way the report is read again."""

import json

import pytest

from bot.model.formats import decode_plan
from bot.model.report import Report
from bot.store.decisions import load_decision
from bot.store.reports import reports
from bot.store.state import state
from bot.store.watches import watches
from tests.support.cli import run_cli
from tests.support.embedding import NO_MODEL
from tests.support.harness import BODY, STEPS, TITLE
from tests.web.dashboard.site import serving

FOREIGN = "4f1c9a7be02d5c3868aa"
pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def _without_a_model(bot, github):
    bot.restart(similar={"model": NO_MODEL})
    github.commit("First")


def execute(bot, statement):
    with bot.engine.begin() as connection:
        connection.execute(statement)


def decision(bot, number):
    with bot.engine.connect() as connection:
        return load_decision(connection, number)


def reproduce(bot, number):
    bot.github.comment(number, "/reproduce", by="maintainer")
    bot.settle()


def pairs_sent(github):
    plans = [decode_plan(run["inputs"]["plan"]) for run in github.runs.values()]
    return [(plan.builds.good, plan.builds.bad) for plan in plans]


def imported(bot, number):
    bot.services.analyst.history.add([bot.stored(number).report.model_copy(update={"assignees": ("one",)})])
    bot.run("reread")


def read_after_an_upgrade(bot, _number):
    execute(bot, reports.update().values(reader_version=0))
    bot.run("reread")


def edited_while_unwatched(bot, number):
    bot.wait(days=60)
    execute(bot, watches.delete())
    bot.github.edit_issue(number, title=f"{TITLE} again")
    bot.settle()
    assert decision(bot, number).comment is None


def edited_during(fault):
    def edit(bot, number):
        execute(bot, state.delete().where(state.c.key.startswith("change:")))
        asked = len(bot.github.sent("GET .*/commits/.*"))
        bot.github.fail("GET .*/commits/.*", fault, times=50)
        bot.github.edit_issue(number, title=f"{TITLE} again")
        bot.settle()
        assert len(bot.github.sent("GET .*/commits/.*")) > asked
        assert decision(bot, number).title.endswith("again")

    return edit


@pytest.mark.parametrize(
    "then",
    [imported, read_after_an_upgrade, edited_while_unwatched, edited_during("502"), edited_during("429")],
    ids=["import", "upgrade", "no look-ups", "outage", "rate limit"],
)
def test_what_github_settled_stays_settled(bot, github, then):
    older, newer, fork = github.commit("Older"), github.commit("Newer"), github.commit("Mine", branch=None)
    body = (
        f"{BODY}\n\nBisected to {FOREIGN}.\n\nThe culprit is {fork}.\n\nIt began between {newer} and {older}."
    )
    number = bot.triaged(body=body)
    settled = bot.stored(number).facts
    assert (settled.culprits, settled.guessed_culprits, settled.shas("good")) == ([], [fork], [older])
    then(bot, number)
    imported(bot, number)
    assert bot.stored(number).facts.commits == decision(bot, number).facts.commits == settled.commits


@pytest.mark.parametrize("kind", ["upstream", "foreign", "fork"])
def test_only_a_culprit_that_holds_links_and_has_a_page(bot, github, kind):
    sha = (
        FOREIGN if kind == "foreign" else github.commit("Fold", branch="main" if kind == "upstream" else None)
    )
    older = bot.triaged(body=f"{BODY}\n\nBisected to {sha}.")
    imported(bot, older)
    other = {"title": "[CUDA] A link error", "body": f"A symbol is undefined. Bisected to {sha}."}
    newer = bot.triaged(**other)
    bot.services.analyst.history.add([Report(number=newer + 100, **other)])
    bot.run("reread")
    for number in (newer, newer + 100):
        linked = [match.number for match in decision(bot, number).similar if match.linked]
        assert (older in linked) == (kind == "upstream")
    with serving(bot.engine) as site:
        assert (TITLE in site.words(f"/culprits/{sha}", "main")) == (kind == "upstream")


def test_an_answer_about_a_commit_that_was_edited_out_is_dropped(bot, github):
    number = bot.triaged(body=f"{BODY}\n\nBisected to {github.commit('Fold')}.")
    github.edit_issue(number, body=BODY)
    bot.settle()
    assert decision(bot, number).changes.resolved == ()


def test_a_bisection_takes_the_place_of_a_refuted_culprit(bot, github):
    number, found = bot.triaged(body=f"{BODY}\n\nBisected to {FOREIGN}.{STEPS}"), github.commit("Fold")
    reproduce(bot, number)
    assert pairs_sent(github) == [("18", "19")]
    result = {"verdict": "reproduced", "kind": "slowdown", "reason": "slower", "first_bad": found}
    github.finish_run(max(github.runs), result=json.dumps(result))
    bot.settle()
    assert bot.stored(number).facts.culprits == [found]


@pytest.mark.parametrize(("title", "body"), [(TITLE, BODY), ("Clang crashes", "It crashes on this file.")])
def test_a_rerun_gets_a_range_the_right_way_round(bot, github, title, body):
    older, newer = github.commit("Older"), github.commit("Newer")
    reproduce(bot, bot.triaged(title, f"{body}\n\nIt began between {newer} and {older}.{STEPS}"))
    assert pairs_sent(github) == [(older, newer)]


def test_a_rerun_waits_for_github_rather_than_guess_the_order(bot, github):
    older, newer = github.commit("Older"), github.commit("Newer")
    number = bot.triaged("Clang crashes", f"It began between {newer} and {older}.{STEPS}")
    github.fail("GET .*/commits/.*", "429")
    reproduce(bot, number)
    bot.wait(minutes=4)
    assert pairs_sent(github) == [(older, newer)]


def test_a_rerun_falls_back_on_the_releases_when_the_culprit_is_a_forks(bot, github):
    reproduce(bot, bot.triaged(body=f"{BODY}\n\nBisected to {github.commit('Mine', branch=None)}.{STEPS}"))
    assert pairs_sent(github) == [("18", "19")]


def test_the_reproduce_command_plans_from_the_same_facts(github, tmp_path):
    older, newer = github.commit("Older"), github.commit("Newer")
    (tmp_path / "report.md").write_text(f"# {TITLE}\n\nIt began between {newer} and {older}.{STEPS}")
    shown = run_cli("reproduce", str(tmp_path / "report.md"), "--plan", "--json").stdout
    assert f'"good":"{older}"' in shown and f'"bad":"{newer}"' in shown
