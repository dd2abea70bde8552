"""With credentials, the comment says what the commits are."""

from datetime import timedelta

from bot.model.clock import now
from tests.support.harness import BODY, LABELS, TITLE

AMDGPU = "llvm/lib/Target/AMDGPU/SIFoldOperands.cpp"


def comment_on(bot, body):
    return bot.github.own_comments(bot.triaged(body=f"{BODY}\n\n{body}"))[0]


def test_a_culprit_is_given_its_subject_pull_request_date_and_area(bot, github):
    pull = github.merge_pull(
        "[AMDGPU] Fold more operands", paths=[AMDGPU, "llvm/test/CodeGen/AMDGPU/fold.ll"]
    )
    comment = comment_on(bot, f"Bisected to {github.branches['main'][:12]}.")
    assert f"`[AMDGPU] Fold more operands`, [PR {pull}]" in comment
    assert "2026-01-05, in `llvm/lib/Target/AMDGPU`\n" in comment


def test_a_culprit_pull_request_is_resolved(bot, github):
    github.merge_pull("Unroll less", number=91234)
    assert "/pull/91234) `Unroll less`" in comment_on(
        bot, "Caused by https://github.com/llvm/llvm-project/pull/91234."
    )


def test_a_revert_and_a_reland_are_told(bot, github):
    culprit = github.commit("Fold more operands", [AMDGPU])
    revert = github.commit(f'Revert "Fold more operands"\n\nThis reverts commit {culprit}.', [AMDGPU])
    comment = comment_on(bot, f"Bisected to {culprit}.")
    assert f"**reverted** by [`{revert[:10]}`]" in comment and "relanded" not in comment

    reland = github.commit('Reapply "Fold more operands"', [AMDGPU])
    bot.wait(hours=7)
    assert f"relanded by [`{reland[:10]}`]" in comment_on(bot, f"Bisected to {culprit}.")


def test_a_forks_commit_and_an_unknown_one_are_called_so(bot, github):
    github.commit("Base")
    assert "**not upstream**" in comment_on(bot, f"Bisected to {github.commit('Mine', branch=None)}.")
    assert "not found in this repository" in comment_on(bot, "Bisected to 4f1c9a7be02d5c3868aa.")


def test_a_commit_on_the_reported_release_branch_is_upstream(bot, github):
    github.commit("Base")
    comment = comment_on(bot, f"Bisected to {github.commit('Backport', branch='release/19.x')}.")
    assert "`Backport`" in comment and "not upstream" not in comment


def test_a_range_is_given_its_size_and_the_commits_in_the_topics_paths(bot, github):
    good = github.commit("Before, in the same area", [AMDGPU])
    github.commit("Tidy the linker", ["lld/ELF/Driver.cpp"])
    github.commit("Change the scheduler", [AMDGPU])
    bad = github.commit("Fix a typo", ["clang/README.txt"])
    github.commit("After, in the same area", [AMDGPU])
    comment = comment_on(bot, f"Last good commit: {good}\nBad commit: {bad}")
    assert "**Range:** 3 commits, 1 in this area:\n  - [`" in comment
    assert "Change the scheduler" in comment and "same area" not in comment


def test_the_culprits_paths_are_evidence_for_a_topic(bot, github):
    culprit = github.commit("Fold more operands", [AMDGPU])
    number = bot.triaged("Our shader is slower", f"It went from 2.0 ms to 3.0 ms. Bisected to {culprit}.")
    assert "backend:AMDGPU" in github.labels_on(number)


def test_look_ups_are_cached(bot, github):
    body = f"Bisected to {github.commit('Fold more operands', [AMDGPU])}."
    comment_on(bot, body)
    github.requests.clear()
    assert "Fold more operands" in comment_on(bot, body)
    assert github.sent("GET .*/(commits|compare).*") == []


def test_triage_goes_on_when_look_ups_fail(bot, github):
    culprit = github.commit("Fold more operands", [AMDGPU])
    github.fail("GET .*/commits/.*", "502", times=20)
    assert culprit[:10] in comment_on(bot, f"Bisected to {culprit}.")
    assert github.labels_on(1) == ["new issue", *LABELS]


def test_a_failed_look_up_takes_nothing_out_of_the_comment(bot, github):
    number = bot.triaged(body=f"It got slower. I bisected it to {github.commit('Tune the scheduler')}.")
    before = github.own_comments(number)
    bot.wait(hours=7)
    github.fail("GET .*/commits.*", "502", times=5)
    github.comment(number, "Thanks.")
    bot.settle()
    assert github.own_comments(number) == before and "Tune the scheduler" in before[0]


def test_an_issue_that_it_leaves_alone_costs_no_look_up(bot, github):
    body = f"It got slower. I bisected it to {github.commit('Tune the scheduler')}."
    number = github.open_issue(TITLE, body, at=now() - timedelta(days=400))
    bot.settle(hears=False)
    github.add_label(number, "cuda")
    bot.settle()
    assert github.requests == []


def roles(bot, body):
    facts = bot.stored(bot.triaged(body=f"{BODY}\n\n{body}")).facts
    return [one.role for one in (*facts.commits, *facts.pulls)]


def test_github_settles_whose_a_hash_is(bot, github):
    ours, forks = github.commit("Base"), github.commit("Mine", branch=None)
    assert roles(bot, f"Tested at {ours}. Tested at {forks}. Tested at 4f1c9a7be02d.") == [
        "bad",
        "mention",
        "external",
    ]


def test_github_settles_which_end_of_a_range_is_older(bot, github):
    older, newer = github.commit("Older"), github.commit("Newer")
    assert roles(bot, f"It began between {newer} and {older}.") == ["bad", "good"]
    assert roles(bot, f"It works at {newer}. It fails at {older}.") == ["good", "bad"]


def test_a_pull_request_that_was_not_merged_is_no_culprit(bot, github):
    github.merge_pull("Unroll less", number=91234)
    github.pulls[91234]["merged_at"] = None
    assert roles(bot, "Caused by PR #91234.") == ["mention"]


def test_a_range_that_github_fails_on_is_not_asked_for_again(bot, github):
    good, bad = github.commit("Older"), github.commit("Newer")
    github.fail(f"GET .*/compare/{good}.*", "502", times=50)
    number = bot.triaged(body=f"{BODY}\n\nIt began between {good} and {bad}.")
    assert github.sent(f"GET .*/compare/{good}.*")
    github.requests.clear()
    github.comment(number, "Thanks.")
    bot.settle()
    assert github.sent("GET .*/compare/.*") == []
