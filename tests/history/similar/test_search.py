import re
from datetime import UTC, datetime

import pytest

from bot.model.report import Report
from bot.settings.server import load_settings
from bot.store.database import open_database
from bot.store.reports import record_fix
from bot.triage.decide import Background, decide
from bot.triage.understand import understand
from tests.support.embedding import history_with
from tests.support.histories import SUBJECTS, about, unrelated

SPILLS = Report(
    number=100,
    title="[AMDGPU] Stencil kernel spills registers after loop unrolling",
    body="Unrolling makes the allocator spill to scratch in the kernel `heat_stencil` on gfx90a.",
)
SPILLS_AGAIN = Report(
    number=200,
    title="Unrolled stencil spills to scratch",
    body="On gfx90a the allocator spills registers in our `heat_stencil` kernel, so occupancy drops.",
)
CRASH = """```
clang: /src/LiveRange.cpp:{line}: void verify(): Assertion `Seg.start < Seg.end && "Empty segment"' failed.
Stack dump:
 #0 0x000055d0c1a2b3c4 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/usr/bin/clang+0x1a2b3c4)
 #1 0x000055d0c1a2b3c5 llvm::LiveRange::appendSegment(llvm::Segment) (/usr/bin/clang+0x1a2b3c5)
 #2 0x000055d0c1a2b3c6 llvm::SplitEditor::finish() (/usr/bin/clang+0x1a2b3c6)
```"""
BANNER = """```
$ clang -v
clang version 19.1.0
Target: x86_64-unknown-linux-gnu
Thread model: posix
InstalledDir: /usr/local/bin
Found candidate GCC installation: /usr/lib/gcc/x86_64-linux-gnu/12
Selected GCC installation: /usr/lib/gcc/x86_64-linux-gnu/12
PLEASE submit a bug report to https://github.com/llvm/llvm-project/issues/ and include the crash backtrace.
```"""
FORM = "### Steps to reproduce\n\n_No response_\n\n### Expected behavior\n\n_No response_\n\n" + BANNER
COMMANDS = """```
$ clang++ -O3 -g -std=c++20 -fopenmp --offload-arch=gfx90a -Wall test.cpp -o test
$ OMP_TARGET_OFFLOAD=mandatory ./test
```
```c
int main() { return 0; }
```"""


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def changed(report, **fields):
    return report.model_copy(update=fields)


@pytest.fixture
def engine(tmp_path):
    """Ranking is the same on either database; test_history.py covers both."""
    return open_database(f"sqlite:///{tmp_path}/triage.sqlite")


@pytest.fixture
def history(engine):
    history = history_with(engine)
    history.add(unrelated())
    return history


def similar(history, report, top=3):
    return history.similar(report, understand(report), top)


def linked(history, report):
    return [match.number for match in similar(history, report) if match.linked]


def test_the_same_problem_in_other_words_is_linked_with_reasons(history):
    history.add([changed(SPILLS, state="open")])
    best, *others = similar(history, SPILLS_AGAIN)
    assert (best.number, best.linked, best.state, best.title) == (100, True, "open", SPILLS.title)
    assert best.reasons == ("same kernel: heat_stencil",)
    assert [(other.linked, other.score < best.score) for other in others] == [(False, True)] * 2


@pytest.mark.parametrize("body", ["", FORM, COMMANDS], ids=["tags", "and-a-form", "and-commands"])
@pytest.mark.parametrize("alone", [False, True], ids=["among-others", "alone"])
def test_shared_tags_and_boilerplate_link_nothing(engine, body, alone):
    history = history_with(engine)
    older = Report(number=100, title="[OpenMP][AMDGPU][libomptarget] Manual has a typo", body=body)
    history.add([older] if alone else [*unrelated(), older])
    newer = Report(number=101, title="[OpenMP][AMDGPU][libomptarget] Reduction deadlocks", body=body)
    assert similar(history, newer)[0].number == 100
    assert linked(history, newer) == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (
            ("[CUDA] Wrong result from a shuffle", "Clang gives a wrong result in our CUDA kernel on sm_90."),
            ("[CUDA] Wrong result from an atomic", "Clang gives a wrong result in a CUDA kernel on sm_90."),
        ),
        (
            ("[OpenMP] Reduction is 2x slower", "On gfx90a it took 1 s with LLVM 17 and 2 s with LLVM 18."),
            ("[OpenMP] Barriers got slower", "On gfx90a they took 3 s with LLVM 19 and 4 s with LLVM 20."),
        ),
    ],
    ids=["wrong-result", "slowdown"],
)
def test_the_same_area_target_and_kind_of_trouble_link_nothing(history, older, newer):
    history.add([Report(number=100, title=older[0], body=older[1])])
    best = similar(history, Report(number=101, title=newer[0], body=newer[1]))[0]
    assert (best.number, best.linked) == (100, False)


def test_a_report_that_resembles_many_others_gives_way(history):
    def fuzzed(number):
        return Report(
            number=number, title="Fuzzer finds wrong code", body=f"Seed {number} of csmith differs."
        )

    asked = Report(number=200, title="Fuzzer finds wrong bitfield code", body="A signed bitfield wraps.")
    history.add([Report(number=100, title="Signed bitfield is truncated"), *map(fuzzed, range(101, 116))])
    assert similar(history, asked)[0].number == 100


def test_asking_for_more_matches_does_not_change_the_first(history):
    history.add(about(label, 100 + n) for n, label in enumerate([*SUBJECTS] * 25))
    asked = about("lld", 200)
    many = similar(history, asked, 500)
    assert (len(many), many[:3]) == (85, similar(history, asked))
    assert [match.score for match in many] == sorted((match.score for match in many), reverse=True)


def test_one_of_a_crowd_of_lookalikes_is_not_linked(history):
    def fuzzed(number, detail):
        return Report(number=number, title="Wrong code at -O2 on x86", body=f"Found by fuzzing: {detail}.")

    details = "shifts masks loops unions pointers switches arrays floats casts gotos volatiles bitfields"
    history.add(fuzzed(100 + n, f"{word} {word}es{n}") for n, word in enumerate(details.split()))
    assert linked(history, fuzzed(200, "alignment padding")) == []


def test_a_report_filed_many_times_is_still_linked_but_only_thrice(history):
    crash = Report(title="Empty segment in the split editor", body=CRASH.format(line=1))
    history.add(changed(crash, number=number) for number in range(100, 112))
    assert [match.linked for match in similar(history, changed(crash, number=112), 5)] == [True] * 3 + [
        False
    ] * 2


def test_a_report_in_words_alone_that_was_filed_many_times_is_linked(history):
    history.add(changed(SPILLS, number=number) for number in range(100, 112))
    assert linked(history, changed(SPILLS, number=112)) == [111, 110, 109]


def test_only_issues_with_lower_numbers_are_candidates(history):
    history.add([SPILLS, SPILLS_AGAIN, changed(SPILLS, number=50, kind="pull")])
    assert {match.number for match in similar(history, SPILLS, 50)} == set(range(1, 11))
    assert set(linked(history, changed(SPILLS, number=None))) == {100, 200}
    assert similar(history, changed(SPILLS, number=1)) == []
    assert similar(history, SPILLS, top=0) == []


def test_a_report_without_words_is_handled(history):
    history.add([Report(number=100, title="?")])
    assert linked(history, Report(number=101, title="!")) == []


def test_the_original_comes_before_its_duplicate(history):
    history.add([SPILLS, changed(SPILLS, number=150, state="closed", state_reason="duplicate")])
    assert linked(history, SPILLS_AGAIN) == [100, 150]


@pytest.mark.parametrize(
    ("fields", "fix", "recurrence"),
    [
        ({"state": "closed", "closed_at": day(1)}, "#150", True),
        ({"state": "closed", "state_reason": "completed"}, None, True),
        ({"state": "closed", "closed_at": day(20)}, "#150", False),
        ({"state": "closed", "state_reason": "not_planned"}, None, False),
        ({"state": "closed", "state_reason": "completed", "labels": ("invalid",)}, None, False),
        ({"state": "closed"}, None, False),
    ],
    ids=["fixed", "completed", "fixed-later", "not-planned", "invalid", "reason-unknown"],
)
def test_a_recurrence_is_one_that_had_been_fixed_before(history, engine, fields, fix, recurrence):
    history.add([changed(SPILLS, **fields)])
    if fix:
        with engine.begin() as connection:
            record_fix(connection, 100, fix)
    best = similar(history, changed(SPILLS_AGAIN, created_at=day(10)))[0]
    assert (best.state, best.fixed_by, best.recurrence) == ("closed", fix, recurrence)


def test_only_merged_performance_pull_requests_are_related_changes(history):
    pull = Report(
        kind="pull",
        title="[AMDGPU] Speed up stencil kernels by unrolling less",
        body="Unrolling made stencil kernels spill to scratch and run 20% slower. This improves performance.",
        paths=("llvm/lib/Target/AMDGPU/AMDGPUTargetTransformInfo.cpp",),
        state="closed",
    )
    history.add(
        [
            changed(pull, number=101, merged_at=day(1)),
            changed(pull, number=102),
            changed(pull, number=103, state="open"),
            changed(pull, number=104, merged_at=day(1), title="[AMDGPU] Rename stencil tests", body="NFC."),
            changed(pull, number=105, merged_at=day(1), title="Speed up memcpy", body="2x faster.", paths=()),
        ]
    )
    slow = changed(SPILLS, number=200, body=f"{SPILLS.body} The kernel is 30% slower than with LLVM 18.")
    changes = history.related_changes(slow, understand(slow))
    assert [(match.number, match.kind, match.recurrence) for match in changes] == [(101, "pull", False)]
    decision = decide(slow, understand(slow), Background(related_changes=changes), load_settings())
    assert not changes[0].linked
    assert "101" not in (decision.comment or "")


def test_a_link_gives_the_fix_that_an_imported_thread_names(history):
    history.add([changed(SPILLS, body=f"{SPILLS.body} This was fixed by 5d1dc9fa043f.")])
    background = Background(similar=similar(history, SPILLS_AGAIN))
    comment = decide(SPILLS_AGAIN, understand(SPILLS_AGAIN), background, load_settings()).comment
    assert re.search(r"Seen before.*fixed by .*5d1dc9fa04.*same kernel: heat_stencil", comment)


def test_a_shared_cause_outranks_a_crowd_of_lookalikes(history):
    link = "https://godbolt.org/z/Wm3k7Qz9b"
    history.add([Report(number=50, title="Needless moves", body=link)])
    history.add(Report(number=n, title="Pixel swizzle is slower", body=f"Case {n}.") for n in range(100, 106))
    assert linked(history, Report(number=200, title="Pixel swizzle is slow on Arm", body=f"See {link}")) == [
        50
    ]
