"""The reply to a rerun."""

from bot.model.notes import Note, note
from bot.model.plan import Plan
from bot.model.result import Result
from bot.render.environment import render
from tests.model.test_formats import assert_inert

RUNS = [{"toolchain": "14", "outcome": "ok", "role": "good"}, {"toolchain": "15", "outcome": "ok"}]


def reply(plan=None, issue=None, **fields):
    result = Result.model_validate({"verdict": "reproduced", "kind": "codegen", "reason": "as sent"} | fields)
    return render(
        "reproduce/result.md", plan=plan or Plan(), result=result, **({"issue": issue} if issue else {})
    )


def test_the_answer_comes_first_then_one_row_for_each_changed_kernel_then_the_command():
    changes = [("solve", "registers", 128, 148), ("solve", "occupancy", 16, 12), ("init", "registers", 9, 8)]
    text = reply(
        Plan(builds={"good": "abcdef0^", "bad": "abcdef0", "bad_flags": ["-O3", "-DA=b c"]}),
        {"number": 7, "repository": "llvm/llvm-project"},
        why=note("figure_grew", figure=note("figure_registers"), good=128, bad=148, kernel="solve"),
        changes=[dict(zip(("kernel", "figure", "good", "bad"), one, strict=True)) for one in changes],
        unchanged_kernels=5,
        runs=RUNS,
    )
    assert text.split("\n\n")[:3] == [
        "**Reproduced:** reported registers grew: 128 to 148 in `solve`.",
        "| Kernel, good → bad | Registers | Occupancy |\n|---|--:|--:|\n"
        "| `solve` | 128 → 148 (worse) | 16 → 12 (worse) |\n| `init` | 9 → 8 (better) |  |",
        "Kernels: 5 with the same figures.",
    ]
    assert "gh issue view 7 -R llvm/llvm-project" in text
    assert "llvm-triage reproduce - --good 14 --bad 15 '--bad-flags=-O3 " in text


def test_a_code_from_a_later_release_is_shown_in_that_releases_words():
    assert reply(why=Note(code="not_known_yet")) == "**Reproduced:** `as sent`.\n"


def test_a_notes_values_stay_inert():
    text = "`\n```\n@everyone #12 <img src=x> | [a](https://example.org)"
    hostile = note("both", first=note(text, a=text), second=note("still_running", side=text, seconds=text))
    runs = [{"toolchain": text, "outcome": "ok"}]
    assert_inert(
        reply(why=hostile, disclosures=[text], notes=[note("stand_in", reported=text, used=1)], runs=runs)
    )
