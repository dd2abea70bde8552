"""A damaged toolchain gives no verdict."""

import subprocess

import pytest

from bot.runner.machine import check_machine
from bot.runner.toolchains.probes import probe_compiler
from tests.support.reruns import commit, fence, system_clang, wrapped_toolchain

C = fence("int f(int x) { return x; }", "c")
IR = fence("define void @f() {\n  ret void\n}", "llvm")
CRASHES = fence("#pragma clang __debug crash", "c") + fence("$ clang -c repro.c")
DIES = "#!/bin/sh\nkill -SEGV $$\n"
ONLY_STARTS = '#!/bin/sh\n[ "$1" = --version ] && echo "LLVM version 19.1.7" || kill -SEGV $$\n'


def damaged(folder, tool, text):
    wrapped_toolchain(folder, "-B/toolchain/bin")
    (folder / "bin" / tool).write_text(text)
    (folder / "bin" / tool).chmod(0o755)
    return folder


def assert_refused(result, tool):
    assert result.verdict == "cannot_run"
    assert f"the toolchain mine is damaged: its {tool} " in result.reason


@pytest.mark.parametrize(
    ("tool", "text", "body", "script"),
    [
        ("clang", DIES, C, "clang -O2 -c repro.c"),
        ("clang", ONLY_STARTS, C, "clang -O2 -c repro.c"),
        ("clang", "", C, "clang -O2 -c repro.c"),
        ("clang", DIES, C, "$CC -c repro.c || true"),
        ("llc", ONLY_STARTS, IR, "llc repro.ll"),
        ("opt", DIES, IR, "opt -O2 repro.ll -S"),
        ("flang-new", DIES, fence("end", "fortran"), "flang -c repro.f90"),
        ("llvm-as", DIES, IR, "llvm-as repro.ll"),
        ("ld.lld", DIES, C, "clang -shared -fuse-ld=lld repro.c"),
    ],
    ids=lambda value: value[:12],
)
def test_a_damaged_program_is_named(reproduce, configure, tmp_path, tool, text, body, script):
    settings = configure(toolchains={"mine": damaged(tmp_path / "mine", tool, text)})
    assert_refused(reproduce("It crashes", body, settings, good="15", bad="mine", script=script), tool)


@pytest.mark.parametrize("side", ["good", "bad"])
def test_a_library_that_only_the_sandbox_lacks_is_damage(reproduce, configure, tmp_path, side):
    folder = wrapped_toolchain(tmp_path / "mine")
    source = tmp_path / "main.c"
    source.write_text("int main(void) { return 0; }")
    subprocess.run([system_clang(), "-shared", source, "-o", tmp_path / "libgone.so"], check=True)
    link = [f"-L{tmp_path}", "-Wl,--no-as-needed", "-lgone", f"-Wl,-rpath,{tmp_path}"]
    subprocess.run([system_clang(), source, *link, "-o", folder / "bin/clang"], check=True)
    sides = {"good": "15", "bad": "19", side: "mine"}
    result = reproduce("clang crashes", CRASHES, configure(toolchains={"mine": folder}), **sides)
    assert_refused(result, "clang")
    assert "libgone.so" in result.reason


def test_a_program_that_no_step_uses_may_be_damaged(reproduce, configure, tmp_path):
    settings = configure(toolchains={"mine": damaged(tmp_path / "mine", "llc", DIES)})
    assert reproduce("clang crashes", CRASHES, settings, bad="mine").verdict == "reproduced"
    assert [one.name for one in check_machine(settings) if not one.ok] == ["toolchain mine"]


def test_a_bisection_skips_a_damaged_build(reproduce, configure, tmp_path):
    shas = [commit(tmp_path / "upstream", {"n": str(number)}) for number in range(5)]
    flags = ["-w", "-w", None, "-w", "-DBUG"]
    folders = {
        sha: wrapped_toolchain(tmp_path / sha, flag) if flag else damaged(tmp_path / sha, "clang", DIES)
        for sha, flag in zip(shas, flags, strict=True)
    }
    body = fence("#ifdef BUG\n#pragma clang __debug crash\n#endif", "c")
    settings = configure(toolchains=folders)
    result = reproduce("clang crashes", body, settings, good=shas[0], bad=shas[4], bisect=True)
    assert result.first_bad == shas[4]
    assert [trial.toolchain for trial in result.trials if trial.state == "skipped"] == [shas[2]]


def test_a_damaged_newest_toolchain_does_not_say_that_a_crash_persists(reproduce, configure, tmp_path):
    settings = configure(toolchains={"newest": damaged(tmp_path / "mine", "clang", DIES)})
    result = reproduce("clang crashes", CRASHES, settings, bad="19")
    assert (result.verdict, result.persists) == ("reproduced", None)
    assert "the toolchain newest is damaged" in result.reason


def test_a_compiler_that_did_not_start_is_asked_again(configure, tmp_path):
    script = f'#!/bin/sh\n[ -e {tmp_path}/mended ] && exec {system_clang()} "$@"\n'
    folder, settings = damaged(tmp_path / "mine", "clang", script), configure(cache=tmp_path / "own")
    assert probe_compiler(folder, settings).major is None
    (tmp_path / "mended").touch()
    assert probe_compiler(folder, settings).major == 19
