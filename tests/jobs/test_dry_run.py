"""A dry run shows exactly what going live would write: the same events are run both ways."""

import re
from datetime import UTC, datetime

import pytest
import time_machine

from bot.digest.formats import render_digest
from bot.digest.sections import compose
from bot.digest.week import Week
from bot.outbox.comments import MOST_WRITES_AN_HOUR
from bot.store.dashboard import ActionFilter, find_actions
from bot.store.database import open_database
from bot.store.schema import migrate_queue
from tests.support.embedding import NO_MODEL
from tests.support.fake_github import FakeGitHub
from tests.support.fake_github.world import RUNNERS
from tests.support.harness import BODY, STEPS, TITLE, Bot

pytestmark = pytest.mark.slow

START = datetime(2025, 3, 11, tzinfo=UTC)
SETTINGS = {
    "similar": {"model": NO_MODEL},
    "labels": {"issues_per_hour": 3},
    "reproduce": {"runs_per_issue_per_day": 2},
    "digest": {"destinations": [{"kind": "issue"}]},
}
AS_IF_LIVE = {"dry_run": "done", "would_hold": "held"}


def a_busy_week(bot, github):
    def happen(act, *arguments, **details):
        bot.wait(seconds=10)
        outcome = act(*arguments, **details)
        bot.settle()
        return outcome

    def command(number, words, by="maintainer"):
        return happen(github.comment, number, words, by=by)

    bot.run("digest")
    happen(github.delete_label, "performance")
    culprit, forked = github.commit("Cluster more loads"), github.commit("Mine", branch=None)
    happen(github.open_issue, TITLE, BODY + STEPS, number=101)
    happen(github.edit_issue, 101, body=f"{BODY} I bisected it to {culprit}.{STEPS}")
    for words in ("/triage slowdown=3x", "/triage slowdown=fast", "/reproduce plan", "/reproduce cancel"):
        command(101, words)
    command(101, "/reproduce", by="stranger")
    for words in (f"/reproduce bad={forked}", "/reproduce", "/reproduce", "/reproduce cancel"):
        command(101, words)
    happen(github.delete_comment, command(101, "/reproduce good=18 bad=19"))
    command(101, "/reproduce")

    locked = github.open_issue(TITLE, BODY, number=102)
    github.lock_issue(locked)
    happen(github.open_issue, f"{TITLE} too", f"{BODY} I bisected it to {culprit}.", number=103)
    happen(github.edit_issue, 103, title="A typo in the manual", body="It spells acquire wrongly.")
    closed = github.open_issue(TITLE, BODY, number=104)
    github.close_issue(closed)
    happen(github.open_issue, "[CUDA] Clang crashes for sm_90", number=105, labels=())
    bot.wait(minutes=5)
    for number in (106, 107):  # the brake comes on
        happen(github.open_issue, "[AMDGPU] llc crashes on gfx90a", number=number)
    happen(github.close_issue, 101)
    bot.wait(days=7)
    bot.run("digest")


def past_the_limits(bot, github):
    for number in range(101, 108):
        bot.triaged(number=number)
    github.close_issue(104)
    github.remove_issue(105)
    for tenths in range(MOST_WRITES_AN_HOUR + 2):
        github.edit_issue(101, body=BODY.replace("3.0 s", f"{4 + tenths / 10} s"))
        bot.wait(seconds=10)
    bot.wait(minutes=61)
    github.edit_issue(106, body=BODY + STEPS)
    bot.settle()


def deeds(bot):
    """The bot's own comments use up ids, and only a real run has an address."""
    with bot.engine.connect() as connection:
        rows = find_actions(connection, ActionFilter(), 0, 1000)
    return [
        (
            row["number"],
            row["kind"],
            AS_IF_LIVE.get(row["status"], row["status"]),
            re.sub(r"\d{3,}$|^\d+$", "ID", row["subject"]),
            row["detail"].partition("[Workflow run]")[0].strip(),
        )
        for row in sorted(rows, key=lambda row: (row["number"] or 0, row["id"]))
    ]


def without_score(markdown):
    return markdown[markdown.index("## ") : markdown.index("The bot applied")]


@pytest.fixture
def week(tmp_path, monkeypatch):
    def live_through(events, dry_run):
        engine = open_database(f"sqlite:///{tmp_path}/{dry_run}.sqlite")
        migrate_queue(engine)
        with time_machine.travel(START) as clock, FakeGitHub() as github:
            bot = Bot(github, engine, clock, monkeypatch)
            env = {"TRIAGE_RUNNER_REPOSITORY": RUNNERS, "TRIAGE_DRY_RUN": dry_run}
            bot.restart(github.app_env | env, **SETTINGS)
            events(bot, github)
            assert bot.failures() == []
            with engine.connect() as connection:
                settings = bot.settings.config.digest
                digest = compose(connection, settings, Week.of(START, settings.zone))
            return deeds(bot), github, render_digest(digest, "md", bot.settings)

    return live_through


def test_the_same_events_give_the_same_writes(week):
    (live, github, _), (dry, untouched, digest) = week(a_busy_week, "0"), week(a_busy_week, "1")
    assert untouched.writes == []
    assert dry == live

    done = [(number, kind, subject) for number, kind, status, subject, _ in live if status == "done"]
    requests = {(number, kind) if kind == "label" else place for place, (number, kind, _) in enumerate(done)}
    assert len(requests) == len(github.writes)  # the record is all that was sent
    assert {kind for _, kind, _ in done} == {
        "label",
        "comment",
        "edit",
        "reaction",
        "dispatch",
        "cancel",
        "digest",
    }
    assert {number for number, _, _ in done} == {None, 101, 103, 105}
    assert "performance" not in [subject for _, _, subject in done]
    assert {number for number, _, status, _, _ in live if status == "held"} == {106, 107}
    [posted] = [issue["body"] for issue in github.issues.values() if "digest" in issue["title"]]
    assert without_score(digest) == without_score(posted)


def test_the_brake_and_the_limit_on_edits_hold_back_the_same_writes(week):
    live, dry = (week(past_the_limits, dry_run)[0] for dry_run in "01")
    assert dry == live
    labelled = {number: status for number, kind, status, _, _ in dry if kind == "label"}
    assert labelled == {101: "done", 102: "done", 103: "done", 106: "done", 107: "held"}
    assert [deed[:2] for deed in dry].count((101, "edit")) == MOST_WRITES_AN_HOUR
