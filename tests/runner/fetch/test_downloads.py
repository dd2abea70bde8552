"""Attachments, gists and Compiler Explorer links, from a server on loopback."""

import base64
import gzip
import io
import json
import stat
import tarfile
import zipfile
import zlib
from urllib.parse import urlsplit

import pytest

from bot.model.facts import Link
from bot.planning.recipes.compiler_explorer import read_state
from bot.runner.fetch.archives import unpack
from bot.runner.fetch.downloads import download, require_allowed
from bot.runner.fetch.sources import fetch
from bot.runner.job import rerun
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import write_file
from bot.settings.runner import RunnerSettings
from tests.support.file_server import file_server
from tests.support.needs import shared
from tests.support.reruns import commands, fence, plan_for

FILES = "/user-attachments/files/1"
CRASHES = "#ifdef BOOM\n#pragma clang __debug crash\n#endif\nint x;\n"


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(*members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, kind, link in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, link
            archive.addfile(member, io.BytesIO())
    return data.getvalue()


def served_by(server, body, **options):
    """The report's plan, with its links turned to the server."""
    plan = plan_for("clang crashes", body, bad="22", **options)
    links = [
        Link(kind=link.kind, url=server.url + urlsplit(link.url).path) for link in plan.sources.downloads
    ]
    assert links
    return plan.changed("sources", downloads=tuple(links))


def test_an_attached_crash_dump_is_rerun_with_its_own_flags(server, online):
    script = '# Crash reproducer\n "/opt/bin/clang-21" "-cc1" "-O2" "-D" "BOOM" "-x" "c" "a-1f.c"\n'
    server.files[f"{FILES}/a.zip"] = "/signed?token=1"
    server.files["/signed?token=1"] = zipped({"dump/a-1f.c": CRASHES, "dump/a-1f.sh.txt": script})
    plan = served_by(server, f"[a.zip](https://github.com{FILES}/a.zip)")
    assert rerun(plan, online()).verdict == "reproduced"


def test_an_attachment_gets_the_name_that_the_command_uses(server, online, tmp_path):
    server.files[f"{FILES}/bug.ll.txt.gz"] = gzip.compress(b"; the module")
    body = f"https://github.com{FILES}/bug.ll.txt.gz\n{fence('$ opt -passes=gvn bug.ll')}"
    plan, _ = fetch(served_by(server, body), tmp_path / "sources", online(), [])
    assert commands(plan) == ["opt -passes=gvn bug.ll"]
    assert (tmp_path / "sources/bug.ll").read_text() == "; the module"


def test_a_gist_with_a_file_too_long_for_its_listing(server, online, tmp_path):
    files = {"a.h": {"content": "int y;"}, "a.c": {"truncated": True, "raw_url": f"{server.url}/raw"}}
    server.files |= {"/gists/0123abcd": json.dumps({"files": files}).encode(), "/raw": b"int x;"}
    plan, _ = fetch(
        served_by(server, "https://gist.github.com/me/0123abcd"), tmp_path / "sources", online(), []
    )
    assert commands(plan) == ["clang a.c -c"]
    assert {path.name: path.read_text() for path in (tmp_path / "sources").iterdir()} == {
        "a.h": "int y;",
        "a.c": "int x;",
    }


@pytest.mark.parametrize("form", ["short", "state", "compressed"])
def test_compiler_explorer_gives_the_source_and_clangs_flags(server, online, form):
    compilers = [{"id": "cg132", "options": "-O3"}, {"id": "cclang_trunk", "options": "-DBOOM"}]
    state = json.dumps({"sessions": [{"language": "c", "source": CRASHES, "compilers": compilers}]}).encode()
    server.files["/api/shortlinkinfo/Ab12"] = state
    packed = base64.urlsafe_b64encode(zlib.compress(state) if form == "compressed" else state).decode()
    path = "z/Ab12" if form == "short" else f"clientstate/{packed}"
    assert rerun(served_by(server, f"https://godbolt.org/{path}"), online()).verdict == "reproduced"


@pytest.mark.parametrize("name", ["conformanceview", "executor", "tree"])
def test_real_compiler_explorer_states(name):
    sources, tool, _ = read_state(json.loads(shared(f"github/compiler-explorer/{name}.json").read_text()))
    assert tool == "clang"
    assert any(source.language and source.text for source in sources)


@pytest.mark.parametrize("state", [b"[", b"[]", b"{}", b'{"sessions": [{"language": "rust"}]}', None])
def test_a_link_to_nothing_usable_cannot_run(server, online, state):
    server.files["/api/shortlinkinfo/Ab12"] = state
    assert rerun(served_by(server, "https://godbolt.org/z/Ab12"), online()).verdict == "cannot_run"


@pytest.mark.parametrize("redirected", [False, True])
def test_only_allowed_origins_are_asked(server, online, certificate, tmp_path, redirected):
    with file_server(certificate, tmp_path) as other:
        server.files["/a"] = f"{other.url}/a"
        with pytest.raises(CannotRunError, match="not among this runner's allowed origins"):
            download(f"{server.url if redirected else other.url}/a", online())
        assert other.requests == []


@pytest.mark.parametrize(
    "url",
    [
        "http://github.com/a",
        "https://github.com.example.org/a",
        "https://github.com@example.org/a",
        "https://example.org\\.githubusercontent.com/a",
        "https://example.org/.githubusercontent.com",
        "https://github.com:8443/a",
        "file:///a",
        "https://[",
    ],
)
def test_look_alike_addresses_are_not_allowed(url):
    """This only reads the address."""
    with pytest.raises(CannotRunError):
        require_allowed(url, RunnerSettings())


def test_the_owners_passwords_are_not_sent(server, online, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login owner password made-up")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.files["/a"] = b"a"
    assert download(f"{server.url}/a", online()) == b"a"
    assert "Authorization" not in server.requests[0][1]


@pytest.mark.parametrize(
    ("answer", "problem"), [(bytes(2**21), "larger than"), ("/a", "too often")], ids=["size", "loop"]
)
def test_a_download_is_bounded(server, online, answer, problem):
    server.files["/a"] = answer
    with pytest.raises(CannotRunError, match=problem):
        download(f"{server.url}/a", online(limits={"download_megabytes": 1}))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a": data[::2], "b": data[::2]})])
def test_unpacking_is_bounded(pack):
    with pytest.raises(CannotRunError, match="unpacks to more"):
        unpack("bomb", pack(bytes(1_500_000)), megabytes=1)


def test_a_cut_archive_is_an_error():
    with pytest.raises(CannotRunError, match="cannot unpack"):
        unpack("a.zip", zipped({"a.c": "int x;"})[:40], megabytes=1)


@pytest.mark.parametrize("name", ["../escaped.c", "in/../../escaped.c", "{outside}/escaped.c"])
@pytest.mark.parametrize(
    "pack", [lambda name: zipped({name: ""}), lambda name: tarred((name, tarfile.REGTYPE, ""))]
)
def test_no_member_escapes_its_folder(server, online, tmp_path, name, pack):
    server.files[f"{FILES}/a.zip"] = pack(name.format(outside=tmp_path))
    with pytest.raises(CannotRunError, match="leaves its folder"):
        fetch(served_by(server, f"https://github.com{FILES}/a.zip"), tmp_path / "sources", online(), [])
    assert not (tmp_path / "escaped.c").exists()


def test_links_in_archives_are_left_out(tmp_path):
    links = [("soft", tarfile.SYMTYPE, str(tmp_path)), ("hard", tarfile.LNKTYPE, "a.c")]
    assert list(unpack("a.tgz", tarred(("a.c", tarfile.REGTYPE, ""), *links), 1)) == ["a.c"]
    link = zipfile.ZipInfo("soft")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert list(unpack("a.zip", zipped({link: str(tmp_path), "a.c": ""}), 1)) == ["a.c"]


@pytest.mark.parametrize("name", ["folder/a.c", "file.c"])
def test_a_file_is_not_written_through_a_repositorys_link(tmp_path, name):
    outside, sources = tmp_path / "outside", tmp_path / "sources"
    outside.mkdir(), sources.mkdir()
    (sources / "folder").symlink_to(outside)
    (sources / "file.c").symlink_to(outside / "a.c")
    with pytest.raises(CannotRunError, match="cannot write"):
        write_file(sources, name, b"int x;")
    assert not list(outside.iterdir())


def test_a_download_has_a_time_limit(server, online):
    server.files["/a"] = b"a"
    with pytest.raises(CannotRunError, match="took longer"):
        download(f"{server.url}/a", online(limits={"fetch_seconds": 1e-6}))


def test_an_archive_has_a_limit_of_files():
    with pytest.raises(CannotRunError, match="more than 10,000 files"):
        unpack("a.zip", zipped({str(number): "" for number in range(10_001)}), megabytes=1)
