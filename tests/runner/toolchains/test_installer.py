"""`llvm-triage toolchains`, with each provider."""

import json
import signal

import pytest

from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.toolchains.survey import survey
from bot.settings.runner import load_runner_settings
from tests.support.reruns import commit, fence, release


def add_release(sources, gpus=""):
    links = {"usr/lib/llvm-77/lib/libLLVM.so": "../../x86_64-linux-gnu/libLLVM.so.77"}
    sources.add_deb(
        "clang-77", {"usr/lib/llvm-77/bin/clang": sources.clang("77.1.0", gpus)}, links, "libllvm77"
    )
    sources.add_deb("libllvm77", {"usr/lib/x86_64-linux-gnu/libLLVM.so.77": "library"})
    sources.add_deb("flang-77", {"usr/lib/llvm-77/bin/flang": sources.clang("77.1.0")})


def add_conda_release(sources):
    sources.add_conda("llvm-tools", "78.1.0", {"bin/llc": sources.clang("78.1.0")})
    return sources.add_conda(
        "clang", "78.1.0", {"bin/clang": sources.clang("78.1.0"), "bin/a.cfg": "--sysroot"}
    )


def test_a_release_is_installed_repeated_extended_and_removed(sources):
    add_release(sources)
    done = sources.run("install", "77")
    assert (done.returncode, "downloading 2 packages" in done.stderr) == (0, True)
    assert "77: LLVM 77.1.0 from the distribution" in done.stdout
    assert "llvm-triage toolchains install 77 --with flang" in done.stdout
    assert (sources.cache / "releases/77/lib/libLLVM.so").read_text() == "library"

    sources.requests.clear()
    assert (sources.run("install", "77").returncode, sources.requests) == (0, [])

    assert sources.run("install", "77", "--with", "flang, MLIR").returncode == 0
    listed = json.loads(sources.run("list", "--json").stdout)
    assert ("flang" in listed["can"], "mlir-opt" in listed["lacks"], listed["remedy"]) == (True, True, "")

    assert sources.run("remove", "77", "78").stdout == "77 is removed.\n78 is not in the cache.\n"
    assert sources.installed() == []


def test_conda_forge_gives_what_the_distribution_lacks_and_one_failure_stops_no_other(sources):
    add_conda_release(sources)
    done = sources.run("install", "79", "78")
    assert "cannot install 79: the distribution has no clang-79; conda-forge has no clang 79" in done.stderr
    assert (done.returncode, sources.installed()) == (1, ["78"])
    assert sorted(path.name for path in sources.cache.glob("releases/78/bin/*")) == [
        "clang",
        "clang++",
        "llc",
    ]


@pytest.mark.parametrize("source", ["distribution", "conda", "archive"])
def test_a_download_that_is_not_the_listed_one_installs_nothing(sources, source):
    if source == "distribution":
        add_release(sources)
        name, path = "77", "/apt/libllvm77.deb"
        sources.files[path] = sources.files[path].replace(b"0     0 ", b"1     1 ")
    elif source == "conda":
        name, path = "78", add_conda_release(sources)
        sources.files[path] = sources.files[
            sources.add_conda("other", "1", {"bin/clang": sources.clang("78.0")})
        ]
    else:
        name, path = "80", sources.add_archive("80", {"bin/clang": sources.clang("80.1.0")})
        sources.files[path] += b"\0"
    done = sources.run("install", name)
    assert (done.returncode, sources.installed(), "Traceback" in done.stderr) == (1, [], False)
    assert path in sources.requests


def test_an_archive_is_fetched_again_only_when_it_changed_and_a_broken_one_replaces_nothing(sources):
    path = sources.add_archive("nightly", {"llvm/bin/clang": sources.clang("80.0.0")})
    assert "LLVM 80.0.0 from an archive" in sources.run("install", "nightly").stdout
    assert "up to date" in sources.run("install", "nightly").stderr
    assert sources.requests.count(path) == 1
    assert (sources.cache / "releases/nightly/bin/clang").stat().st_mode & 0o005 == 0o005

    sources.add_archive("nightly", {"bin/clang": "#!/bin/sh\nexit 1"})
    assert "does not start" in sources.run("install", "nightly").stderr
    assert "LLVM 80.0.0" in sources.run("list").stdout


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_installation_leaves_no_release_and_can_be_repeated(sources, ending):
    sources.stalled = sources.add_archive("80", {"bin/clang": sources.clang("80.1.0")})
    with sources.start("install", "80") as process:
        assert sources.reached.wait(60)
        process.send_signal(ending)
    assert sources.installed() == ([] if ending == signal.SIGTERM else ["partial"])
    assert Toolchains(load_runner_settings(sources.folder / "runner.toml")).releases == {}
    sources.stalled = None
    assert (sources.run("install", "80").returncode, sources.installed()) == (0, ["80"])


def test_an_sdk_that_cannot_be_had_is_reported_and_the_release_stays(sources):
    add_release(sources, gpus="sm_70")
    done = sources.run("install", "77")
    assert (done.returncode, sources.installed()) == (1, ["77"])
    assert "cannot install the SDK cuda-11.8: pip failed" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ("install", "19.1"),
        ("install", "abcdef012"),
        ("install", "19", "--with", "rust"),
        ("remove", "../sdks"),
    ],
)
def test_bad_input_is_refused_before_anything_is_fetched(sources, arguments):
    done = sources.run(*arguments)
    assert (done.returncode, done.stderr.count("\n"), sources.requests) == (2, 1, [])


def test_a_report_gets_an_upstream_commit_from_the_archives_but_never_a_release(sources, configure, tmp_path):
    sha = commit(tmp_path / "upstream", {"file": ""})
    for name in (sha, "80"):
        sources.add_archive(name, {"bin/clang": sources.clang("80.0.0")})
    url = f"{sources.url}/builds/{{name}}"
    toolchains = Toolchains(configure(archives=[{"url": f"{url}.tar.gz", "checksum_url": f"{url}.sha256"}]))
    with pytest.raises(CannotRunError, match="llvm-triage toolchains install 80 installs it"):
        toolchains.require("80")
    assert sources.requests == []
    with toolchains.open(sha[:10], 60) as toolchain:
        assert (toolchain.folder / "bin/clang").exists()


def test_a_build_with_assertions_is_chosen_when_the_plan_needs_one(configure, tmp_path):
    (tmp_path / "checked/bin").mkdir(parents=True)
    (tmp_path / "checked/bin/clang").write_text("#!/bin/sh\necho clang version 19.1.7")
    (tmp_path / "checked/bin/clang").chmod(0o755)
    toolchains = Toolchains(configure(toolchains={"19-assertions": tmp_path / "checked"}))

    def opened(name, assertions):
        with toolchains.open(name, 60, assertions=assertions) as toolchain:
            return toolchain.folder

    assert (opened("19", True), opened("19", False)) == (tmp_path / "checked", release(19))
    assert opened("22", True) == release(22)


def test_an_installed_release_is_complete_and_paired_with_sdks(configure):
    found = survey("15", release(15), configure())
    assert set(found.lacks) <= {"flang", "mlir-opt", "assertions"}
    assert {"llvm-reduce", "CUDA (cuda-11.8)", "OpenMP on AMDGPU", "OpenMP on NVPTX"} <= set(found.can)


def test_a_missing_tool_is_told_with_the_command_that_installs_it(reproduce):
    body = fence("program p\nend", "fortran")
    result = reproduce("[flang] Crash", body, bad="15")
    assert "llvm-triage toolchains install 15 --with flang" in result.reason


def test_an_sdk_whose_installation_failed_is_told_with_the_command(build, configure, tmp_path):
    side = build(19, settings=configure(cache=tmp_path / "empty"))
    assert str(side.lacks("ptxas")).endswith("llvm-triage toolchains install 19 installs it")
