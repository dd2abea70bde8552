"""Each destination gets each week once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine

from bot.digest.delivery import DeliveryError, send_due
from bot.model.errors import NotYetError
from bot.outbox.outbox import Outbox
from bot.store.digests import digest_key, find_deliveries
from bot.store.writes import StoredWrite, replace_write, writes
from tests.digest.stories import WEEK, day
from tests.support.embedding import NO_MODEL
from tests.support.fake_github.server import APP_LOGIN
from tests.support.harness import Bot

MAIL = {"kind": "mail", "to": "team@example.org"}
ISSUE = {"kind": "issue"}
TRACKER = 500
COMMENT = {"kind": "comment", "issue": TRACKER}
MONDAY_MORNING = 7.4


class Office:
    """A bot that was set up during WEEK, which has one new report."""

    def __init__(self, bot, smtp):
        self.bot, self.smtp = bot, smtp

    def set_up(self, *destinations, env=None, **options):
        digest = {"destinations": destinations, "smtp": self.smtp} | options
        self.bot.restart(env, digest=digest, similar={"model": NO_MODEL})
        self.send()

    def send(self, on=None):
        if on:
            self.bot.clock.move_to(day(on))
        send_due(Outbox(self.bot.settings, self.bot.engine))  # as a fresh process would

    @property
    def issues(self):
        return [one["title"] for one in self.bot.github.issues.values() if one["user"]["login"] == APP_LOGIN]

    @property
    def statuses(self):
        with self.bot.engine.connect() as connection:
            return [one.status for one in find_deliveries(connection)]


@pytest.fixture
def office(github, engine, story, mailroom, monkeypatch):
    with time_machine.travel(day(2)) as clock:
        story.issue(1)
        github.open_issue("Weekly digests", number=TRACKER)
        github.take_deliveries()
        yield Office(Bot(github, engine, clock, monkeypatch), mailroom.start())


def test_once_on_schedule_across_restarts(office, github, mailroom):
    office.set_up(MAIL, ISSUE, COMMENT)
    office.send(on=7.3)
    assert (mailroom.mails, github.writes) == ([], [])
    office.send(on=MONDAY_MORNING)
    office.set_up(MAIL, ISSUE, COMMENT, MAIL)
    office.send(on=9)
    assert mailroom.weeks() == [WEEK]
    assert office.issues == [f"GPU and OpenMP digest, {WEEK}"]
    [comment] = github.own_comments(TRACKER)
    assert comment.startswith("<!--IGNORE-->") and "llc crashes on gfx90a" in comment
    assert office.bot.actions() == [("digest", WEEK, "done")] * 3


def test_once_among_several_workers(office, github, mailroom):
    office.set_up(MAIL, ISSUE, COMMENT)
    office.bot.clock.move_to(day(MONDAY_MORNING))
    together = threading.Barrier(4)

    def worker(_):
        together.wait()
        office.send()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(worker, range(4)))
    assert (len(mailroom.mails), len(office.issues), len(github.own_comments(TRACKER))) == (1, 1, 1)


def test_weeks_missed_in_downtime_come_late_and_in_order_and_empty_ones_never(office, story, mailroom):
    story.issue(2, opened=-5)
    story.issue(3, opened=22)
    office.set_up(MAIL, MAIL | {"to": "cuda@example.org", "topic": "cuda"})
    office.send(on=30)
    assert mailroom.weeks() == [WEEK, "2025-W14"]
    assert mailroom.weeks(to="cuda@example.org") == []


def test_a_failing_destination_stops_no_other_and_catches_up(office, github, mailroom):
    mailroom.unknown = {"other@example.org"}
    office.set_up(MAIL | {"to": "other@example.org"}, ISSUE, MAIL, COMMENT)
    github.fail("POST .*project/issues", "denied")
    with pytest.raises(DeliveryError, match=r"mail to other@example.org: .*No such user.*new issue: .*403"):
        office.send(on=MONDAY_MORNING)
    assert (mailroom.weeks(), len(github.own_comments(TRACKER)), office.issues) == ([WEEK], 1, [])
    mailroom.unknown = set()
    office.send()
    assert (len(mailroom.mails), len(github.own_comments(TRACKER)), len(office.issues)) == (2, 1, 1)


def test_a_mail_server_that_is_down_is_tried_again(office, mailroom, dead_port):
    office.set_up(MAIL, ISSUE, smtp=office.smtp | {"port": dead_port})
    with pytest.raises(DeliveryError, match="ConnectionRefusedError"):
        office.send(on=MONDAY_MORNING)
    office.set_up(MAIL, ISSUE)
    assert (mailroom.weeks(), len(office.issues)) == ([WEEK], 1)


def test_a_post_whose_answer_was_lost_is_found_and_not_repeated(office, github):
    office.set_up(ISSUE, COMMENT)
    github.fail("POST /repos/.*/(issues|comments)", "lost", times=2)
    with pytest.raises(DeliveryError):
        office.send(on=MONDAY_MORNING)
    office.send()
    assert (len(github.writes), office.statuses) == (2, ["sent", "sent"])


def test_a_post_that_never_arrived_is_repeated_once_that_is_certain(office, github):
    office.set_up(COMMENT)
    github.fail("POST .*/comments", "502")
    with pytest.raises(DeliveryError):
        office.send(on=MONDAY_MORNING)
    with pytest.raises(NotYetError):
        office.send(on=MONDAY_MORNING)
    office.send(on=MONDAY_MORNING + 0.01)
    assert len(github.own_comments(TRACKER)) == 1


def test_a_mail_that_may_have_arrived_is_not_repeated(office, mailroom):
    office.set_up(MAIL)
    mailroom.hangs_up = True
    with pytest.raises(DeliveryError):
        office.send(on=MONDAY_MORNING)
    office.send(on=9)
    assert (len(mailroom.mails), office.statuses) == (1, ["unconfirmed"])


def test_another_worker_takes_over_from_one_that_died_while_sending(office, engine):
    office.set_up(ISSUE)
    with engine.begin() as connection:
        replace_write(
            connection,
            None,
            StoredWrite(digest_key(WEEK, "new issue"), None, "sending", day(MONDAY_MORNING), "f00d"),
        )
    office.send(on=MONDAY_MORNING)
    assert office.issues == []
    office.bot.clock.shift(600)
    office.send()
    assert len(office.issues) == 1


def test_a_restored_backup_posts_no_week_again(office, github, engine):
    office.set_up(ISSUE, COMMENT)
    office.send(on=MONDAY_MORNING)
    with engine.begin() as connection:
        connection.execute(writes.delete())
    office.send(on=9)
    assert (len(github.writes), office.statuses) == (2, ["sent", "sent"])


def test_a_dry_run_records_and_going_live_sends_no_old_week(office, github, mailroom):
    office.set_up(MAIL, ISSUE, env=github.app_env | {"TRIAGE_DRY_RUN": "1"})
    office.send(on=MONDAY_MORNING)
    office.set_up(MAIL, ISSUE)
    assert (mailroom.mails, github.writes) == ([], [])
    assert office.bot.actions() == [("digest", WEEK, "dry_run")] * 2


def test_the_bot_never_triages_its_own_digest(office, github):
    bot = office.bot
    office.set_up(ISSUE, COMMENT, env=github.token_env)  # with a token, it writes under a person's name
    bot.clock.move_to(day(MONDAY_MORNING))
    bot.run("digest")
    bot.run("catch_up")
    assert len(github.writes) == 2 and bot.failures() == []
    assert bot.stored(max(github.issues)) is None
    tracker = bot.stored(TRACKER)
    assert tracker is None or (tracker.topics, tracker.report.comments) == ((), ())
