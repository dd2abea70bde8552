"""Builds with assertions from a bucket on loopback, and the nightlies that are kept."""

import io
import json
import random
import subprocess
import tarfile
from datetime import date, timedelta

import pytest

from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.cache import Cache
from bot.runner.toolchains.catalog import Toolchains
from bot.runner.toolchains.installer import installer
from bot.runner.toolchains.nightlies import thin_nightlies
from bot.runner.toolchains.receipt import OWNERS_ARCHIVE, Receipt
from bot.settings.runner import RunnerSettings, load_runner_settings
from tests.runner.toolchains.conftest import made_up_clang, sha256
from tests.support.assertion_builds import assertion_build
from tests.support.needs import need_program

SHA = "0123456789abcdef0123456789abcdef01234567"
NOISE = random.Random(0).randbytes(400_000).hex()


def build(version="80.1.0", **more):
    return {"bin/clang": made_up_clang(version), **more}


def settings_of(sources):
    (sources.folder / "runner.toml").write_text(sources.settings)
    return load_runner_settings(sources.folder / "runner.toml")


def install(sources, name="80-assertions"):
    with installer(settings_of(sources)) as opened:
        return opened.install(name, ())


def with_members(*members):
    """A working build, and members that are given by their attributes."""
    data, clang = io.BytesIO(), made_up_clang("80.1.0").encode()
    with tarfile.open(fileobj=data, mode="w:xz") as archive:
        for attributes in ({"name": "top/bin/clang-80", "size": len(clang), "mode": 0o6755}, *members):
            member = tarfile.TarInfo()
            for name, value in attributes.items():
                setattr(member, name, value)
            archive.addfile(member, io.BytesIO(clang))
    return data.getvalue()


def link(name, target, kind=tarfile.SYMTYPE):
    return {"name": name, "type": kind, "linkname": str(target)}


def test_a_real_build_is_installed_cut_down_described_and_used(sources, reproduce, configure):
    need_program("xz")
    # Only a part is packed, since compressing the whole build would take a minute.
    parts = ["./bin/opt", "./bin/llc", "./bin/llvm-reduce", "./bin/llvm-xray", "./lib/libLLVM.so"]
    command = ["tar", "-cI", "xz -0 -T2", "--transform=s,^./,./clang-assertions-22.1.8/,", *parts]
    data = subprocess.run(command, cwd=assertion_build(22), check=True, capture_output=True).stdout
    path = sources.add_build("22.1.8", data)
    done = sources.run("install", "22-assertions")
    assert done.returncode == 0
    assert f"{len(data) >> 20} of {len(data) >> 20} MB" in done.stderr
    assert f"22-assertions: LLVM 22.1.8 from {sources.url}{path}," in done.stdout
    assert f"sha256: {sha256(data)}\n  has:   llc, opt, llvm-reduce, assertions\n" in done.stdout
    assert "mlir-opt, the offload runtime, OpenMP" in done.stdout.partition("lacks: clang, ")[2]
    folder = sources.cache / "releases/22-assertions"
    assert sorted(path.name for path in folder.glob("bin/*")) == ["llc", "llvm-reduce", "opt"]
    assert not list(sources.cache.glob("downloads/*/*"))
    settings = configure(toolchains={"22-assertions": folder})
    result = reproduce("Crash", "", settings, bad="22-assertions", script="opt -debug-only=x -S </dev/null")
    assert (result.runs[0].outcome, result.runs[0].assertions) == ("ok", True)


def test_the_newest_of_a_release_is_found_on_any_page_and_fetched_once(sources):
    for version in (
        "8.1.0",
        "80.1.0",
        "80.1.10-rc1",
        "80.1.9",
        "80.1.10",
        "80.1.2",
        "800.1.0",
        "80.9.0/../x",
    ):
        sources.add_build(version, build(version))
    sources.files["/bucket/opt/clang-assertions-80.2.0.tar.xz.asc"] = b"a signature"
    assert "80-assertions: LLVM 80.1.10 from" in sources.run("install", "80-assertions").stdout
    assert "up to date" in sources.run("install", "80-assertions").stderr
    assert [one for one in sources.requests if "?" not in one] == [
        "/bucket/opt/clang-assertions-80.1.10.tar.xz"
    ]
    sources.add_build("80.1.11", build("80.1.11"))
    assert "LLVM 80.1.11" in sources.run("install", "80-assertions").stdout


def test_nightlies_are_kept_by_their_day_with_their_commit(sources):
    for day in ("20250601", "20250602", "20250603", "20259999", "aarch64-20250604"):
        sources.add_build(f"trunk-{day}", build(f"81.0.0git (https://example.org/llvm-project.git {SHA})"))
    said = sources.run("install", "nightly", "nightly-20250601").stdout
    assert "nightly-20250603: LLVM 81.0.0git" in said and f"commit: {SHA}" in said
    listed = [json.loads(line) for line in sources.run("list", "--json").stdout.splitlines()]
    assert [(one["name"], one["commit"]) for one in listed] == [
        ("nightly-20250601", SHA),
        ("nightly-20250603", SHA),
    ]
    assert sources.run("remove", "nightly").stdout == "nightly-20250603 is removed.\n"


def test_the_owners_archives_come_first(sources):
    sources.add_build("trunk-20250601", build())
    sources.add_archive("nightly", build())
    assert install(sources, "nightly") == "nightly"
    assert not any("bucket" in one for one in sources.requests)
    del sources.files["/builds/nightly.sha256"]
    install(sources, "nightly")
    assert sources.installed() == ["nightly-20250601"]


@pytest.mark.parametrize("name", ["80-assertions", "nightly"])
def test_a_rerun_downloads_nothing_and_gives_the_command(sources, name):
    sources.add_build("80.1.0", build()), sources.add_build("trunk-20250601", build())
    with pytest.raises(CannotRunError, match=f"llvm-triage toolchains install {name} installs it"):
        Toolchains(settings_of(sources)).require(name)
    assert sources.requests == []


def test_a_file_that_changed_since_its_first_use_is_refused(sources):
    first = sources.files[sources.add_build("80.1.0", build())]
    install(sources)
    sources.run("remove", "80-assertions")
    sources.add_build("80.1.0", build(extra="more"))
    done = sources.run("install", "80-assertions")
    assert (done.returncode, sources.installed(), f"but had {sha256(first)}" in done.stderr) == (1, [], True)
    (record,) = sources.cache.glob("build-hashes/*")
    assert done.stderr.endswith(f"delete {record}\n")
    record.unlink()
    assert install(sources) == "80-assertions"


@pytest.mark.parametrize(
    ("broken", "error"),
    [(b"\xfd7zXZ\0 and no more", "cannot"), ({"bin/clang": "#!/bin/sh\nexit 1"}, "does not start")],
)
def test_a_broken_file_replaces_nothing_and_is_not_recorded(sources, broken, error):
    sources.add_build("80.1.0", build())
    install(sources)
    sources.add_build("80.1.1", broken)
    with pytest.raises(CannotRunError, match=error):
        install(sources)
    assert "80.1.0" in (sources.cache / "releases/80-assertions/bin/clang").read_text()
    sources.add_build("80.1.1", build("80.1.1"))
    assert install(sources) == "80-assertions"


@pytest.mark.parametrize("case", ["resumed", "no ranges", "replaced meanwhile"])
def test_a_download_that_breaks_off_goes_on_at_once_and_in_the_next_command(sources, case):
    path = sources.add_build("80.1.0", build(noise=NOISE))
    sources.cuts, sources.starts = [2**17, 2**16, 0], None if case == "no ranges" else []
    with pytest.raises(CannotRunError, match="cannot download"):
        install(sources)
    if case == "replaced meanwhile":
        sources.add_build("80.1.0", build(noise=NOISE[::-1]))
    sources.cuts = []
    install(sources)
    starts = [2**17, 3 * 2**16, 3 * 2**16]
    assert sources.starts == {"resumed": starts, "no ranges": None, "replaced meanwhile": starts[:2]}[case]
    assert sha256(sources.files[path]) in (sources.cache / "releases/80-assertions/receipt.json").read_text()
    assert not list(sources.cache.glob("downloads/*/*"))


def test_a_whole_download_outlives_an_interrupted_unpacking(sources, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    data = sources.files[sources.add_build("80.1.0", build())]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("bot.runner.toolchains.providers.bucket.unpack", interrupt)
        install(sources)
    assert (install(sources), sources.starts) == ("80-assertions", [len(data)])


@pytest.mark.parametrize("filling", [NOISE, "0" * 2_000_000], ids=["packed", "unpacked"])
def test_a_build_over_the_size_limit_is_refused(sources, filling):
    sources.add_build("80.1.0", build(filling=filling))
    sources.settings += "build_megabytes = 0.25\n"
    with pytest.raises(CannotRunError, match=r"more than 0\.25 MB"):
        install(sources)
    assert (sources.installed(), list(sources.cache.glob("downloads/*/*"))) == ([], [])


@pytest.mark.parametrize("case", ["dots", "through a link", "hard link", "receipt", "lib", "top", "pipe"])
def test_an_archive_reaches_nothing_outside_its_folder(sources, case):
    (outside := sources.folder / "outside/bin").mkdir(parents=True)
    (mine := outside / "libLLVMCore.a").write_text("mine")
    members = {
        "dots": [{"name": "top/../../../../../outside/bin/new"}],
        "through a link": [link("top/out", outside), {"name": "top/out/new"}],
        "hard link": [link("top/receipt.json", mine, tarfile.LNKTYPE)],
        "receipt": [link("top/receipt.json", mine)],
        "lib": [link("top/lib", outside)],
        "top": [link("bin", outside)],
        "pipe": [{"name": "top/receipt.json", "type": tarfile.FIFOTYPE}],
    }
    sources.add_build("80.1.0", with_members(link("top/bin/clang", "clang-80"), *members[case]))
    with pytest.raises(CannotRunError, match=r"is refused|tar: "):
        install(sources)
    assert (sources.installed(), list(outside.iterdir()), mine.read_text()) == ([], [mine], "mine")


def test_links_and_runtimes_stay_and_libraries_for_developers_go(sources):
    kept = [
        "bin/lld",
        "lib/libomp.so",
        "lib/libc++.a",
        "lib/clang/80/lib/libclang_rt.a",
        "include/c++/v1/new",
    ]
    dropped = ["bin/c-index-test", "lib/libclangAST.a", "lib/libclang-cpp.so.80", "include/llvm/Pass.h"]
    links = [link("top/bin/clang", "clang-80"), link("top/bin/clang++", "clang"), link("top/bin/x", "x")]
    sources.add_build("80.1.0", with_members(*links, *({"name": f"top/{one}"} for one in kept + dropped)))
    folder = sources.cache / "releases" / install(sources)
    files = {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}
    assert files == {*kept, "bin/clang", "bin/clang++", "bin/clang-80", "receipt.json"}
    assert (folder / "bin/clang").stat().st_mode & 0o6000 == 0


@pytest.mark.parametrize(
    ("page", "error"),
    [
        (None, r"has no opt/clang-assertions-80\.\*\.tar\.xz"),
        (b"<html>Welcome</html>", "does not list"),
        (b"Not XML", "does not list"),
        (b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", "does not list"),
    ],
)
def test_a_listing_without_the_build_is_a_clear_error(sources, page, error):
    sources.files["/bucket?list-type=2&prefix=opt%2Fclang-assertions-80."] = page or b""
    with pytest.raises(CannotRunError, match=error):
        install(sources)


def add_nightly(settings, day, kilobytes=0):
    (folder := settings.cache / f"releases/nightly-{day:%Y%m%d}/bin").mkdir(parents=True)
    (folder / "clang").write_bytes(random.randbytes(kilobytes * 1024))
    return folder.parent


def thin(settings):
    """The days that are left, as MMDD."""
    with Cache(settings).releases.staging(0):
        thin_nightlies(settings, wanted="")
    return [name[-4:] for name in Cache(settings).releases.contents()]


def test_nightlies_are_daily_for_a_month_and_then_weekly(tmp_path):
    settings = RunnerSettings(cache=tmp_path)
    days = [date(2025, 6, 4) + timedelta(number) for number in range(50)]
    for day in days:
        add_nightly(settings, day)
        left = thin(settings)
    assert left == ["0604", "0609", "0616", *(f"{day:%m%d}" for day in days[-32:])]


def test_installing_a_nightly_thins_the_old_ones_but_not_the_owners(sources):
    folders = [add_nightly(settings_of(sources), date(2025, 6, day)) for day in (2, 3, 4, 5)]
    Receipt(source=OWNERS_ARCHIVE).write(folders[2])
    sources.settings += f'toolchains = {{pinned = "{folders[3]}"}}\n'
    sources.add_build("trunk-20250801", build())
    install(sources, "nightly")
    assert [name[-4:] for name in sources.installed()] == ["0602", "0604", "0605", "0801"]


@pytest.mark.parametrize(
    ("changes", "left"),
    [
        ({"cache_megabytes": 2.2}, ["0602", "0604", "0609", "0610"]),
        ({"cache_megabytes": 2.2, "toolchain_command": ["true"]}, ["0609", "0610"]),
        ({"cache_megabytes": 0.1}, ["0610"]),
    ],
)
def test_without_room_daily_nightlies_go_before_weekly_ones(tmp_path, changes, left):
    settings = RunnerSettings(cache=tmp_path, **changes)
    for day in (2, 3, 4, 9, 10):
        add_nightly(settings, date(2025, 6, day), kilobytes=500)
    (commit := tmp_path / "toolchains" / SHA).mkdir(parents=True)
    (commit / "clang").write_bytes(random.randbytes(500 * 1024))
    assert (thin(settings), commit.exists()) == (left, "toolchain_command" in changes)


def test_a_nightly_in_use_is_not_evicted(tmp_path):
    settings = RunnerSettings(cache=tmp_path, releases=(), cache_megabytes=0.001)
    add_nightly(settings, date(2025, 6, 2), kilobytes=10)
    with Toolchains(settings).open("nightly", 1):
        add_nightly(settings, date(2025, 6, 3))
        assert thin(settings) == ["0602", "0603"]
    assert thin(settings) == ["0603"]
