"""`cases` and `compare`, on real compilers."""

import json
import signal
import threading
import time
from functools import partial

import pytest

from bot.model.notes import verbatim
from bot.model.plan import Plan, Step
from bot.model.suite import KeptCase
from bot.runner.obstacle import CannotRunError
from bot.runner.suite import changes, frozen
from bot.runner.suite.observations import Observations, Observed
from bot.store.kept_cases import kept_cases
from tests.support.cli import run_cli
from tests.support.needs import ROOT, need_program
from tests.support.reruns import commit, fence, finish_on_real_runner, plan_for, wrapped_toolchain

EXAMPLES = sorted((ROOT / "examples/cases").glob("*.md"))
STENCIL = (ROOT / "tests/runner/device/cases/stencil.hip").read_text()
REGIONS = """void scale(double *x, int n) {
#pragma omp target teams distribute parallel for map(tofrom: x[0:n])
  for (int i = 0; i < n; ++i) x[i] *= 2;
}
int main(void) { double x[4] = {0}; scale(x, 4); }"""

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def _settings(configure, database_url, tmp_path, monkeypatch):
    runner = configure()
    (file := tmp_path / "triage.toml").write_text(
        f'[runner]\nreleases = {list(runner.releases)}\ncache = "{runner.cache}"\nallowed_origins = []\n'
        f'upstream = "{runner.upstream}"\ngpus = []\n'
    )
    monkeypatch.setenv("TRIAGE_CONFIG", str(file))


def failing(condition):
    code = fence(f"#if {condition}\n#error it is broken\n#endif\nint x;", "c")
    return code + fence("$ clang -c a.c\na.c:2:2: error: it is broken")


def add(*reports, options=()):
    lines = (json.dumps({"number": number, "title": title, "body": body}) for number, title, body in reports)
    return run_cli("cases", "add", "-", *options, stdin="\n".join(lines).encode())


def compare(good, bad, *options):
    done = run_cli("compare", "--good", good, "--bad", bad, "--json", *options)
    assert done.returncode == 0, done.stderr
    return {case["number"]: case["change"] for case in json.loads(done.stdout)["cases"]}


def listed():
    return [
        (one["number"], one["source"])
        for one in map(json.loads, run_cli("cases", "list", "--json").stdout.splitlines())
    ]


def test_each_kind_of_change_and_one_bad_case_stops_nothing():
    conditions = [
        "__clang_major__ > 15",
        "__clang_major__ == 15",
        "0",
        "1",
        "__clang_major__ > 15\n#error other\n#elif 0",
    ]
    add(*((number, "Fails to compile", failing(one)) for number, one in enumerate(conditions, 1)))
    add((6, "mlir-opt crashes", fence("func.func @f() { return }", "mlir") + fence("$ mlir-opt a.mlir")))
    assert compare("15", "19") == {1: "broke", 2: "fixed", 3: "same", 4: "same", 5: "unknown", 6: "unknown"}
    said = run_cli("compare", "--good", "15", "--bad", "19").stdout
    assert said.startswith("**From `15` to `19`, 6 cases:** 1 broke, 1 fixed, 2 the same, 2 unknown.\n")
    places = [said.index(words) for words in ("**Broke**", "in another way", "**Fixed**", "**Unknown**")]
    assert places == sorted(places) and "llvm-triage compare --good 15 --bad 19 --fresh --only 1\n" in said
    assert (
        "clang -c a.c" in run_cli("compare", "--good", "15", "--bad", "19", "--fresh", "--only", "1").stdout
    )


def test_the_examples_figures_are_summed_up():
    assert run_cli("cases", "add", *EXAMPLES).returncode == 0
    there, back = compare("15", "19"), compare("19", "15")
    assert (there[900101], back[900101], there[900103], back[900103]) == ("hurt", "helped", "fixed", "broke")
    assert {there[900102], back[900102]} == {"hurt", "helped"}
    said = run_cli("compare", "--good", "15", "--bad", "19").stdout
    assert "| Totals of 2 kernels | In all | In those that changed | Helped | Hurt |" in said
    assert "`root` of #900101: VGPRs 2 → " in said


def test_only_a_new_or_rebuilt_build_is_run_again(tmp_path, monkeypatch):
    add((1, "Fails to compile", failing("BUG")))
    mine, asked, real = wrapped_toolchain(tmp_path / "mine", "-DBUG=0"), [], changes.try_attempts

    def counted(case, builds, disclosures):
        asked.append(builds.bad.toolchain)
        return real(case, builds, disclosures)

    monkeypatch.setattr(changes, "try_attempts", counted)
    assert (compare("19", mine), compare("19", mine), compare("19", "22")) == ({1: "same"},) * 3
    assert asked == ["19", str(mine), "22"]
    clang = mine / "bin/clang"
    clang.write_text(clang.read_text().replace("BUG=0", "BUG=1"))
    assert compare("19", mine) == {1: "broke"}


@pytest.mark.parametrize(
    ("source", "build", "judges"),
    [
        (
            {"k.hip": STENCIL},
            "hipcc --offload-arch=gfx90a -O3 -c k.hip",
            "the optimizer and the back end from 15",
        ),
        ({"k.c": REGIONS}, "clang -O3 -fopenmp --offload-arch=gfx90a k.c", "the back end from 19"),
    ],
)
def test_an_application_is_kept_without_its_build_system(tmp_path, source, build, judges):
    need_program("make")
    commit(tmp_path / "app", source | {"Makefile": f"all:\n\t{build}\n"})
    steps = fence("$ git clone https://github.com/someone/app\n$ cd app\n$ make")
    added = add((7, "[AMDGPU] More VGPRs on gfx90a", steps), options=("--checkout", tmp_path / "app"))
    assert (added.returncode, judges in added.stdout) == (0, True), added
    (tmp_path / "app").rename(tmp_path / "gone")
    [case] = json.loads(run_cli("compare", "--good", "19", "--bad", "22", "--json").stdout)["cases"]
    assert case["change"] != "unknown" and all(pair["bad"]["vgprs"] for pair in case["kernels"]), case
    assert compare("14", "19") == {7: "unknown"}


def test_bad_input_is_named_and_the_rest_is_kept():
    added = add(
        (1, "Fails to compile", failing("1")), (2, "It is broken", "No code."), (None, "Crash", failing("1"))
    )
    assert (added.returncode, listed()) == (2, [(1, "file")])
    assert "#2 is not kept: the report lacks source code" in added.stderr and "number" in added.stderr
    for options, words in (
        (["--bad", "7"], "toolchains install 7"),
        (["--bad", "22", "--only", "9"], "#9 is not"),
    ):
        done = run_cli("compare", "--good", "19", *options)
        assert (done.returncode, words in done.stderr) == (2, True)
    removed = run_cli("cases", "remove", "1", "2")
    assert (removed.returncode, "#2 is not a kept case" in removed.stderr, listed()) == (2, True, [])


@pytest.mark.parametrize("ending", ["withdrawn", "deleted"])
def test_an_approved_rerun_is_kept_until_it_is_withdrawn_or_its_issue_deleted(
    bot, github, tmp_path, monkeypatch, ending
):
    number = bot.triaged("[OpenMP] Fails to compile", failing("__clang_major__ > 19"))
    github.comment(number, "/reproduce good=19 bad=22", by="maintainer")
    bot.settle()
    finish_on_real_runner(github, max(github.runs), tmp_path, 19, 22)
    bot.settle()
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    assert (listed(), compare("15", "22")) == ([(number, "approved")], {number: "broke"})
    if ending == "withdrawn":
        github.comment(number, "/reproduce cancel", by="maintainer")
    else:
        github.remove_issue(number)
    bot.settle()
    assert listed() == []


def test_an_output_that_may_be_wrong_at_every_level_is_not_called_absent(tmp_path):
    program = '#include <stdio.h>\nint main(void) { printf("%d\\n", ANSWER); }'
    add(
        (
            1,
            "Miscompile: the program prints a wrong result",
            fence(program, "c") + fence("$ clang a.c\n$ ./a.out"),
        )
    )
    right, wrong = (wrapped_toolchain(tmp_path / one, f"-DANSWER={one}") for one in "12")
    assert compare(right, wrong) == {1: "unknown"}


def test_a_case_that_the_deadline_cuts_short_is_left_out(configure, engine):
    add((1, "Fails to compile", failing("1")))
    with engine.connect() as connection:
        [case] = kept_cases(connection)
    slow = case.plan.main_attempt.model_copy(update={"steps": (Step(command="sleep 60; clang -c a.c"),)})
    cases, settings = [case.model_copy(update={"plan": case.plan.with_attempts(slow)})], configure()
    changes.compare_builds([], "19", "22", settings, observations := Observations(settings))
    assert changes.compare_builds(cases, "19", "22", settings, observations, time.monotonic() + 2).cases == ()


def test_what_a_case_did_while_an_interrupt_cleared_its_files_is_not_kept(
    configure, engine, tmp_path, monkeypatch, request
):
    add((1, "Fails to compile", failing("1")))
    with engine.connect() as connection:
        cases = kept_cases(connection)
    cleared, workers = threading.Event(), []

    def interrupted(*_):
        if not workers:
            workers.append(threading.current_thread())
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
        cleared.wait(60)
        return Observed(answer="unknown", why=verbatim("no such file"), outcome="error")

    monkeypatch.setattr(changes._CaseRun, "_alone", interrupted)
    # SIGINT may be ignored here, or have an earlier test's handler.
    request.addfinalizer(
        partial(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, signal.default_int_handler))
    )
    settings = configure()
    with pytest.raises(KeyboardInterrupt):
        changes.compare_builds(cases, "19", "22", settings, Observations(settings, tmp_path / "observed"))
    cleared.set()
    workers[0].join()
    assert list((tmp_path / "observed").iterdir()) == []


def test_a_change_to_any_part_of_the_bot_is_a_fresh_start(configure, tmp_path, monkeypatch):
    (matcher := tmp_path / "bot/llvm/crash_match.py").parent.mkdir(parents=True)
    monkeypatch.setattr("bot.__file__", str(tmp_path / "bot/__init__.py"))
    for answer in ("shows", "absent"):
        matcher.write_text(answer)
        observe = partial(Observed, answer=answer, why=verbatim(""), outcome="ok")
        assert Observations(configure(), tmp_path / "observed").get("key", observe).answer == answer


@pytest.mark.parametrize("works", [True, False])
def test_an_approved_application_is_frozen_only_once(configure, monkeypatch, works):
    case = KeptCase(
        number=1, plan=plan_for("More VGPRs on gfx90a", fence("$ git clone https://github.com/a/b\n$ make"))
    )
    tries = []

    def freeze(plan, settings):
        tries.append(plan)
        if not works:
            raise CannotRunError("no_kernel")
        return Plan()

    monkeypatch.setattr(frozen, "freeze", freeze)
    forms = [frozen.in_kept_form(case, configure()).plan for _ in range(2)]
    assert (forms, len(tries)) == ([Plan() if works else case.plan] * 2, 1)
