"""Suspect commits, and a bisection that tries them first, in a repository of 1,025 commits."""

import subprocess

import pytest

from bot.llvm.source_files import leads
from bot.runner.causes.suspects import find_suspects
from bot.runner.job import rerun
from bot.runner.toolchains.upstream import Upstream
from tests.support.reruns import commit, fence, git, nightly, plan_for, system_clang, wrapped_toolchain

CULPRIT = 700
PREPROCESSOR = "clang/lib/Lex/Preprocessor.cpp"
LICM = "llvm/lib/Transforms/Scalar/LICM.cpp"
CHANGES = {
    100: ("[clang][NFC] Tidy the preprocessor", [PREPROCESSOR]),
    200: ("Rename a type everywhere", [PREPROCESSOR, LICM, "llvm/lib/IR/Value.cpp"]),
    300: ("[LICM] Hoist more, as @someone asked", [LICM]),
    400: ("[LICM] Add a test", ["llvm/test/Transforms/LICM/hoist.ll", "llvm/unittests/LICM.cpp"]),
    CULPRIT: ("[clang] Handle pragmas sooner", [PREPROCESSOR]),
}
# A commit's "compiler" is clang 19, which defines BUG from the culprit on.
BUILD = """#!/bin/sh
echo "$1" >>{folder}/built
flag=$([ "$(git -C {folder}/upstream show "$1:number")" -ge {culprit} ] && echo -DBUG)
mkdir -m 755 bin && printf '#!/bin/sh\\nexec {clang} %s "$@"\\n' "$flag" >bin/clang && chmod 755 bin/clang
"""


@pytest.fixture
def shas(tmp_path):
    folder = tmp_path / "upstream"
    commit(folder, {"number": "0"})
    stream = ""
    for number in range(1, 1025):
        subject, paths = CHANGES.get(number, ("A change", []))
        stream += f"commit refs/heads/main\ncommitter A <a@example.org> {1_710_000_000 + number} +0000\n"
        stream += f"data <<END\n{subject}\nEND\n" + ("from refs/heads/main^0\n" if number == 1 else "")
        stream += "".join(f"M 644 inline {path}\ndata <<END\n{number}\nEND\n" for path in ("number", *paths))
    subprocess.run(["git", "-C", folder, "fast-import", "--quiet"], input=stream, text=True, check=True)
    return git(folder, "rev-list", "--reverse", "main").split()


@pytest.fixture
def bisect(configure, shas, tmp_path):
    """The suspects before it began, the result, and the commits that were built between the two ends."""

    def run(title, trouble, ends=None, **settings):
        script = tmp_path / "build"
        script.write_text(BUILD.format(folder=tmp_path, culprit=CULPRIT, clang=system_clang()))
        script.chmod(0o755)
        body = fence(f"#ifdef BUG\n{trouble}\n#endif\nint x;", "c") + fence("$ clang -c test.c")
        plan, kept = plan_for(title, body, **ends or {"good": shas[0], "bad": shas[-1]}, bisect=True), []
        result = rerun(plan, configure(toolchain_command=[str(script)], **settings), kept.append)
        suspects = [one.suspects for one in kept if not one.trials][-1]
        return suspects, result, [shas.index(sha) for sha in (tmp_path / "built").read_text().split()[2:]]

    return run


def test_a_right_suspect_takes_two_builds(bisect, shas):
    suspects, result, built = bisect("clang crashes", "#pragma clang __debug crash")
    assert [shas.index(one.sha) for one in suspects] == [CULPRIT, 200, 100]
    assert PREPROCESSOR in str(suspects[0].reason)
    assert (result.first_bad, built) == (shas[CULPRIT], [CULPRIT, CULPRIT - 1])
    assert (result.suspects, result.suspects_note) == ((), None)


def test_a_bisection_of_releases_leaves_only_the_suspects_of_the_first_bad_one(
    reproduce, configure, shas, tmp_path
):
    for release, number in {14: 0, 15: 250, 19: 750, 22: 1024}.items():
        git(tmp_path / "upstream", "branch", f"release/{release}.x", shas[number])
    Upstream(configure()).resolve(shas[0])
    body = fence("#if __clang_major__ > 15\n#pragma clang __debug crash\n#endif", "c") + fence(
        "$ clang -c test.c"
    )
    result = reproduce("clang crashes", body, good="14", bad="22", bisect=True)
    assert (result.first_bad, [one.sha for one in result.suspects]) == ("19", [shas[CULPRIT]])
    assert "500 commits between 15 and 19" in str(result.suspects_note)


@pytest.fixture
def nightlies(shas, tmp_path):
    return {
        f"nightly-202612{10 + at // 100}": nightly(
            tmp_path / str(at), shas[at], "-DBUG" if at >= CULPRIT else "-w"
        )
        for at in (200, 400, 650, 800, 900)
    }


def test_nightlies_give_the_range_and_its_suspects_with_nothing_built(reproduce, configure, nightlies, shas):
    body = fence("#ifdef BUG\n#pragma clang __debug crash\n#endif", "c") + fence("$ clang -c test.c")
    settings = configure(toolchains=nightlies)
    result = reproduce("clang crashes", body, settings, good="nightly-20261212", bad="nightly", bisect=True)
    assert (result.first_bad, result.commit_range) == ("nightly-20261218", (shas[650], shas[800]))
    assert [one.sha for one in result.suspects] == [shas[CULPRIT]]
    assert f"the 150 commits after {shas[650][:12]} up to {shas[800][:12]}" in result.reason


def test_commits_are_built_only_between_the_closest_nightlies(bisect, nightlies, shas):
    _, result, built = bisect("Fails to compile", "#error it is broken", toolchains=nightlies)
    assert (result.first_bad, len(built)) == (shas[CULPRIT], 8)
    assert all(650 < one < 800 for one in built)
    answers = [one.answer for one in result.builds]
    assert answers == sorted(answers)


def test_a_release_stands_for_its_branch_point_until_commits_are_built(bisect, shas, tmp_path):
    for release, number in {14: 0, 15: 690, 19: 705, 22: 1024}.items():
        git(tmp_path / "upstream", "branch", f"release/{release}.x", shas[number])
    ends = {"good": "15", "bad": "19"}
    flags = {"15": "-w", "19": "-DBUG"}
    releases = {name: wrapped_toolchain(tmp_path / name, flag) for name, flag in flags.items()}
    _, result, _ = bisect("Fails to compile", "#error it is broken", ends, toolchains=releases)
    built = [shas.index(sha) for sha in (tmp_path / "built").read_text().split()]
    assert (result.first_bad, min(built) >= 690, max(built) <= 705) == (shas[CULPRIT], True, True)


def test_with_no_file_to_go_on_there_is_no_suspect_and_it_takes_ten(bisect, shas):
    suspects, result, built = bisect("Fails to compile", "#error it is broken")
    assert (suspects, result.first_bad, len(built)) == ((), shas[CULPRIT], 10)


@pytest.mark.parametrize(("good", "bad", "code"), [(0, -1, "suspects"), (-1, 0, "may_be_the_fix")])
def test_a_pass_points_to_its_sources_and_not_to_its_tests(configure, shas, good, bad, code):
    found = find_suspects(Upstream(configure()), shas[good], shas[bad], leads("licm", (), ""))
    assert ([shas.index(one.sha) for one in found.suspects], found.summary.code) == ([300, 200], code)


def test_the_reported_stack_is_followed_where_no_build_can_show_the_crash(reproduce, configure, shas):
    dump = """clang: /src/clang/lib/Lex/Preprocessor.cpp:9: void f(): Assertion `Depth > 0' failed.
Stack dump:
 #0 0x000055d0c1a2b3c0 clang::Preprocessor::Lex(clang::Token&) (/bin/clang+0x1a)"""
    body = fence("int x;", "c") + fence("$ clang -c test.c") + fence(dump)
    settings = configure(toolchains={sha: system_clang().parents[1] for sha in (shas[0], shas[-1])})
    result = reproduce("clang crashes", body, settings, good=shas[0], bad=shas[-1], explain=True)
    assert (result.verdict, result.cause, result.suspects[0].sha) == ("inconclusive", None, shas[CULPRIT])


@pytest.mark.parametrize(
    ("name", "frame", "path", "points"),
    [
        ("slp-vectorizer", "", "Transforms/Vectorize/SLPVectorizer.cpp", True),
        ("instcombine", "", "Transforms/InstCombine/InstCombineCalls.cpp", True),
        ("indvars", "", "Transforms/Scalar/IndVarSimplify.cpp", True),
        ("Loop Strength Reduction", "", "Transforms/Scalar/LoopStrengthReduce.cpp", True),
        ("Infer address spaces", "", "Transforms/Scalar/InferAddressSpaces.cpp", True),
        ("AMDGPU DAG->DAG Pattern Instruction Selection", "", "Target/AMDGPU/SIISelLowering.cpp", True),
        ("AMDGPU DAG->DAG Pattern Instruction Selection", "", "Target/X86/X86ISelLowering.cpp", False),
        ("gvn", "", "Transforms/Scalar/GVNHoist.cpp", False),
        (None, "llvm::SIInstrInfo::foldImmediate", "Target/AMDGPU/SIInstrInfo.cpp", True),
        (None, "llvm::FPPassManager::runOnFunction", "IR/LegacyPassManager.cpp", False),
    ],
)
def test_which_files_a_pass_or_a_frame_points_to(name, frame, path, points):
    assert any(lead.points_to(f"llvm/lib/{path}") for lead in leads(name, [frame], "")) == points
