import pytest

from bot.model.clock import now
from bot.readers.commit_messages import read_commit

A, B = "a1" * 20, "b2" * 20


def read(message, **options):
    return read_commit("c3" * 20, message, now(), "llvm/llvm-project", **options)


@pytest.mark.parametrize(
    ("body", "targets"),
    [
        (f"This reverts commit {A}.", [A]),
        (f"This reverts commit\r\n{A[:12].upper()}.", [A[:12]]),
        (f"This reverts commits {A} and {B}.", [A, B]),
        (f"This reverts commit {A}.\nThis also reverts commit {B}.", [A, B]),
        (f"This reverts commits:\n- {A}\n- {B}\n", [A, B]),
        (f"This reverts commit {A}, which clashes with {B}.", [A]),
        (f"This reverts https://github.com/llvm/llvm-project/commit/{A}", [A]),
        ("Reverts llvm/llvm-project#91234\n\nIt broke #5.", ["#91234"]),
        ("Reverts https://github.com/llvm/llvm-project/pull/91234", ["#91234"]),
        ("This reverts PR #91234.", ["#91234"]),
        (f"This reverts commits {A} (#1) and {B} (#2).", [A, B]),
        (f'This reverts commit {A} ("Fix #5 (again)") and commit {B}\n("Fold more").', [A, B]),
        (f"This patch also reverts commit {A}.", [A]),
        (f"This reverts the following commits:\n\n{A} Fix #5 (#1)\n{B} Fold more\n\nSee #3.", [A, B]),
        ("This reverts:\n* [AMDGPU] Fold more (#1)\n* Mend a test of #5 (#2)", ["#1", "#2"]),
        ("Reverts llvm/llvm-project#91234\n\n#91240 mends it in a better way.", ["#91234"]),
        ("Reverts ROCm/llvm-project#91234", []),
        (f"An alternative is to revert {A}.", []),
        (f"The alternative is to\nrevert {A}, which is worse.", []),
        (f"This keeps the bots green until somebody reverts commit {A}.", []),
    ],
)
def test_what_is_reverted(body, targets):
    commit = read(f"Back to green\n\n{body}")
    assert list(commit.targets) == targets
    assert not commit.is_partial


@pytest.mark.parametrize(
    ("subject", "act"),
    [
        ("[AMDGPU] Fold more (#1)", "change"),
        ('Revert "[AMDGPU] Fold more (#1)" (#2)', "revert"),
        ("Revert: [AMDGPU] Fold more", "revert"),
        ('[AMDGPU] Revert "[AMDGPU] Fold more."', "revert"),
        ('Temporarily revert "[AMDGPU] Fold more"', "revert"),
        ('Revert "Revert "[AMDGPU] Fold more""', "reland"),
        ('Reapply "[AMDGPU] Fold more" (#2) (#3)', "reland"),
        ("[Reland][AMDGPU] Fold more", "reland"),
        ("Re-land “[AMDGPU] Fold more”", "reland"),
        ('Revert "Recommit "[AMDGPU] Fold more""', "revert"),
        ('Reland "[AMDGPU] Fold more" with a fix for "foo" (#3)', "reland"),
        ('Revert "Reland "[AMDGPU] Fold more (#1)", take 2" due to a failure', "revert"),
        ('[AMDGPU] Reland "Fold more"', "reland"),
        ("[AMDGPU][Reland] Fold more", "reland"),
        ("Reland of #1: [AMDGPU] Fold more", "reland"),
        ('Reapply "[AMDGPU] Fold m… (#3)\n\n…ore (#1)" (#2)\n\nNow with care.', "reland"),
        ("[AMDGPU] Fold more (attempt 2) (#3)", "change"),
        ("[19.x] [AMDGPU] Fold more", "change"),
        ("release/19.x: [AMDGPU] Fold more (#1)", "change"),
    ],
)
def test_the_subject_gives_the_act_and_the_title(subject, act):
    commit = read(subject)
    assert (commit.act, commit.title) == (act, "[amdgpu] fold more")


@pytest.mark.parametrize(
    "message",
    [
        f"Mend the bots\n\nThis partially reverts commit {A}.",
        f"Mend the bots\n\nThis reverts part of {A}.",
        f"Mend the bots\n\nThis partly reverts commit {A}.",
        f"Mend the bots\n\nThis reverts commit {A}, except for its tests.",
        f'Revert "Fold more" (partial)\n\nThis reverts commit {A}.',
        f'Partially revert "Fold more"\n\nThis reverts commit {A}.',
    ],
)
def test_a_partial_revert_is_known_as_such(message):
    assert read(message).is_partial and read(message).targets == (A,)


def test_a_revert_does_not_fix_what_its_quoted_subject_did():
    assert read(f'Revert "Fix #3"\n\nThis reverts commit {A}.\n\nFixes #4.').closes == (4,)


def test_a_cherry_pick_keeps_its_originals_number_and_names_its_hash():
    commit = read(
        f"Fold less (#7)\n\nFixes #3, and a fault of {B}.\n\n(cherry picked from commit {A})", on_release=True
    )
    assert (commit.subject, commit.pull, commit.picked_from, commit.closes) == ("Fold less", 7, (A,), (3,))


@pytest.mark.parametrize(
    "message",
    ["", "\0", "Revert " * 5000, "[x]" * 9000, 'Revert "' + ' "a' * 9000]
    + ["x\nThis reverts" + filler * 9000 for filler in (" ,", "(", "()", '""', ":\n", f" {A} (#1)")],
    ids=lambda message: ascii(message[:20]),
)
def test_any_message_is_read_within_bounds(message):
    assert len(read(message).model_dump_json()) < 1500
