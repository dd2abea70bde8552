"""A past week's digest shows the state as of that week."""

from datetime import timedelta

from bot.digest.week import Week
from bot.model.clock import now
from bot.model.decision import Rerun
from bot.settings.digest import DigestSettings
from bot.store.reports import load_report, save_report
from bot.triage.findings import apply_rerun
from tests.digest.stories import CULPRIT, numbers, reply
from tests.support.embedding import NO_MODEL


def test_what_happened_later_changes_nothing(story):
    story.issue(1)
    story.issue(2, body=f"Bisected to {CULPRIT}.")
    story.issue(3)
    as_sent = story.digest()

    story.issue(1, closed=9, comments=(reply(8, f"Bisected to {CULPRIT}."),))
    story.issue(2, body=f"Bisected to {CULPRIT}.", assignees=("maintainer",))
    story.event(2, "assigned", 8, subject="maintainer")
    story.rerun(3, on=8, first_bad=CULPRIT)
    with story.engine.begin() as connection:  # as triage does after a rerun
        stored = load_report(connection, 3)
        facts = apply_rerun(stored.facts, Rerun(verdict="reproduced", first_bad=CULPRIT))
        save_report(connection, stored.report, facts, stored.topics)
    story.issue(4, opened=8)

    assert story.digest() == as_sent
    later = story.digest("2025-W12")
    assert numbers(later.fixed) == [1]
    assert {need.number: need.unassigned_culprit for need in later.needs_person.items} == {
        2: None,
        3: CULPRIT,
        4: None,
    }


def test_an_issue_that_was_closed_and_reopened_through_webhooks(bot, github, story):
    bot.restart(similar={"model": NO_MODEL})
    first = Week.of(now(), DigestSettings().zone) + 1

    def go_to(weeks):
        bot.clock.move_to((first + weeks).start + timedelta(hours=1))

    go_to(0)
    number = bot.triaged()
    go_to(1)
    github.close_issue(number, commit=CULPRIT)
    github.remove_label(number, "performance")
    bot.settle()
    go_to(2)
    github.reopen_issue(number)
    bot.settle()
    go_to(3)

    digests = [story.digest(str(first + weeks), "openmp") for weeks in range(3)]
    assert [digest.open_counts[0].open for digest in digests] == [1, 0, 1]
    assert [[item.fixed_by for item in digest.fixed.items] for digest in digests] == [[], [CULPRIT], []]
    assert [(digest.score.applied, digest.score.removed) for digest in digests] == [(3, 0), (0, 1), (0, 0)]


def test_a_report_without_a_date_is_not_open_before_its_number_was_given_out(story):
    story.issue(1, created_at=None)
    story.issue(2, opened=8)
    story.issue(3, created_at=None)
    counts = [story.digest(week, "amdgpu").open_counts[0].open for week in ("2025-W11", "2025-W12")]
    assert counts == [1, 3]
