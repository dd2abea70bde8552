from pathlib import Path

import pytest

from bot.model.change import Change, Changes
from bot.model.notes import verbatim
from bot.store.erasure import erase_issue
from bot.store.search import search
from tests.digest.stories import CULPRIT, FIX, PICKED, SLOWER, Story, reply, took


@pytest.fixture
def story(engine):
    return Story(engine)


def found(engine, searches):
    with engine.connect() as connection:
        return {words: sorted(search(connection, words)) for words in searches}


def test_every_spelling_of_a_culprit_finds_all_its_reports(engine, story):
    story.issue(1, body=f"Bisected to {CULPRIT} (#200000).")
    story.issue(2, body=f"Bisected to {CULPRIT[:7]}.")
    story.issue(3, body="The regression was introduced by https://github.com/llvm/llvm-project/pull/200000.")
    story.issue(4, comments=(reply(2, f"/triage culprit={CULPRIT[:12]}"),))
    story.issue(5)
    story.rerun(5, on=2, first_bad=CULPRIT)
    story.issue(6, body=f"It runs 200000 times. Bisected to {CULPRIT[:6]}ffffff.")
    spellings = [
        CULPRIT,
        CULPRIT[:7],
        CULPRIT[:10].upper(),
        "PR 200000",
        "PR\xa0200000",
        "#200000",
        "pr#200000",
    ]
    paths = [f"commit/{CULPRIT}{end}" for end in ("", "/", "#diff-0a1b2c3d4e", "?diff=split", ".patch")]
    paths += ["pull/200000/files", "pull/200000?w=1", f"pull/7/commits/{CULPRIT}"]
    spellings += [f"https://github.com/llvm/llvm-project/{path}" for path in paths]
    spellings += [f"llvm/llvm-project@{CULPRIT[:7]}", f"llvm@{CULPRIT}", "llvm/llvm-project#200000"]
    spellings += [f"https://reviews.llvm.org/rG{CULPRIT}", f"`{CULPRIT}`", "(#200000)."]
    assert found(engine, spellings) == {words: [1, 2, 3, 4, 5] for words in spellings}


def test_words_phrases_and_names(engine, story):
    story.issue(
        1, body="High register\npressure in the kernel `_ZN3lbm7collideIfEEvPT_`, on an MI300X. Größe."
    )
    story.issue(2, body="The pressure on each register is high.\n\nRunning pass SIFoldOperands for sm_90a.")
    story.issue(3, "lld: no topic", comments=(reply(2, "Zanzibar"),), labels=("confirmed",))
    story.issue(4, SLOWER, took(126))
    story.rerun(2, on=2, cause={"stage": "backend", "pass": "machine-scheduler"})
    wanted = {
        "pressure register": [1, 2],
        '"register pressure"': [1],
        "“Register Pressure” high": [1],
        '"register press"': [],
        '"register pressure': [1],
        "lbm::collide<float>": [1],
        "_ZN3lbm7collideIfEEvPT_": [1],
        "gfx942": [1],
        "GRÖßE": [1],
        "FoldOperands": [2],
        "sm_90": [2],
        "machine-scheduler": [2],
        '"back end" pressure': [2],
        "zanzi confirmed": [3],
        "zanzibar pressure": [],
        "3": [3],
        "13×": [4],
        "* ' \" & | ! :*": [],
        "NEAR(pressure OR": [],
        "x" * 2000: [],
    }
    assert found(engine, wanted) == wanted


def test_all_that_a_rerun_shows_is_found_also_beside_a_long_listing(engine, story):
    listing = "".join(f"v_mov_b32 v{n}, {n}\n" for n in range(9000))
    story.issue(1)
    story.issue(2)
    story.rerun(1, on=2, reduced={"name": "reduced.ll", "text": "call @llvm.fshl.i7", "command": "llc"})
    story.rerun(
        1,
        on=3,
        runs=[{"toolchain": "19", "outcome": "crash", "log": "Cannot select: t12"}],
        attachments=[
            {"name": name, "text": f"scratch_store_dword\n{listing}"} for name in ("good.s", "bad.s")
        ],
        suspects=[{"sha": FIX, "subject": "Widen shifts", "reason": verbatim("touches the legalizer")}],
    )
    shown = ["llvm.fshl.i7", "reduced.ll", '"cannot select"', "scratch_store", FIX[:8], "widen", "legalizer"]
    assert found(engine, [*shown, "verbatim"]) == {words: [1] for words in shown} | {"verbatim": []}


def test_what_was_looked_up_or_followed_is_found(engine, story):
    change = Change(reference=CULPRIT[:8], sha=CULPRIT, pull=200000, subject="Hoist all loads")
    story.issue(1, body=f"Bisected to {CULPRIT[:8]}.", context={"changes": Changes(resolved=[change])})
    story.issue(2, body=f"Bisected to {CULPRIT[:9]}.")
    story.course(2, backported=True)
    wanted = {"hoist": [1], "PR 200000": [1, 2], FIX[:7]: [2], PICKED: [2], "release/20.x": [2]}
    assert found(engine, wanted) == wanted


def test_an_edit_takes_the_old_words_away_and_a_huge_text_is_stored(engine, story):
    story.issue(1, body=f"Zanzibar. Bisected to {CULPRIT}.")
    story.issue(1, body="Madagascar")
    story.issue(2**63 - 1, body="é" * 5000 + " " + " ".join(f"w{n}" for n in range(20_000)))
    wanted = {"zanzibar": [], CULPRIT: [], "madagascar": [1]}
    assert found(engine, wanted) == wanted


def test_an_erased_issue_is_not_found_and_leaves_no_word_in_the_file(engine, story):
    story.issue(1, body=f"The kernel `_Z8zanzibarv` is slow in Zanzibar. Bisected to {CULPRIT}.", context={})
    story.issue(2)
    story.rerun(1, on=2, reason="zanzibar")
    story.course(1)
    with engine.begin() as connection:
        erase_issue(connection, 1, "deleted")
    wanted = {"zanzibar": [], CULPRIT: [], FIX: [], "llc": [2]}
    assert found(engine, wanted) == wanted
    if engine.dialect.name == "sqlite":
        engine.dispose()
        assert b"anzibar" not in Path(engine.url.database).read_bytes()
