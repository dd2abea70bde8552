"""When the bot comments, what it asks for, and what a guess may not do."""

import pytest

from bot.model.change import Change, Changes
from bot.model.decision import Match
from bot.model.report import Report
from bot.settings.config import LabelSettings
from bot.settings.server import load_settings
from bot.triage.decide import Background, decide
from bot.triage.labels import choose_labels
from bot.triage.understand import Known, understand

TITLE = "[OpenMP] Stencil got slower"
CODE = "\n\n```c\nint main(void) { return 0; }\n```"
TABLE = "| Compiler | Time (s) |\n|---|---|\n| clang 18 | 2.31 |\n| clang 19 | 3.87 |"
SHA = "a1b2c3d4e5f6"


def decided(body, title=TITLE, changes=None, **background):
    report = Report(title=title, body=body)
    return decide(
        report, understand(report, Known(changes or Changes())), Background(**background), load_settings()
    )


@pytest.mark.parametrize(
    "body",
    [
        f"It is 30% slower on gfx90a since {SHA}. Works with clang 18, fails with clang 19.",
        f"It is 1.7x slower.\n\n{TABLE}",
        "The GPU kernel `_Z7stencilPf` took 2 s and now takes 3 s.",
    ],
)
def test_an_echo_of_the_report_is_no_comment(body):
    assert decided(body + CODE).comment is None


def test_news_leads_and_the_rest_is_one_line():
    comment = decided(f"Seen on gfx90a.\n\n{TABLE}{CODE}").comment
    assert comment.splitlines()[2:] == [
        "- **Slowdown:** 1.68× (`2.31 s → 3.87 s`)",
        "",
        "**Automatic triage**, which read: good LLVM 18; bad LLVM 19; `gfx90a`.",
    ]


def test_only_the_releases_around_the_first_failure_are_repeated():
    body = f"Clang 16 and 17 work. It is slow with clang 20 and 21.\n\n{TABLE}{CODE}"
    assert decided(body).comment.endswith("which read: good LLVM 17; bad LLVM 20.\n")


def test_a_mangled_kernel_is_made_readable():
    assert "`ns::axpy<float>`" in decided(f"The GPU kernel `_ZN2ns4axpyIfEEvPT_` spills.{CODE}").comment


def test_a_precedent_is_news_unless_the_thread_cites_it():
    similar = [Match(number=70001, score=1, linked=True, reasons=("same kernel: stencil",))]
    assert "#70001" in decided(CODE, similar=similar).comment
    assert decided(f"Like #70001.{CODE}", similar=similar).comment is None


def test_a_culprits_subject_is_news_unless_the_thread_gives_it():
    changes = Changes(resolved=(Change(reference=SHA, sha=SHA, subject="Unroll less", upstream=True),))
    assert "`Unroll less`" in decided(f"Bisected to {SHA}.{CODE}", changes=changes).comment
    assert decided(f'Bisected to {SHA} ("Unroll less").{CODE}', changes=changes).comment is None


def test_point_releases_are_kept():
    decision = decided("It is slower with clang 18.1.8 than with clang 18.1.3.")
    assert decision.facts.point_releases.model_dump() == {"good": ("18.1.3",), "bad": ("18.1.8",)}
    assert "good LLVM 18.1.3; bad LLVM 18.1.8" in decision.comment


@pytest.mark.parametrize(
    ("title", "body", "missing"),
    [
        ("Performance regression in our solver", "It got slower.", ("numbers", "versions", "reproducer")),
        ("Our solver is slow", "It takes 3x as long as with GCC.", ("reproducer",)),
        ("Performance regression in 505.mcf_r", "ROCm 6.1 to 6.2: ![chart](https://example.org/a.png)", ()),
        ("Missed optimization: a select is not folded", "It was folded once.", ()),
        ("[OpenMP] Wrong result, a regression", "The sum is wrong.", ()),
        ("Tracking issue for performance regressions", "We list them here.", ()),
    ],
)
def test_only_what_this_kind_of_report_lacks_is_asked_for(title, body, missing):
    assert decided(body, title).missing == missing


def test_a_guess_neither_blames_nor_labels():
    reading = understand(Report(title="Our shader is 2x slower", body=f"Could {SHA} be the cause?"))
    assert (reading.facts.culprits, reading.facts.guessed_culprits) == ([], [SHA])
    change = Change(reference=SHA, sha=SHA, upstream=True, paths=("llvm/lib/Target/AMDGPU/SIFold.cpp",))
    assert reading.given(Known(Changes(resolved=[change]))).topic_names == ("performance",)


@pytest.mark.parametrize(("threshold", "labels"), [(0.5, []), (0.4, ["openmp"])])
def test_a_low_threshold_applies_a_label_on_slighter_evidence(threshold, labels):
    reading = understand(Report(title="A link error", body="Our project uses OpenMP."))
    chosen = choose_labels(reading.weighed, (), (), (), LabelSettings(threshold=threshold))
    assert [label.name for label in chosen] == labels
