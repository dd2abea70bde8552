"""The stored history stays true, whatever the order of events."""

from datetime import timedelta
from functools import partial

import pytest
import sqlalchemy as sa

from bot.model.clock import now
from bot.model.report import Comment, Report
from bot.store.actions import actions
from bot.store.inbox import inbox
from bot.store.reports import fixed_by
from bot.store.retention import prune
from bot.store.schema import all_tables
from tests.support.harness import BODY, LABELS, TITLE


def test_closing_reopening_and_labelling_are_followed(bot, github):
    number = bot.triaged()
    github.close_issue(number)
    bot.wait(seconds=2)
    assert bot.stored(number).report.state == "closed"

    github.reopen_issue(number)
    github.remove_label(number, "new issue")
    bot.settle()
    assert (bot.stored(number).report.state, list(bot.stored(number).report.labels)) == ("open", LABELS)


def test_a_fixed_regression_that_returns_is_a_possible_recurrence(bot, github):
    body = BODY + " The kernel is `__omp_offloading_10_2f__Z13stencil_sweepPdi_l42`."
    first = bot.triaged(body=body)
    fix = github.commit("Fix the stencil")
    github.close_issue(first, commit=fix)
    bot.wait(days=1)

    [comment] = github.own_comments(bot.triaged(body=body))
    assert f"[#{first}](https://redirect.github.com/" in comment
    assert f"fixed by [`{fix[:10]}`]" in comment and "possible recurrence" in comment


def test_a_merged_pull_request_is_remembered_and_left_alone(bot, github):
    number = github.merge_pull("Speed up waits", "Fixes #9", ["llvm/lib/Target/AMDGPU/SIInsertWaitcnts.cpp"])
    bot.settle()
    stored = bot.stored(number)
    assert (stored.report.kind, stored.facts.closes) == ("pull", (9,))
    assert "amdgpu" in stored.topics
    assert github.writes == []


def test_a_late_delivery_does_not_undo_a_newer_one(bot, github):
    number = github.open_issue("A question", "first")
    bot.clock.shift(5)
    github.edit_issue(number, body="second")
    bot.receive(*reversed(github.take_deliveries()))
    bot.settle()
    assert bot.stored(number).report.body == "second"


@pytest.mark.parametrize("how", ["deleted", "transferred"])
def test_the_text_of_an_issue_that_is_gone_is_dropped_for_good(bot, github, engine, how):
    number = github.open_issue(TITLE + " in Zanzibar", BODY + " The kernel `_Z8zanzibarv` is slow.")
    [opened] = github.outbox
    github.comment(number, "Also in Zanzibar.")
    bot.settle()
    github.remove_issue(number, how)
    bot.settle()
    opened.guid = "a late copy"
    bot.receive(opened)
    bot.settle()

    assert bot.stored(number).report.state == how
    with engine.connect() as connection:
        everything = [connection.execute(table.select()).all() for table in all_tables().tables.values()]
    assert "zanzibar" not in str([tuple(row) for rows in everything for row in rows]).lower()


@pytest.mark.parametrize("how", ["deleted", "transferred"])
def test_an_issue_that_vanished_without_a_webhook_gets_no_write(bot, github, how):
    number = github.open_issue(TITLE, BODY)
    github.gone[number] = how
    bot.settle()
    assert github.writes == []
    assert bot.stored(number).report.state == how


def test_it_never_triages_its_own_digest(bot, github):
    number = bot.triaged(body=f"<!--IGNORE-->\n<!-- llvm-triage digest -->\n{BODY}")
    assert bot.stored(number) is None
    assert github.requests == []


def test_after_downtime_it_catches_up_on_recent_issues_only(bot, github):
    before_going_live = github.open_issue(TITLE, BODY, at=now() - timedelta(days=1))
    too_old = github.open_issue(TITLE, BODY)
    bot.wait(days=8, hears=False)
    for number in (before_going_live, too_old):
        github.comment(number, "Any news?")
    missed = github.open_issue(TITLE, BODY)
    pull = github.merge_pull("[AMDGPU] Faster waits")
    bot.wait(hours=1, hears=False)

    bot.run("catch_up")
    bot.run("catch_up")
    assert [len(github.own_comments(number)) for number in (before_going_live, too_old, missed)] == [0, 0, 1]
    assert github.labels_on(missed) == ["new issue", *LABELS]
    assert bot.stored(too_old).report.comments[0].body == "Any news?"
    assert bot.stored(pull).report.kind == "pull"


def test_old_deliveries_and_logs_are_pruned(bot, engine):
    bot.triaged()
    with engine.begin() as connection:
        prune(connection, now() + timedelta(seconds=1))
        assert connection.scalars(sa.select(inbox.c.id)).all() == []
        assert set(connection.scalars(sa.select(actions.c.kind))) == {"label"}


def test_a_deleted_issue_is_taken_out_of_other_comments(bot, github, engine):
    culprit = f" I bisected it to {github.commit('Unroll less')}."
    older, newer = bot.triaged(f"Confidential {TITLE}", BODY + culprit), bot.triaged(body=BODY + culprit)
    assert "Confidential" in github.own_comments(newer)[0]

    github.remove_issue(older)
    bot.settle()

    assert "Confidential" not in github.own_comments(newer)[0]
    with engine.connect() as connection:
        for table in all_tables().tables.values():
            assert "Confidential" not in str(connection.execute(table.select()).all())


def test_catching_up_finds_a_lost_reply_behind_a_later_delivery(bot, github):
    number = bot.triaged()
    github.comment(number, "/triage slowdown=4", by="maintainer")
    bot.wait(seconds=5, hears=False)
    github.add_label(number, "cuda")
    bot.settle()
    bot.run("catch_up")
    assert "4.00×" in github.own_comments(number)[0]


def test_catching_up_finds_a_merged_pull_request(bot, github):
    number = github.merge_pull("[AMDGPU] Spill less")
    bot.settle(hears=False)
    bot.run("catch_up")
    assert bot.stored(number).report.merged_at


def test_the_issues_of_a_later_dry_run_are_left_alone_too(bot, github):
    bot.restart(env=github.app_env | {"TRIAGE_DRY_RUN": "1"})
    bot.triaged()
    bot.restart()
    bot.run("catch_up")
    assert github.writes == []


def test_a_fix_that_did_not_hold_is_not_named(bot, github, engine):
    number = bot.triaged()
    for change in (
        partial(github.close_issue, commit="1" * 40),
        github.reopen_issue,
        partial(github.close_issue, commit="f" * 40),
    ):
        change(number)
        bot.wait(seconds=5)
    with engine.connect() as connection:
        assert fixed_by(connection, number, bot.stored(number).facts) == "f" * 40


def test_an_issue_inherits_no_replies_from_another_trackers_report_of_its_number(bot):
    reply = Comment(id=1, body="/triage slowdown=9x", maintainer=True)
    bot.services.analyst.history.add(
        [Report(number=7, title="Theirs", tracker="ROCm/HIP", comments=(reply,))]
    )
    stored = bot.stored(bot.triaged(number=7))
    assert (stored.report.tracker, stored.report.comments, stored.facts.slowdown) == (None, (), 1.5)
