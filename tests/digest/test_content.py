from bot.model.decision import Match
from bot.store.actions import record_action
from bot.store.erasure import erase_issue
from bot.store.reports import record_fix
from tests.digest.stories import CULPRIT, SLOWER, day, numbers, reply, took


def test_wrong_results_and_crashes_come_first_then_the_worst_slowdown_and_compile_time_apart(story):
    story.issue(1, SLOWER, "It regressed, but I have no numbers.")
    story.issue(2, SLOWER, took(12))
    story.issue(3, SLOWER, took(30) + " This is on gfx942.")
    story.issue(4)
    story.issue(5, "[CUDA] Wrong result from a warp shuffle on sm_80")
    story.issue(6, "[AMDGPU] Compile time regression", "Compiling took 10 s with LLVM 18 and takes 90 s now.")
    story.issue(7, "[OpenMP] Document the default of OMP_TARGET_OFFLOAD")
    story.issue(8, "lld crashes on an empty archive")
    digest = story.digest()
    assert numbers(digest.regressions) == [5, 4, 3, 2, 1]
    assert [item.ratio for item in digest.regressions.items[2:]] == [3.0, 1.2, None]
    assert digest.regressions.items[2].targets == ("gfx942",)
    assert [(item.number, item.ratio) for item in digest.compile_time.items] == [(6, 9.0)]
    assert numbers(digest.other_reports) == [7]
    assert numbers(story.digest(topic="cuda").regressions) == [5]


def test_reports_with_one_culprit_stand_together_however_they_spell_it(story):
    story.issue(1, SLOWER, f"{took(40)} Bisected to {CULPRIT}.")
    story.issue(2, SLOWER, took(30))
    story.issue(3, SLOWER, f"{took(20)} Bisected to {CULPRIT[:9]}.")
    story.issue(4, SLOWER, took(11))
    story.rerun(4, on=2, first_bad=CULPRIT)
    items = story.digest().regressions.items
    assert [(item.number, item.culprit) for item in items] == [
        (1, CULPRIT),
        (3, CULPRIT),
        (4, CULPRIT),
        (2, None),
    ]


def test_a_rerun_that_could_not_run_does_not_hide_an_earlier_verdict(story):
    story.issue(1)
    story.rerun(1, on=2, verdict="not_reproduced")
    story.rerun(1, on=3, verdict="cannot_run")
    assert story.digest().regressions.items[0].rerun.verdict == "not_reproduced"


def test_a_section_is_capped_and_counts_the_rest(story):
    for number in range(1, 6):
        story.issue(number, SLOWER, took(10 + number))
    section = story.digest(section_size=2).regressions
    assert (numbers(section), section.more) == ([5, 4], 3)


def test_each_reason_to_need_a_person(story):
    fixed_before = Match(number=1, score=0.9, linked=True, reasons=("same kernel",), recurrence=True)
    story.issue(10, comments=(reply(2, "Any news?", by="bystander"),))
    story.issue(11, body=f"Bisected to {CULPRIT}.", comments=(reply(2),))
    story.issue(12, comments=(reply(2, "Which version is this?"),))
    story.issue(13, comments=(reply(2),), context={"similar": [fixed_before]})
    story.issue(
        14,
        SLOWER,
        f"{took(20)} Bisected to {CULPRIT}.",
        assignees=("maintainer",),
        comments=(reply(2),),
        context={},
    )
    needs = story.digest().needs_person.items
    assert [need.model_dump(exclude={"title"}, exclude_defaults=True) for need in needs] == [
        {"number": 13, "recurrence_of": 1},
        {"number": 11, "unassigned_culprit": CULPRIT},
        {"number": 10, "unanswered_days": 6},
        {"number": 12, "asked_days_ago": 5},
        {"number": 14, "missing": ("reproducer",)},
    ]


def test_what_is_in_hand_needs_no_one(story):
    story.issue(1, opened=5)
    story.issue(2, body=f"Bisected to {CULPRIT}.", comments=(reply(2),), assignees=("maintainer",))
    story.issue(3, comments=(reply(2, "Which version?"), reply(3, "The newest.", by="reporter")))
    story.issue(4, comments=(reply(2, "See https://example.org/?page=2 and `a ? b : c`."),))
    story.issue(5, closed=6)
    story.issue(6, opened=-70)
    assert numbers(story.digest().needs_person) == []


def test_fixes_merged_pull_requests_and_open_counts(story, engine):
    for number in (1, 2, 3):
        story.issue(number, opened=-20, closed=2)
    story.issue(4, opened=-20, closed=2, state_reason="not_planned")
    story.issue(5, SLOWER, took(20))
    story.issue(6, state=None, opened=-20)
    story.pull(20, "[AMDGPU] Fix a crash in operand folding", "Fixes #2.", merged=2)
    story.pull(21, "[AMDGPU] Improve performance of division", "It runs 18% faster on gfx942.", merged=3)
    story.pull(22, "[AMDGPU] Improve performance of shifts", "It runs 18% faster on gfx942.", merged=8)
    with engine.begin() as connection:
        record_fix(connection, 3, CULPRIT)
    digest = story.digest()
    assert [(item.number, item.fixed_by) for item in digest.fixed.items] == [
        (2, "#20"),
        (3, CULPRIT),
        (1, None),
    ]
    assert (digest.closed_without_fix, numbers(digest.merged), digest.unknown_state) == (1, [21], 1)
    counts = {count.topic: (count.week_before, count.open) for count in digest.open_counts}
    assert counts == {"openmp": (0, 1), "cuda": (0, 0), "amdgpu": (4, 0), "performance": (0, 1)}


def test_the_score_counts_only_our_labels_that_people_removed(story, engine):
    story.issue(1)
    story.issue(2, SLOWER, opened=-9)
    with engine.begin() as connection:
        record_action(connection, 1, "label", "done", "backend:AMDGPU", at=day(1))
        record_action(connection, 1, "label", "dry_run", "performance", at=day(1))
        record_action(connection, 2, "label", "done", "openmp", at=day(-9))
    story.event(1, "unlabeled", 2, subject="backend:AMDGPU", by_person=False)
    story.event(1, "unlabeled", 2, subject="new issue")
    story.event(2, "unlabeled", 3, subject="OpenMP")
    story.event(2, "unlabeled", 3.001, subject="OpenMP")
    assert story.digest().score.model_dump() == {"applied": 1, "would_apply": 1, "removed": 1}
    assert story.digest(topic="openmp").score.model_dump() == {"applied": 0, "would_apply": 0, "removed": 1}


def test_a_week_is_empty_unless_something_happened_or_fell_due(story):
    story.issue(1, opened=6)
    weeks = ("2025-W10", "2025-W11", "2025-W12", "2025-W13")
    assert [story.digest(week).empty for week in weeks] == [True, False, False, True]


def test_the_week_begins_in_the_set_time_zone(story):
    story.issue(1, opened=-0.1)
    story.issue(2, opened=6.9)
    assert numbers(story.digest().regressions) == [2]
    assert numbers(story.digest(timezone="Asia/Tokyo").regressions) == [1]


def test_a_deleted_report_leaves_past_digests_too(story, engine):
    story.issue(1)
    with engine.begin() as connection:
        erase_issue(connection, 1, "deleted")
    assert story.digest().empty
