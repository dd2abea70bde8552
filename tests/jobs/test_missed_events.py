"""What happened while the bot was down, one kind at a time."""

import pytest

from bot.model.clock import now
from bot.model.report import Report
from bot.store.events import subjects
from bot.store.reports import fixed_by
from tests.support.fake_github import api
from tests.support.harness import BODY, STEPS, TITLE

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]

CULPRIT = " I bisected it to 5d1dc9fa043f8ee239cbc16347025a4f0831e132."


@pytest.fixture
def issue(bot):
    number = bot.triaged(body=BODY + STEPS)
    bot.wait(minutes=1)
    return number


def come_back(bot):
    bot.wait(hours=1, hears=False)
    bot.run("catch_up")


def test_a_reopening_undoes_the_fix(bot, github, engine, issue):
    github.close_issue(issue, commit="1" * 40)
    github.merge_pull("Mend it", f"Fixes #{issue}")
    bot.wait(minutes=1)
    github.reopen_issue(issue)
    bot.clock.shift(60)
    github.close_issue(issue)
    come_back(bot)
    with engine.connect() as connection:
        assert fixed_by(connection, issue, bot.stored(issue).facts) is None


def test_a_removed_label_is_recorded(bot, github, engine, issue):
    github.remove_label(issue, "performance")
    come_back(bot)
    with engine.connect() as connection:
        assert subjects(connection, issue, "unlabeled") == {"performance"}


@pytest.mark.parametrize("pages", [10, 1])
def test_a_deleted_issue_is_no_longer_quoted(bot, github, monkeypatch, pages):
    """With one page a turn, the listing has not reached it yet."""
    monkeypatch.setattr("bot.jobs.issues.deleted_issues.PAGES_AT_ONCE", pages)
    monkeypatch.setattr("bot.github.client.PAGE_SIZE", 1)
    body = f"{BODY} I bisected it to {github.commit('Unroll less')}."
    older = bot.triaged(f"Confidential {TITLE}", body)
    bot.wait(minutes=1)
    newer = bot.triaged(body=body)
    bot.wait(minutes=1)
    bot.triaged("A typo", "")
    assert "Confidential" in github.own_comments(newer)[0]
    github.remove_issue(older)
    github.lock_issue(newer)
    come_back(bot)
    assert "Confidential" not in github.own_comments(newer)[0]


def test_the_sweep_reaches_every_stored_issue_in_turns(bot, github, monkeypatch):
    monkeypatch.setattr("bot.jobs.issues.deleted_issues.PAGES_AT_ONCE", 1)
    monkeypatch.setattr("bot.jobs.issues.deleted_issues.CHECKS_AT_ONCE", 1)
    monkeypatch.setattr("bot.github.client.PAGE_SIZE", 2)
    for _ in range(9):
        bot.triaged("A typo", "")
        bot.clock.shift(60)
    for number in (1, 4, 5, 9):
        github.remove_issue(number)
    del github.issues[7]  # a 404 is no proof
    for _ in range(9):
        come_back(bot)
    assert [number for number in range(1, 10) if not bot.stored(number).report.title] == [1, 4, 5, 9]


def test_a_command_is_carried_out_once(bot, github, issue):
    github.comment(issue, "/reproduce", by="maintainer")
    [late] = github.outbox
    bot.clock.shift(60)
    github.comment(issue, "Thanks.")
    come_back(bot)
    github.finish_run(max(github.runs), "failure")
    bot.receive(late)
    come_back(bot)
    assert len(github.runs) == 1


def test_a_stranger_stays_refused_when_they_later_get_the_role(bot, github, issue):
    github.comment(issue, "/reproduce", by="newcomer")
    bot.settle()
    github.roles["newcomer"] = "write"
    come_back(bot)
    assert not github.runs


@pytest.mark.parametrize("has_graphql", [True, False])
@pytest.mark.parametrize("what", ["body", "body and back", "title", "reply", "command"])
def test_text_that_changed_after_a_missed_command_is_not_run(bot, github, issue, what, has_graphql):
    if not has_graphql:
        github.fail("POST /graphql", "404")
    reply = github.comment(issue, "Me too.")
    command = github.comment(issue, "/reproduce plan" if what == "command" else "/reproduce", by="maintainer")
    bot.clock.shift(60)
    if what.startswith("body"):
        github.edit_issue(issue, body=BODY + STEPS.replace("return 0", "return 1"))
    {
        "body": lambda: None,
        "body and back": lambda: github.edit_issue(issue, body=BODY + STEPS),
        "title": lambda: github.edit_issue(issue, title=TITLE + "!"),
        "reply": lambda: github.edit_comment(reply, STEPS),
        "command": lambda: github.edit_comment(command, "/reproduce"),
    }[what]()
    come_back(bot)
    assert not github.runs
    assert "repeat" in github.own_comments(issue)[-1]


def test_a_missed_command_and_its_cancel_start_nothing(bot, github, issue):
    for text in ("/reproduce", "/reproduce cancel"):
        github.comment(issue, text, by="maintainer")
    come_back(bot)
    assert not github.runs
    assert "cancelled before" in github.own_comments(issue)[-1] and len(github.own_comments(issue)) == 1


def test_a_command_from_before_going_live_is_left_alone(bot, github, issue):
    old = github.comment(issue, "/reproduce", by="maintainer")
    github.comments[old].update(created_at="2025-01-01T00:00:00Z", updated_at="2025-01-01T00:00:00Z")
    come_back(bot)
    assert not github.runs


@pytest.mark.parametrize("credentials", ["app_env", "token_env"])
def test_its_own_labels_and_comment_cost_no_request(bot, github, credentials):
    bot.restart(getattr(github, credentials))
    number = github.open_issue(TITLE, BODY + CULPRIT)
    bot.receive(*github.take_deliveries())
    bot.attempt_one()
    assert len(github.outbox) == 4
    github.requests.clear()

    bot.wait(minutes=15)
    assert github.requests == []
    assert list(bot.stored(number).report.labels) == github.labels_on(number)
    bot.run("catch_up")
    assert not github.sent(rf".*/issues/{number}\b.*")


OTHER_STEPS = STEPS.replace("return 0", "return 666")


@pytest.mark.parametrize("first", ["/reproduce", "/reproduce plan"])
def test_a_changed_plan_runs_only_after_it_could_be_read(bot, github, issue, first):
    github.comment(issue, "/reproduce plan", by="maintainer")
    bot.wait(minutes=1)
    github.edit_issue(issue, body=BODY + OTHER_STEPS)
    bot.wait(minutes=1)
    for command in (first, "/reproduce"):
        github.comment(issue, command, by="maintainer")
        bot.clock.shift(300)
    come_back(bot)
    assert not github.runs

    github.comment(issue, "/reproduce", by="maintainer")
    bot.settle()
    assert len(github.runs) == 1


@pytest.mark.parametrize("hears", [True, False])
def test_a_reply_deleted_after_the_command_uncovers_no_other_code(bot, github, hears):
    number = bot.triaged()
    seen = github.comment(number, "Reproducer:" + STEPS)
    github.comment(number, "Another:" + OTHER_STEPS)
    bot.wait(minutes=1)
    github.comment(number, "/reproduce", by="maintainer")
    bot.clock.shift(600)
    github.delete_comment(seen)
    if hears:
        bot.receive(*reversed(github.take_deliveries()))
    come_back(bot)
    assert not github.runs
    assert "changed after the command" in github.own_comments(number)[-1]


def test_a_deleted_reply_without_code_stops_no_missed_command(bot, github, issue):
    spam = github.comment(issue, "Buy now!")
    bot.wait(minutes=1)
    github.delete_comment(spam)
    github.comment(issue, "/reproduce", by="maintainer")
    come_back(bot)
    assert len(github.runs) == 1


def test_a_listing_that_ends_early_does_not_stall_the_search_for_deleted_issues(bot, github, monkeypatch):
    monkeypatch.setattr("bot.jobs.issues.deleted_issues.CHECKS_AT_ONCE", 1)
    monkeypatch.setattr("bot.jobs.issues.deleted_issues.PAGES_AT_ONCE", 1)
    monkeypatch.setattr("bot.github.client.PAGE_SIZE", 2)
    for _ in range(9):
        newest = bot.triaged("A typo", "")
        bot.clock.shift(60)
    whole = api.page
    monkeypatch.setattr(
        api,
        "page",
        lambda asked, items: whole(asked, items[:4] if asked.query.get("sort") == "created" else items),
    )
    bot.run("catch_up")
    github.remove_issue(newest)
    for _ in range(3):
        bot.wait(days=2, hears=False)
        bot.run("catch_up")
    assert bot.stored(newest).report.state == "deleted"


def test_a_reply_that_was_deleted_unheard_leaves_a_long_thread(bot, github):
    number = bot.triaged()
    for count in range(105):
        github.comment(number, f"Thanks {count}.")
    bot.wait(minutes=1, hears=False)
    bot.run("catch_up")
    secret = github.comment(number, "My password is hunter2.")
    bot.wait(minutes=1)
    github.delete_comment(secret)
    github.comment(number, "Thanks again.")
    bot.wait(minutes=1, hears=False)
    bot.run("catch_up")
    assert [reply for reply in bot.stored(number).report.comments if "hunter2" in reply.body] == []


def test_the_sweep_leaves_another_trackers_report_alone(bot, github):
    github.remove_issue(github.open_issue("Spam"))
    github.take_deliveries()
    theirs = Report(number=1, title="Theirs", state="open", tracker="pocl/pocl", created_at=now())
    bot.services.analyst.history.add([theirs])
    come_back(bot)
    come_back(bot)
    assert bot.stored(1).report == theirs
