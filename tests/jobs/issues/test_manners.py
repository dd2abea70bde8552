"""What the bot does on an issue, and all that it leaves alone."""

from datetime import timedelta

import pytest

from bot.model.clock import now
from tests.support.harness import BODY, LABELS, TITLE


@pytest.mark.parametrize("credentials", ["app_env", "token_env"])
def test_a_new_regression_gets_its_labels_and_one_comment(bot, github, credentials):
    bot.restart(getattr(github, credentials))
    number = bot.triaged()

    assert github.labels_on(number) == ["new issue", *LABELS]
    [comment] = github.own_comments(number)
    assert comment.startswith("<!--IGNORE-->")
    assert "1.50×" in comment and "gfx90a" in comment and "a reproducer" in comment
    assert len(github.writes) == 2
    assert bot.stored(number).report.comments == ()


def test_a_further_issue_costs_four_requests(bot, github):
    bot.triaged()
    github.requests.clear()
    bot.triaged()
    assert len(github.requests) == 4


@pytest.mark.parametrize("body", ["The formatter breaks after a comma.", None])
def test_an_issue_that_is_none_of_its_business_costs_no_request(bot, github, body):
    number = bot.triaged("[clang-format] Wrong break in a long call", body)
    assert github.requests == []
    assert bot.stored(number).topics == ()


def test_with_nothing_to_add_it_only_labels(bot, github):
    number = bot.triaged("[OpenMP] Document the loop directive", "The manual leaves it out.")
    assert github.labels_on(number) == ["new issue", "openmp"]
    assert github.own_comments(number) == []


def test_it_lets_llvms_labeler_go_first(bot, github):
    number = bot.triaged(labels=())
    assert github.labels_on(number) == []

    github.add_label(number, "new issue", by="github-actions[bot]")
    bot.settle()
    assert github.labels_on(number) == ["new issue", *LABELS]


def test_it_stops_waiting_for_the_labeler_after_the_grace_period(bot, github):
    number = bot.triaged(labels=())
    bot.wait(seconds=100)
    assert github.labels_on(number) == []
    bot.wait(seconds=30)
    assert github.labels_on(number) == LABELS
    assert len(github.own_comments(number)) == 1


def test_no_general_label_goes_beside_a_specific_one(bot, github):
    number = bot.triaged(labels=["clang:openmp"])
    assert github.labels_on(number) == ["clang:openmp", "backend:AMDGPU", "performance"]


def test_it_never_creates_a_label_even_one_just_deleted(bot, github):
    bot.triaged()
    github.delete_label("performance")
    number = bot.triaged()
    assert "performance" not in github.labels
    assert github.labels_on(number) == ["new issue", "openmp", "backend:AMDGPU"]


def test_label_names_come_from_the_settings(bot, github):
    github.labels.append("GPU:AMD")
    bot.restart(labels={"names": {"amdgpu": "gpu:amd", "performance": ""}})
    assert github.labels_on(bot.triaged()) == ["new issue", "openmp", "GPU:AMD"]


@pytest.mark.parametrize("hears", [True, False])
def test_a_removed_label_never_comes_back(bot, github, hears):
    number = bot.triaged()
    github.remove_label(number, "performance")
    bot.wait(seconds=5, hears=hears)
    github.edit_issue(number, body=BODY + " It is a severe performance regression.")
    bot.settle()
    assert "performance" not in github.labels_on(number)


def test_a_label_removed_before_the_bot_got_there_stays_off(bot, github):
    number = github.open_issue(TITLE, BODY, labels=["new issue", "openmp"])
    [opened] = github.take_deliveries()
    github.remove_label(number, "openmp")
    github.take_deliveries()
    bot.receive(opened)
    bot.settle()
    assert github.labels_on(number) == ["new issue", "backend:AMDGPU", "performance"]


def test_an_edit_changes_the_comment_in_place(bot, github):
    number = bot.triaged()
    github.edit_issue(number, body=BODY.replace("3.0 s", "4.0 s"))
    bot.settle()
    [comment] = github.own_comments(number)
    assert "2.00×" in comment

    github.requests.clear()
    github.edit_issue(number, body=BODY.replace("3.0 s", "4.0 s") + " Thanks.")
    bot.settle()
    assert github.requests == []


def test_the_comment_is_withdrawn_when_an_edit_leaves_nothing_to_say(bot, github):
    number = bot.triaged()
    github.edit_issue(number, title="Filed by mistake", body="")
    bot.settle()
    [comment] = github.own_comments(number)
    assert "nothing to add" in comment
    assert github.labels_on(number) == ["new issue", *LABELS]


def test_a_comment_that_a_person_deleted_stays_deleted(bot, github):
    number = bot.triaged()
    github.delete_comment(github.comments_on(number)[0]["id"])
    for seconds in ("4.0 s", "5.0 s"):
        github.edit_issue(number, body=BODY.replace("3.0 s", seconds))
        bot.settle()
    assert github.own_comments(number) == []


def test_labels_and_comments_are_switched_off_separately(bot, github):
    bot.restart(labels={"enabled": False})
    number = bot.triaged()
    assert (github.labels_on(number), len(github.own_comments(number))) == (["new issue"], 1)

    bot.restart(comments={"enabled": False})
    number = bot.triaged()
    assert (github.labels_on(number), github.own_comments(number)) == (["new issue", *LABELS], [])


@pytest.mark.parametrize("credentials", [True, False])
def test_a_dry_run_records_once_and_writes_nothing(bot, github, credentials):
    bot.restart(
        github.app_env | {"TRIAGE_DRY_RUN": "1"} if credentials else {"TRIAGE_GITHUB_API_URL": github.url}
    )
    number = bot.triaged()
    github.edit_issue(number, body=BODY + " Thanks.")
    bot.settle()
    assert (github.writes if credentials else github.requests) == []
    assert bot.actions() == [
        *(("label", name, "dry_run") for name in LABELS),
        ("comment", "triage", "dry_run"),
    ]


def test_issues_from_before_it_went_live_are_left_alone(bot, github):
    bot.restart(github.app_env | {"TRIAGE_DRY_RUN": "1"})
    number = bot.triaged(at=now() - timedelta(hours=1))
    bot.restart()
    github.edit_issue(number, body=BODY + " Any news?")
    bot.settle()
    assert github.writes == []
    assert bot.stored(number).report.body.endswith("Any news?")


@pytest.mark.parametrize("change", [{"state": "closed"}, {"locked": True}])
def test_an_issue_closed_or_locked_meanwhile_is_left_alone(bot, github, change):
    number = github.open_issue(TITLE, BODY)
    github.issues[number].update(change)
    bot.settle()
    assert github.writes == []


def test_the_brake_holds_labels_when_the_rate_is_far_above_normal(bot, github):
    bot.restart(labels={"issues_per_hour": 2})
    numbers = [bot.triaged() for _ in range(3)]
    assert [len(github.labels_on(number)) for number in numbers] == [4, 4, 1]
    assert ("label", "openmp", "held") in bot.actions()

    bot.wait(minutes=61)
    assert github.labels_on(numbers[2]) == ["new issue"]
    assert len(github.labels_on(bot.triaged())) == 4


def test_labels_go_out_when_the_model_cannot_load(bot, github, tmp_path):
    bot.restart(similar={"model": str(tmp_path)})
    bot.triaged()
    assert github.labels_on(bot.triaged()) == ["new issue", *LABELS]


def test_a_reply_to_a_long_triaged_issue_mails_no_team(bot, github):
    other, ours = bot.triaged("Crash on a nested lambda", "Clang crashes."), bot.triaged()
    bot.wait(days=15)
    github.edit_issue(other, title=TITLE, body=BODY)
    github.edit_issue(ours, body=BODY.replace("3.0 s", "4.0 s"))
    bot.settle()
    assert (github.labels_on(other), github.own_comments(other)) == (["new issue"], [])
    assert "2.00×" in github.own_comments(ours)[0]


def test_endless_edits_cannot_spend_the_write_budget(bot, github, monkeypatch):
    monkeypatch.setattr("bot.outbox.comments.MOST_WRITES_AN_HOUR", 3)
    number = bot.triaged()
    for seconds in range(4, 9):
        github.edit_issue(number, body=BODY.replace("3.0 s", f"{seconds}.0 s"))
        bot.settle()
    assert len(github.sent("PATCH .*")) == 2
    bot.wait(minutes=61)
    assert "4.00×" in github.own_comments(number)[0]
