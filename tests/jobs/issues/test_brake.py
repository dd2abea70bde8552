"""Labels that the brake holds stay in sight until they are applied, dropped or needless."""

import pytest

from bot.store.health import queue_state
from tests.support.cli import run_cli
from tests.support.harness import BODY, LABELS

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture
def held(bot):
    bot.restart(labels={"issues_per_hour": 1})
    return [bot.triaged() for _ in range(3)][1:]


def count_held(bot):
    with bot.engine.connect() as connection:
        return queue_state(connection, 60).held_labels


def test_the_alarm_stays_on_while_labels_are_held(bot, github, held):
    bot.wait(days=2)
    assert count_held(bot) == 6
    assert run_cli("labels").stdout.splitlines() == [f"#{number}  {', '.join(LABELS)}" for number in held]
    assert "llvm-triage labels" in run_cli("jobs").stdout


@pytest.mark.parametrize("days", [0, 20])
def test_released_labels_pass_the_brake(bot, github, held, days):
    bot.wait(days=days)
    github.fail("POST .*/labels", "502")
    assert run_cli("labels", "--release", "all").returncode == 0
    bot.settle()
    bot.wait(seconds=20)
    assert [github.labels_on(number) for number in held] == [["new issue", *LABELS]] * 2
    assert run_cli("labels").stdout == "No label is held.\n"


def test_dropped_labels_never_go_out(bot, github, held):
    assert run_cli("labels", "--drop", f"#{held[0]}").returncode == 0
    bot.wait(hours=2)
    github.edit_issue(held[0], body=BODY + " Any news?")
    bot.settle()
    assert (github.labels_on(held[0]), count_held(bot)) == (["new issue"], 3)


def test_a_label_that_is_needless_now_is_no_longer_held(bot, github, held):
    github.close_issue(held[0])
    github.add_label(held[1], "openmp")
    bot.settle()
    assert count_held(bot) == 2
    github.remove_issue(held[1])
    bot.settle()
    assert count_held(bot) == 0


def test_a_number_with_no_held_label_is_refused_and_changes_nothing(bot, held):
    done = run_cli("labels", "--drop", held[0], "--drop", "99")
    assert (done.returncode, count_held(bot)) == (2, 6) and "issue 99" in done.stderr
