"""A backport that is in hand, commits without a number in their subject, and late relands."""

from datetime import timedelta

import pytest

from bot.model.clock import now
from bot.store.culprit_histories import missing_backports
from tests.jobs.test_branches import PATHS, RELEASE, Story
from tests.support.embedding import NO_MODEL
from tests.support.fake_github.world import stamp
from tests.web.dashboard.site import serving

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)]


@pytest.fixture
def story(bot):
    bot.restart(similar={"model": NO_MODEL})
    return Story(bot)


@pytest.fixture
def fix(story, github):
    story.break_it()
    github.cut_branch(RELEASE)
    return story.fix_it()


def backport(story):
    """Its state, after another round."""
    story.follow()
    [release] = story.course.branches[1:]
    assert bool(story.missing) == (release.backport is None)
    return release.backport.state if release.backport else "missing"


@pytest.mark.parametrize(
    ("replies", "state"),
    [
        ([("maintainer", "/cherry-pick {fix}")], "requested"),
        (
            [("reporter", "Please:\n/cherry-pick https://github.com/llvm/llvm-project/commit/{fix}")],
            "requested",
        ),
        ([("maintainer", "/cherry-pick 0123456789ab")], "missing"),
        ([("maintainer", "/cherry-pick {fix}"), ("maintainer", "We will not backport this.")], "declined"),
        ([("maintainer", "It is too risky to backport."), ("maintainer", "/cherry-pick {fix}")], "requested"),
        ([("maintainer", "This won't be backported to 21.x.")], "declined"),
        ([("maintainer", "We will not backport this to 20.x.")], "missing"),
        ([("maintainer", "So we will not backport this?")], "missing"),
        ([("maintainer", "We should not backport it until the bots are green.")], "missing"),
        ([("maintainer", "It is not too late to backport this.")], "missing"),
        ([("maintainer", "I don't think it's too risky to backport.")], "missing"),
        ([("maintainer", "No need to cherry-pick it manually, the workflow does that.")], "missing"),
        ([("maintainer", "I don't think we should backport this.")], "declined"),
        ([("maintainer", "Let's not backport it.")], "declined"),
        ([("maintainer", "This is not a good candidate for backporting.")], "declined"),
        ([("stranger", "We will not backport this.")], "missing"),
    ],
)
def test_what_the_thread_says(story, github, fix, replies, state):
    for author, text in replies:
        github.comment(story.number, text.format(fix=fix), by=author)
    assert backport(story) == state


def test_a_request_that_led_to_no_pull_request_lapses(story, bot, github, fix):
    github.comment(story.number, f"/cherry-pick {fix}", by="maintainer")
    github.comment(story.number, "Error: the issue has no milestone.", by="llvmbot")
    assert backport(story) == "requested"
    bot.clock.shift(timedelta(hours=25))
    assert backport(story) == "missing"


@pytest.mark.parametrize("says", ["Backport {fix}", "The same as on main."])
def test_a_pull_request_into_the_branch(story, github, engine, fix, says):
    assert backport(story) == "missing"
    title = f"{RELEASE}: [AMDGPU] Fold fewer operands" if "same" in says else "Mend folding"
    pull = {"number": 91500, "title": title, "body": says.format(fix=fix), "base": {"ref": RELEASE}}
    for state, shown in (("open", "backport under way"), ("closed", "backport declined")):
        github.pulls[91500] = pull | {"state": state, "updated_at": stamp(None)}
        story.follow()
        assert not story.missing
        with serving(engine) as site:
            words = site.words(f"/culprits/{story.culprit}", ".branches")
        assert f"{shown} PR 91500" in words and "cherry-pick" not in words


def test_each_issue_keeps_its_own_culprit_when_one_commit_fixes_two(story, github):
    culprits = {story.report(sha): sha for sha in (github.commit("One", PATHS), github.commit("Two", PATHS))}
    github.cut_branch(RELEASE)
    fix = github.commit("Mend both", PATHS)
    for number in culprits:
        github.close_issue(number, commit=fix)
    story.follow()
    assert {one.numbers[0]: one.culprit.sha for one in story.ask(missing_backports)} == culprits


def test_a_cherry_pick_shares_its_originals_page(story, github, engine):
    github.cut_branch(RELEASE)
    story.break_it()
    pick = github.commit(f"Fold more\n\n(cherry picked from commit {story.culprit})", PATHS, branch=RELEASE)
    story.follow()
    other = story.report(pick)
    story.fix_it()
    story.follow()
    with serving(engine) as site:
        pages = [site.words(f"/culprits/{sha}", "main") for sha in (story.culprit, pick, pick[:10])]
        assert len(site.page("/culprits").select(".name a")) == 1
    assert pages[0] == pages[1] == pages[2] and f"#{other}" in pages[0] and f"#{story.number}" in pages[0]
    assert f"got the culprit as {pick[:10]} backport missing" in pages[0]


def test_a_revert_names_a_pull_request_that_only_a_trailer_gave(story, github):
    message = "Fold more operands\n\nPull Request: https://github.com/llvm/llvm-project/pull/91234"
    story.number = story.report(github.commit(message, PATHS))
    revert = github.commit("Back to green (#91300)\n\nReverts llvm/llvm-project#91234", PATHS)
    story.follow()
    assert story.course.reverted_by.sha == revert


def test_a_reland_long_after_an_old_culprit_is_told(bot, github):
    bot.restart(similar={"model": NO_MODEL})
    start = now() - timedelta(days=600)
    github.commit("First", at=start)
    culprit = github.commit("Fold more", PATHS, at=start + timedelta(days=1))
    github.commit(
        f'Revert "Fold more"\n\nThis reverts commit {culprit}.', PATHS, at=start + timedelta(days=2)
    )
    github.commit('Reapply "Fold more"', PATHS, at=start + timedelta(days=70))
    [comment] = github.own_comments(bot.triaged(body=f"It got slower on gfx90a. Bisected to {culprit}."))
    assert "reverted" in comment and "relanded" in comment
