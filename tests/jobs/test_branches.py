"""Following the branches: what became of a culprit, and which backports are missing."""

import json
from datetime import timedelta

import pytest

from bot.model.clock import now
from bot.model.references import Reference
from bot.store.culprit_histories import histories_of_culprit, histories_of_issues, missing_backports
from bot.store.state import QUOTA
from tests.support.harness import BODY, STEPS

RELEASE = "release/21.x"
PATHS = ["llvm/lib/Target/AMDGPU/SIFoldOperands.cpp"]

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]


class Story:
    """A culprit on main, and an issue that blames it."""

    def __init__(self, bot):
        self.bot, self.github = bot, bot.github
        self.github.commit("First")

    def break_it(self):
        self.pull = self.github.merge_pull("[AMDGPU] Fold more operands", paths=PATHS, number=91234)
        self.github.take_deliveries()
        self.culprit = self.github.branches["main"]
        self.number = self.report(self.culprit[:12])

    def report(self, culprit):
        return self.bot.triaged(body=f"{BODY}\n\nBisected to {culprit}.")

    def fix_it(self, subject="[AMDGPU] Fold fewer operands", number=None):
        fix = self.github.commit(subject, PATHS)
        self.github.close_issue(number or self.number, commit=fix)
        return fix

    def follow(self):
        self.bot.wait(minutes=15)
        self.bot.run("follow_branches")

    def ask(self, query, *arguments):
        with self.bot.engine.connect() as connection:
            return query(connection, *arguments)

    @property
    def course(self):
        return self.ask(histories_of_issues, [self.number])[self.number][0]

    def standings(self):
        """Those of main and of the release, after another round."""
        self.follow()
        found = {one.branch: one.standing for one in self.course.branches}
        return found.get("main"), found.get(RELEASE)

    @property
    def missing(self):
        return [(one.branch, *(commit.sha for commit in one.commits)) for one in self.ask(missing_backports)]


@pytest.fixture
def story(bot):
    return Story(bot)


@pytest.fixture
def shipped(story, github):
    """The release was cut after the culprit."""
    story.break_it()
    github.cut_branch(RELEASE)
    return story


def test_a_fix_is_missing_from_the_release_until_it_is_cherry_picked(shipped, github):
    assert shipped.standings() == ("affected", "affected") and shipped.missing == []
    fix = shipped.fix_it()
    assert shipped.standings() == ("fixed", "affected") and shipped.missing == [(RELEASE, fix)]
    (backport,) = shipped.ask(missing_backports)
    assert [commit.sha for commit in backport.commits] == [fix]
    pick = github.cherry_pick(fix, RELEASE)
    assert shipped.standings() == ("fixed", "fixed") and shipped.missing == []
    assert shipped.course.branches[1].by.sha == pick != fix
    github.revert(pick, branch=RELEASE)
    assert shipped.standings() == ("fixed", "affected") and shipped.missing == [(RELEASE, fix)]


@pytest.mark.parametrize(
    "message",
    [
        "Back to green\n\nThis reverts commit {culprit}.",
        "Back to green (#91300)\n\nReverts llvm/llvm-project#91234",
        'Revert "[AMDGPU] Fold more operands"',
        "Revert #91234 for now",
        "Back to green\n\nThis reverts commits 0123abc (#91240) and {culprit} (#91234).",
    ],
)
def test_every_form_of_revert_counts_and_so_does_its_cherry_pick(shipped, github, message):
    revert = github.commit(message.format(culprit=shipped.culprit), PATHS)
    assert shipped.standings() == ("reverted", "affected") and shipped.missing == [(RELEASE, revert)]
    assert f"**reverted** by [`{revert[:10]}`]" in github.own_comments(shipped.number)[0]
    github.cherry_pick(revert, RELEASE)
    assert shipped.standings() == ("reverted", "reverted") and shipped.missing == []
    assert len(github.own_comments(shipped.number)) == 1


@pytest.mark.parametrize(
    "message",
    [
        'Reapply "[AMDGPU] Fold more operands" (#91300)\n\nThis reverts commit {revert}.',
        'Reland "[AMDGPU] Fold more operands"\n\nThis reverts commit {culprit}.',
        "Fold again, with care\n\nReverts llvm/llvm-project#91300",
        "Reland #91234 with a fix",
        "[AMDGPU] Fold more operands (#91400)",
        'Reland "[AMDGPU] Fold more operands" with a fix (#91400)',
        "[AMDGPU] Reapply: Fold more operands (#91400)",
        "[AMDGPU] Fold more operands, take 2 (#91400)",
        "[AMDGPU] Fold with care (#91400)\n\nThis is a reland of #91234.",
    ],
)
def test_after_a_reland_the_revert_is_no_missing_backport(shipped, github, message):
    revert = github.commit('Revert "[AMDGPU] Fold more operands" (#91300)\n\nReverts llvm/llvm-project#91234')
    reland = github.commit(message.format(culprit=shipped.culprit, revert=revert))
    assert shipped.standings() == ("relanded", "affected") and shipped.missing == []
    assert (shipped.course.reverted_by.sha, shipped.course.relanded_by.sha) == (revert, reland)
    again = github.revert(reland)
    assert shipped.standings() == ("reverted", "affected") and shipped.missing == [(RELEASE, revert)]
    assert (shipped.course.reverted_by.sha, shipped.course.relanded_by) == (again, None)


def test_other_commits_reverts_and_mentions_change_nothing(shipped, github):
    github.revert(github.commit("[AMDGPU] Fold more operands"))
    github.commit(f'Revert "Work around #91234"\n\nIt was meant to hide {shipped.culprit}.')
    assert shipped.standings() == ("affected", "affected") and shipped.course.reverted_by is None


def test_a_release_cut_before_the_culprit_needs_nothing_unless_it_picked_the_culprit(story, github):
    github.cut_branch(RELEASE)
    story.break_it()
    fix = story.fix_it()
    assert story.standings() == ("fixed", "unaffected") and story.missing == []
    pick = github.cherry_pick(story.culprit, RELEASE)
    other = story.report(pick)
    story.follow()
    assert story.missing == [(RELEASE, fix)]
    for reference in (story.culprit[:7], "#91234"):
        assert [one.number for one in story.ask(histories_of_culprit, Reference(reference))] == [
            story.number,
            other,
        ]


def test_a_release_cut_after_the_fix_needs_nothing(story, github):
    story.break_it()
    story.fix_it()
    story.follow()
    github.commit("Bump the version")
    github.cut_branch(RELEASE)
    assert story.standings() == ("fixed", "fixed") and story.missing == []


def test_a_reverted_fix_is_not_asked_for_but_its_reland_is(shipped, github):
    revert = github.revert(shipped.fix_it())
    assert shipped.standings() == ("affected", "affected") and shipped.missing == []
    assert (shipped.course.fixes, shipped.course.fix_reverted_by.sha) == ((), revert)
    reland = github.revert(revert)
    assert shipped.standings() == ("fixed", "affected") and shipped.missing == [(RELEASE, reland)]


@pytest.mark.parametrize(
    "message",
    [
        "[AMDGPU] Fold fewer operands",
        "release/21.x: A smaller fix (#91500) (#91600)",
        "A smaller fix\n\nBackport of {fix}.",
        "[AMDGPU] Fold fewer operands\n\n(cherry picked from commit 0123abc4567)",
        "A fix for the branch alone\n\nFixes #{number}.",
    ],
)
def test_a_backport_by_hand_counts(shipped, github, message):
    fix = shipped.fix_it("[AMDGPU] Fold fewer operands (#91500)")
    github.commit(message.format(fix=fix, number=shipped.number), branch=RELEASE)
    assert shipped.standings() == ("fixed", "fixed") and shipped.missing == []


def test_a_backport_of_a_namesake_is_not_the_fixs(shipped, github):
    fix = shipped.fix_it()
    github.cherry_pick(github.commit("[AMDGPU] Fold fewer operands"), RELEASE)
    assert shipped.standings() == ("fixed", "affected") and shipped.missing == [(RELEASE, fix)]


@pytest.mark.parametrize("body", ["This takes the safe half of #91500.", "The branch's answer to {culprit}."])
def test_a_release_commit_that_only_speaks_of_the_fix_or_the_culprit_settles_nothing(shipped, github, body):
    shipped.fix_it("[AMDGPU] Fold fewer operands (#91500)")
    github.commit(f"[21.x] Stop folding\n\n{body.format(culprit=shipped.culprit)}", branch=RELEASE)
    assert shipped.standings() == ("fixed", None) and shipped.missing == []


def test_a_revert_or_reland_in_free_words_settles_nothing(shipped, github):
    github.commit("[AMDGPU] Reland the unrolling\n\nIt works since #91234.")
    assert shipped.standings() == ("affected", "affected")
    github.revert(shipped.culprit)
    github.commit("[AMDGPU] Re-apply the folds, with care\n\nThis brings back most of #91234.")
    assert shipped.standings() == (None, "affected") and shipped.missing == []
    shipped.fix_it("[AMDGPU] Fold fewer operands (#91500)")
    github.commit("[AMDGPU] Revert to folding all\n\nIt drops the check from #91500.")
    assert shipped.standings() == (None, "affected") and shipped.missing == []


def test_a_fix_that_is_reverted_in_part_beside_another_commit_is_not_asked_for(shipped, github):
    fix = shipped.fix_it()
    github.commit(f"Mend the bots\n\nThis reverts commit 0123abc, and partially reverts {fix}.")
    assert shipped.standings() == (None, "affected") and shipped.missing == []


def test_a_reopened_issue_leaves_its_fix_in_doubt_until_it_is_reverted(shipped, github):
    fix = shipped.fix_it()
    github.reopen_issue(shipped.number)
    assert shipped.standings() == (None, None) and shipped.missing == []
    github.revert(fix)
    assert shipped.standings() == ("affected", "affected")


def test_the_revert_of_a_fix_is_no_fix_even_if_it_closes_the_issue(shipped, github):
    fix = shipped.fix_it(f"[AMDGPU] Fix #{shipped.number}")
    github.reopen_issue(shipped.number)
    github.close_issue(shipped.number, commit=github.revert(fix))
    assert "fixed" not in shipped.standings() and shipped.missing == []


@pytest.mark.parametrize("subject", ['Reland "[AMDGPU] Fold more operands"', "Reland #91234 with care"])
def test_where_a_reland_is_the_fix_the_release_needs_the_revert(shipped, github, subject):
    revert = github.revert(shipped.culprit)
    shipped.fix_it(subject)
    assert shipped.standings() == ("fixed", "affected") and shipped.missing == [(RELEASE, revert)]
    github.cherry_pick(revert, RELEASE)
    assert shipped.standings() == ("fixed", "reverted") and shipped.missing == []


def test_a_failing_look_up_holds_up_no_other_issue(shipped, github):
    elsewhere = github.commit("[AMDGPU] Unroll less", PATHS)
    other = shipped.report(elsewhere)
    unknown = github.commit("Mine", branch=None)
    github.close_issue(other, commit=unknown)
    fix = shipped.fix_it()
    shipped.bot.settle()
    github.fail(f"GET .*/commits/{unknown}", "502", times=100)
    shipped.follow()
    assert shipped.missing == [(RELEASE, fix)] and github.sent(f"GET .*/commits/{unknown}")


def test_a_fix_in_two_pull_requests_needs_both(shipped, github):
    for title in ("Fix the fold", "Fix the other fold"):
        github.merge_pull(title, f"Fixes #{shipped.number}")
    first, second = (pull["merge_commit_sha"] for pull in list(github.pulls.values())[-2:])
    shipped.follow()
    assert shipped.missing == [(RELEASE, first, second)]
    github.cherry_pick(first, RELEASE)
    shipped.follow()
    assert shipped.missing == [(RELEASE, second)]


def test_issues_that_need_the_same_backport_share_it(shipped, github):
    other = shipped.report("https://github.com/llvm/llvm-project/pull/91234")
    github.revert(shipped.culprit)
    shipped.follow()
    assert [one.numbers for one in shipped.ask(missing_backports)] == [(shipped.number, other)]
    github.remove_issue(other)
    shipped.bot.settle()
    assert [one.numbers for one in shipped.ask(missing_backports)] == [(shipped.number,)]


@pytest.mark.parametrize("doubt", ["partial revert", "closed without a fix", "a fork's fix"])
def test_it_says_nothing_of_what_is_not_settled(story, github, doubt):
    story.break_it()
    if doubt == "partial revert":
        github.commit(f"Mend the bots\n\nThis partially reverts commit {story.culprit}.")
    else:
        github.close_issue(
            story.number, commit=github.commit("Mine", branch=None) if "fork" in doubt else None
        )
    github.cut_branch(RELEASE)
    assert story.standings() == (None, None) and story.missing == []


def test_an_earlier_attempt_at_the_culprit_settles_nothing(story, github):
    first = github.commit("[AMDGPU] Fold more operands")
    github.cut_branch(RELEASE)
    github.revert(first)
    story.break_it()
    story.fix_it()
    assert story.standings() == ("fixed", None)


def test_a_dismissed_issue_asks_for_no_backport(shipped, github):
    github.revert(shipped.culprit)
    github.close_issue(shipped.number, reason="not_planned")
    assert shipped.standings() == ("reverted", "affected") and shipped.missing == []


def test_an_older_release_is_open_until_it_has_gone_quiet(shipped, github):
    github.commit("Bump the version", branch=RELEASE, at=now())
    github.cut_branch("release/22.x")
    github.cut_branch("release/9.x")
    fix = shipped.fix_it()
    shipped.follow()
    assert shipped.missing == [(RELEASE, fix), ("release/22.x", fix)]
    shipped.bot.wait(days=46)
    assert shipped.standings() == ("fixed", "affected") and shipped.missing == [("release/22.x", fix)]


def test_a_rewritten_branch_is_read_afresh(shipped, github):
    fix = shipped.fix_it()
    github.cherry_pick(fix, RELEASE)
    assert shipped.standings() == ("fixed", "fixed")
    github.commit("In its place", branch=RELEASE, parent=shipped.culprit)
    assert shipped.standings() == ("fixed", "affected")


def test_a_culprit_from_before_the_record_is_looked_up_once(story, github):
    story.bot.restart(branches={"history_days": 0})
    story.break_it()
    for index in range(120):
        github.commit(f"Other work {index}")
    github.cut_branch(RELEASE)
    assert story.standings() == (None, None)
    fix = story.fix_it()
    story.bot.settle()
    github.requests.clear()
    assert story.standings() == ("fixed", "affected") and story.missing == [(RELEASE, fix)]
    assert github.sent("GET .*/commits.*") == []


def test_a_long_history_is_read_in_rounds_and_then_costs_two_requests(shipped, github):
    fix = shipped.fix_it()
    for index in range(1000):
        github.commit(f"Other work {index}", ["lld/a.cpp"], at=now() - timedelta(days=9))
    for index in range(250):
        github.commit(f"Other backport {index}", branch=RELEASE)
    shipped.bot.settle()
    rounds = []
    for fault in (None, "502", None, None):
        shipped.bot.restart(branches={"requests_per_round": 10})
        github.requests.clear()
        if fault:
            github.fail("GET .*/commits", fault)
        shipped.bot.run("follow_branches")
        rounds.append((len(github.sent("GET .*/(commits|compare|git).*")), shipped.missing))
        shipped.bot.clock.shift(timedelta(seconds=1))
    assert rounds[0] == (10, []) and rounds[-1] == (2, [(RELEASE, fix)])
    for index in range(150):
        github.commit(f"Later work {index}")
    github.revert(fix)
    assert shipped.standings() == ("affected", "affected")


def test_the_last_of_the_quota_is_left_to_triage(shipped, github):
    with shipped.bot.engine.begin() as connection:
        QUOTA.set(connection, 999)
    github.requests.clear()
    shipped.follow()
    assert github.requests == []


def test_the_record_spares_the_comment_its_search_for_reverts(shipped, github):
    other = github.commit("[AMDGPU] Unroll less", PATHS)
    revert = github.revert(other)
    shipped.follow()
    github.requests.clear()
    assert f"**reverted** by [`{revert[:10]}`]" in github.own_comments(shipped.report(other))[0]
    assert github.sent("GET .*/commits") == []


def test_a_dry_run_follows_the_branches_and_writes_nothing(shipped, github):
    shipped.bot.restart(github.app_env | {"TRIAGE_DRY_RUN": "1"})
    revert = github.revert(shipped.culprit)
    github.requests.clear()
    shipped.follow()
    assert shipped.missing == [(RELEASE, revert)] and github.sent("(POST|PATCH|DELETE) /repos/.*") == []


def test_switched_off_it_reads_and_shows_nothing(shipped, github):
    shipped.fix_it()
    shipped.follow()
    shipped.bot.restart(branches={"enabled": False})
    github.requests.clear()
    shipped.follow()
    assert shipped.missing == [] and github.requests == []


def test_a_bisected_fix_counts_while_the_issue_is_open(shipped, github):
    fix = github.commit("[AMDGPU] Tidy up")
    github.edit_issue(shipped.number, body=github.issues[shipped.number]["body"] + STEPS)
    shipped.bot.wait(minutes=1)
    github.comment(shipped.number, f"/reproduce bisect good={fix} bad={shipped.culprit}", by="maintainer")
    shipped.bot.settle()
    result = {"verdict": "reproduced", "kind": "slowdown", "reason": "slower", "first_good": fix}
    github.finish_run(max(github.runs), result=json.dumps(result))
    assert shipped.standings() == ("fixed", "affected") and shipped.missing == [(RELEASE, fix)]


def test_an_empty_repository_is_no_failure(bot):
    bot.run("follow_branches")
    assert bot.failures() == []


def rerun_with_table(story, answers):
    """A `/reproduce` whose runner found these answers."""
    story.github.comment(story.number, "/reproduce", by="maintainer")
    story.bot.settle()
    builds = [{"toolchain": name, "answer": answer} for name, answer in answers.items()]
    result = {
        "verdict": "reproduced",
        "kind": "slowdown",
        "reason": "slow",
        "builds": builds,
        "is_table": True,
    }
    story.github.finish_run(max(story.github.runs), result=json.dumps(result))
    story.bot.settle()


@pytest.mark.parametrize(("answer", "is_missing"), [("shows", True), ("absent", False), ("unknown", False)])
def test_with_no_culprit_the_table_of_affected_builds_asks_for_the_backport(
    story, github, answer, is_missing
):
    github.cut_branch(RELEASE)
    story.number = story.bot.triaged(body=BODY + STEPS)
    rerun_with_table(story, {"21": "unknown", "21-assertions": answer, "nightly-20261230": "shows"})
    fix = story.fix_it()
    story.follow()
    assert story.missing == [(RELEASE, fix)] * is_missing
    if is_missing:
        pick = github.cherry_pick(fix, RELEASE)
        assert story.standings() == (None, "fixed") and story.course.branches[0].by.sha == pick


@pytest.mark.parametrize(
    ("has_culprit", "answer", "standing"), [(True, "absent", "unaffected"), (False, "shows", "affected")]
)
def test_the_table_wins_over_what_the_culprit_suggests(story, github, has_culprit, answer, standing):
    if not has_culprit:
        github.cut_branch(RELEASE)
    culprit = github.commit("[AMDGPU] Fold more operands", PATHS)
    if has_culprit:
        github.cut_branch(RELEASE)
    story.number = story.bot.triaged(body=f"{BODY}{STEPS}\n\nBisected to {culprit[:12]}.")
    rerun_with_table(story, {"21": answer, "nightly-20261230": "shows"})
    fix = story.fix_it()
    assert story.standings() == ("fixed", standing)
    assert story.missing == [(RELEASE, fix)] * (answer == "shows")


def test_a_table_that_shows_the_problem_nowhere_cancels_no_backport(story, github):
    culprit = github.commit("[AMDGPU] Fold more operands", PATHS)
    github.cut_branch(RELEASE)
    story.number = story.bot.triaged(body=f"{BODY}{STEPS}\n\nBisected to {culprit[:12]}.")
    rerun_with_table(story, {"21": "absent", "nightly-20261230": "absent"})
    fix = story.fix_it()
    assert (story.standings(), story.missing) == (("fixed", "affected"), [(RELEASE, fix)])
