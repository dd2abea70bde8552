from datetime import UTC, datetime

import pytest

from bot.history.learning.examples import Judgements, judgements_of, learnable_labels, worth_reading
from bot.model.report import Report
from bot.settings.config import LearningSettings
from bot.store.actions import record_action
from bot.store.events import record_event
from bot.store.label_history import label_histories
from tests.support.embedding import history_with

OURS = ("cuda",)
# The issue's labels; how the bot's labelling on day 2 ended; (day, kind, label, by a person); the verdict.
STORIES = {
    "a person's own": (OURS, None, [], True),
    "absent": ((), None, [], False),
    "ours, unseen": (OURS, "done", [(2, "labeled", "cuda", False)], None),
    "ours, answer lost": (OURS, "pending", [], None),
    "ours, under a person's token": (OURS, "done", [(3, "labeled", "cuda", True)], None),
    "only in a dry run, then a person's": (OURS, "dry_run", [], True),
    "left on by a person who labelled": (OURS, "done", [(3, "labeled", "crash", True)], True),
    "left on by a person who closed": (OURS, "done", [(3, "closed", "", True)], True),
    "left on by another bot": (OURS, "done", [(3, "labeled", "crash", False)], None),
    "a person came before us": (OURS, "done", [(1, "labeled", "crash", True)], None),
    "removed": ((), "done", [(3, "unlabeled", "cuda", True)], False),
    "removed, labels unknown": (None, "done", [(3, "unlabeled", "cuda", True)], False),
    "removed, but in an old export": (OURS, "done", [(3, "unlabeled", "cuda", True)], False),
    "put back": (OURS, "done", [(3, "unlabeled", "cuda", True), (4, "labeled", "cuda", True)], True),
}


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def issue(number, *labels):
    return Judgements(number, frozenset(labels), frozenset(), frozenset(), complete=True)


def test_only_people_give_verdicts(engine):
    history = history_with(engine)
    for number, (labels, status, events, _) in enumerate(STORIES.values(), 1):
        history.add([Report(number=number, title="A report", labels=labels)])
        with engine.begin() as connection:
            if status:
                record_action(connection, number, "label", status, "cuda", at=day(2))
            for when, kind, label, by_person in events:
                record_event(connection, number, kind, day(when), subject=label, by_person=by_person)
    history.add(
        [
            Report(number=89, title="Not sorted yet", labels=("new issue",)),
            Report(number=90, title="Unknown"),
            Report(number=91, title="A pull", kind="pull", labels=OURS),
        ]
    )
    with engine.connect() as connection:
        found = dict(
            zip(STORIES, judgements_of(label_histories(connection), LearningSettings()), strict=True)
        )
    assert {name: found[name].on("cuda") for name in STORIES} == {name: STORIES[name][3] for name in STORIES}
    assert found["removed, labels unknown"].on("crash") is None


@pytest.mark.parametrize(("count", "learnable"), [(19, []), (20, ["lld"]), (81, [])])
def test_a_label_needs_examples_for_and_against(count, learnable):
    issues = [issue(n, "lld", "new issue") if n < count else issue(n) for n in range(100)]
    assert learnable_labels(issues, LearningSettings()) == learnable


def test_old_issues_are_read_only_for_rare_labels():
    issues = [issue(n, "rare") for n in range(30)] + [issue(n, "common") for n in range(30, 400)]
    chosen = worth_reading(issues, LearningSettings(recent_issues=150))
    assert [each.number for each in chosen] == [*range(30), *range(250, 400)]
