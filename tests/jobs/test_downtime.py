"""After catching up, the database and GitHub are as if every webhook had arrived."""

import os
import re
import shutil
from collections import Counter
from contextlib import ExitStack

import pytest
import time_machine
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from bot.history.history import History
from bot.model.clock import now
from bot.store.database import open_database
from bot.store.events import events
from bot.store.reports import fixes, load_reports
from bot.store.runs import ACTIVE, find_runs
from tests.support.fake_github import FakeGitHub
from tests.support.harness import BODY, MEASURED, STEPS, TITLE, Bot

CULPRIT = " I bisected it to 5d1dc9fa043f8ee239cbc16347025a4f0831e132."
REPLIES = ["I see it too.", CULPRIT, "/triage slowdown=4", "/triage", "/triage nonsense", "/reproduce help"]


class People:
    """Each act is given an issue, and a number with which it chooses."""

    def __init__(self, github):
        self.github, self.edits, self.asked = github, 0, set()

    def act(self, name, place, choice):
        github = self.github
        there = [
            n for n, issue in github.issues.items() if n not in github.gone and "pull_request" not in issue
        ]
        if name == "open" or not there:
            about = [(TITLE, BODY + CULPRIT + STEPS), (TITLE, MEASURED + STEPS), ("A typo", "In the manual.")]
            github.open_issue(*about[choice % 3])
        else:
            getattr(self, name)(there[place % len(there)], choice)

    def edit(self, number, choice):
        self.edits += 1
        self.github.edit_issue(number, body=MEASURED.replace("3.11 s", f"{3 + self.edits}.11 s") + STEPS)

    def close_or_reopen(self, number, choice):
        if self.github.issues[number]["state"] == "closed":
            self.github.reopen_issue(number)
        else:
            self.github.close_issue(number, commit=f"{choice}" * 40 if choice else None)

    def fix_by_pull(self, number, choice):
        self.github.merge_pull("Mend it", f"Fixes #{number}", ["llvm/lib/Target/AMDGPU/SIFoldOperands.cpp"])

    def label_or_unlabel(self, number, choice):
        name = ["performance", "cuda", "openmp"][choice % 3]
        (self.github.remove_label if name in self.github.labels_on(number) else self.github.add_label)(
            number, name
        )

    def assign(self, number, choice):
        self.github.assign(number, f"person{choice}")

    def reply(self, number, choice):
        self.github.comment(number, REPLIES[choice], by="maintainer")

    def edit_or_delete_reply(self, number, choice):
        # What a withdrawn comment said cannot be told afterwards, so one that got an answer stays.
        theirs = self.github.comments_on(number, by="maintainer")
        plain = [one["id"] for one in theirs if one["body"] in ("/reproduce", *REPLIES[:3])]
        if plain and choice % 2:
            self.github.delete_comment(plain[choice % len(plain)])
        elif plain:
            self.github.edit_comment(plain[choice % len(plain)], REPLIES[choice // 2])

    def rerun_or_cancel(self, number, choice):
        self.github.comment(
            number, "/reproduce cancel" if number in self.asked else "/reproduce", by="maintainer"
        )
        self.asked.add(number)

    def remove(self, number, choice):
        self.github.remove_issue(number, ["deleted", "transferred"][choice % 2])


ACTS = st.tuples(
    st.sampled_from(["open", *(name for name in vars(People) if name != "act" and name[0] != "_")]),
    st.integers(0, 2),
    st.integers(0, len(REPLIES) - 1),
)


def state_of(bot):
    """All that people can see. Ids of comments are left out, because they count the bot's edits too."""
    github = bot.github
    there = [number for number in github.issues if number not in github.gone]
    with bot.engine.connect() as connection:
        stored = load_reports(connection, list(github.issues))
        happened = [row for row in connection.execute(events.select()) if row.number in there]
        return {
            "reports": {
                number: (
                    found.report.model_dump(exclude={"updated_at": True, "comments": {"__all__": {"id"}}}),
                    found.topics,
                    found.facts.slowdown,
                    found.facts.culprits,
                )
                for number, found in stored.items()
                if found.report.title
            },
            "events": Counter(tuple(row) for row in happened if not row.kind.startswith("comm")),
            "commands answered": Counter(
                (row.number, row.at)
                for row in happened
                if row.kind == "command_answered"
                and "/reproduce" in github.comments.get(int(row.subject), {}).get("body", "")
            ),
            "fixes": {tuple(row) for row in connection.execute(fixes.select()) if row.number in there},
            "runs going": sorted(run.number for run in find_runs(connection, status=ACTIVE)),
            "runs going on GitHub": sum(run["status"] != "completed" for run in github.runs.values()),
            "labels": {number: github.labels_on(number) for number in there},
            "comments": {
                number: sorted(
                    re.sub(r"<!-- \w+ -->", "", body)
                    for body in github.own_comments(number)
                    if not re.search("(?i)rerun (queued|was cancelled)|nothing was run", body)
                )
                for number in there
            },
        }


@pytest.mark.slow
@settings(
    max_examples=int(os.environ.get("DOWNTIME_EXAMPLES", "12")),
    deadline=None,
    derandomize="DOWNTIME_EXAMPLES" not in os.environ,
    database=None,
    phases=[Phase.generate],  # shrinking would take many minutes
    suppress_health_check=list(HealthCheck),
)
@given(
    rounds=st.lists(st.lists(ACTS, min_size=3, max_size=8), min_size=2, max_size=4),
    chance=st.randoms(use_true_random=True),
)
def test_lost_repeated_and_shuffled_events_end_as_perfect_delivery_does(
    _sqlite_template, tmp_path_factory, monkeypatch, rounds, chance
):
    # A comment's links are those of the moment at which it was last written, which no delivery fixes.
    for search in ("similar", "related_changes"):
        monkeypatch.setattr(History, search, lambda *arguments: [])
    with ExitStack() as stack:
        clock = stack.enter_context(time_machine.travel(now().replace(microsecond=0), tick=False))
        bots = []
        for _ in range(2):
            path = shutil.copy(_sqlite_template, tmp_path_factory.mktemp("downtime"))
            engine = open_database(f"sqlite:///{path}")
            stack.callback(engine.dispose)
            bots.append(Bot(stack.enter_context(FakeGitHub()), engine, clock, monkeypatch))
            bots[-1].restart(similar={"model": "/no/model"})
        (perfect, unlucky), people, late = bots, [People(bot.github) for bot in bots], []
        for acts in rounds:
            for act in acts:
                clock.shift(60)
                for person in people:
                    person.act(*act)
            clock.shift(60)
            perfect.settle()

            sent = unlucky.github.take_deliveries()
            arriving = late + [one for one in sent for _ in range(chance.choice([0, 0, 1, 2]))]
            late = [one for one in sent if chance.random() < 0.2]
            unlucky.receive(*chance.sample(arriving, len(arriving)))
            unlucky.settle(hears=chance.random() < 0.5)
            unlucky.run("catch_up")
        unlucky.receive(*late)
        for bot in bots:
            bot.wait(minutes=15)
        unlucky.run("catch_up")

        assert perfect.failures() == unlucky.failures() == []
        found = state_of(unlucky)
        for part, expected in state_of(perfect).items():
            assert found[part] == expected, part
