"""The repository is known by its id, and nothing is erased on a guess."""

from contextlib import nullcontext

import pytest

from bot.cli.tracker import claim_database
from bot.model.errors import InputError
from bot.store.erasure import erase_issue
from bot.store.state import TRACKER, Identity, identity_of
from tests.support.cli import run_cli
from tests.support.fake_github.world import REPOSITORY, RUNNERS_ID, Delivery
from tests.support.harness import BODY, LABELS, STEPS, TITLE

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]

NEW_NAME = "llvm/compiler"
EDITED = BODY.replace("3.0 s", "4.0 s")


@pytest.mark.parametrize("credentials", ["app_env", "token_env"])
@pytest.mark.parametrize("learns_by", ["webhook", "catching up", "a job in flight", "a restart"])
def test_reads_and_writes_go_on_under_the_new_name(bot, github, credentials, learns_by):
    bot.restart(getattr(github, credentials))
    old = bot.triaged()
    if learns_by != "a job in flight":
        github.rename(NEW_NAME)
    github.edit_issue(old, body=EDITED)
    new = github.open_issue(TITLE, BODY)
    if learns_by == "a job in flight":
        github.rename(NEW_NAME)
    if learns_by == "a restart":
        bot.restart(getattr(github, credentials))
    if learns_by in ("catching up", "a restart"):
        github.take_deliveries()
        bot.run("catch_up")
    bot.settle()

    assert bot.stored(old).report.body == EDITED
    assert "2.00×" in github.own_comments(old)[0]
    assert (github.labels_on(new), len(github.own_comments(new))) == (["new issue", *LABELS], 1)
    assert bot.failures() == []


def test_a_redirected_write_is_sent_again_and_not_taken_for_done(bot, github):
    number = bot.triaged()
    github.rename(NEW_NAME)
    bot.services.publish(number, "reply:1", "An answer")
    assert [one.status for one in github.sent("POST .*/comments")] == [201, 307, 201]
    assert len(github.own_comments(number)) == 2


def test_a_write_never_follows_a_transferred_issue(bot, github):
    number = bot.triaged()
    github.comment(number, "/reproduce help", by="maintainer")
    github.gone[number] = "transferred"
    bot.settle()
    assert not github.sent("POST /transferred/.*")
    assert bot.stored(number).report.state == "transferred"


def test_a_repository_that_takes_the_old_name_is_a_stranger(bot, github):
    number = bot.triaged()
    github.rename(NEW_NAME)
    stranger = {"id": github.create_repository(REPOSITORY), "full_name": REPOSITORY}
    bot.receive(
        Delivery("issues", {"action": "deleted", "issue": github.issues[number], "repository": stranger})
    )
    github.edit_issue(number, body=EDITED)
    bot.settle(hears=False)
    bot.run("catch_up")
    assert "2.00×" in github.own_comments(number)[0]


@pytest.mark.parametrize("credentials", ["app_env", "token_env"])
def test_one_404_does_not_make_a_stranger_ours(bot, github, credentials):
    bot.restart(getattr(github, credentials))
    number = bot.triaged()
    github.rename(NEW_NAME)
    github.create_repository(REPOSITORY)
    github.fail(r"GET /repositories/\d+", "404")
    github.edit_issue(number, body=EDITED)
    bot.wait(hours=1, hears=False)
    bot.run("catch_up")
    bot.wait(minutes=20)
    assert "2.00×" in github.own_comments(number)[0]


def test_a_repository_that_was_made_anew_is_ours_when_the_owner_says_so(bot, github, engine):
    with engine.begin() as connection:
        identity_of(REPOSITORY).set(connection, Identity(id=404, name=REPOSITORY, confirmed=True))
    assert "doctor --adopt" in run_cli("doctor").stdout
    assert "doctor --adopt" not in run_cli("doctor", "--adopt").stdout
    assert github.labels_on(bot.triaged()) == ["new issue", *LABELS]


def test_no_other_tracker_is_adopted_into_a_database_with_reports(bot, github, engine):
    bot.triaged()
    former = Identity(id=404, name=REPOSITORY, confirmed=True)
    with engine.begin() as connection:
        identity_of(REPOSITORY).set(connection, former)
    done = run_cli("doctor", "--adopt")
    assert done.returncode == 2 and "new database" in done.stderr
    with engine.connect() as connection:
        assert identity_of(REPOSITORY).get(connection) == former


@pytest.mark.parametrize("is_same", [True, False])
def test_the_setting_may_change_to_a_new_name_and_not_to_another_tracker(bot, github, engine, is_same):
    bot.triaged()
    with engine.begin() as connection:
        known = identity_of(REPOSITORY).get(connection)
        identity_of("llvm/old").set(connection, Identity(id=known.id if is_same else 404, name="llvm/old"))
        TRACKER.set(connection, "llvm/old")
    with nullcontext() if is_same else pytest.raises(InputError, match="holds the reports of llvm/old"):
        claim_database(bot.settings, engine)
    with engine.connect() as connection:
        assert TRACKER.get(connection) == (REPOSITORY if is_same else "llvm/old")


def test_sync_restores_what_version_1_erased_on_a_rename(bot, github, engine):
    number, moved = bot.triaged(), bot.triaged()
    github.comment(number, "I see it too.")
    github.remove_issue(moved, "transferred")
    bot.settle()
    with engine.begin() as connection:
        erase_issue(connection, number, "transferred")
    run_cli("sync")
    restored = bot.stored(number).report
    assert (restored.body, [one.body for one in restored.comments]) == (BODY, ["I see it too."])
    assert bot.stored(moved).report.state == "transferred"
    github.edit_issue(number, body=EDITED)
    bot.settle()
    assert (bot.stored(number).report.body, len(github.own_comments(number))) == (EDITED, 1)


def test_reruns_go_on_when_the_runner_repository_is_renamed(bot, github):
    number = bot.triaged(body=BODY + STEPS)
    github.comment(number, "/reproduce", by="maintainer")
    bot.settle()
    github.rename("llvm/machines", RUNNERS_ID)
    github.comment(number, "/reproduce cancel", by="maintainer")
    bot.settle()
    assert [run["conclusion"] for run in github.runs.values()] == ["cancelled"]


def test_doctor_names_the_new_name(bot, github):
    github.rename(NEW_NAME)
    assert f"is now called {NEW_NAME}" in run_cli("doctor").stdout


def test_switching_issues_off_erases_nothing(bot, github):
    number = bot.triaged()
    github.edit_issue(number, body=EDITED)
    github.has_issues = False
    bot.settle()
    assert bot.stored(number).report.body == EDITED


@pytest.mark.parametrize("times", [1, 2])
def test_a_404_does_not_freeze_a_comment_that_exists(bot, github, times):
    number = bot.triaged()
    github.fail("PATCH .*", "404", times)
    github.edit_issue(number, body=EDITED)
    bot.settle()
    bot.wait(seconds=20)
    assert "2.00×" in github.own_comments(number)[0]


def test_a_404_does_not_turn_a_maintainer_away(bot, github):
    number = bot.triaged(body=BODY + STEPS)
    github.fail("GET .*/permission", "404")
    github.comment(number, "/reproduce", by="maintainer")
    bot.settle()
    assert len(github.runs) == 1


def test_each_token_may_do_only_what_its_use_needs(bot, github):
    def writing():
        grants = [grant for grant in github.grants.values() if grant["permissions"] != {"metadata": "read"}]
        github.grants.clear()
        return [
            (
                *grant["repository_ids"],
                *(name for name, level in grant["permissions"].items() if level == "write"),
            )
            for grant in grants
        ]

    served, runners = github.names
    github.comment(bot.triaged(body=BODY + STEPS), "/reproduce", by="maintainer")
    bot.settle()
    assert not any({"actions", "issues"} <= set(grant["permissions"]) for grant in github.grants.values())
    assert writing() == [(served, "issues", "pull_requests"), (runners, "actions")]

    run_cli("sync")
    assert writing() == [(served,)]
