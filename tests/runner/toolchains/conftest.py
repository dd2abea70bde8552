"""Package sources on loopback, with made-up releases, and `llvm-triage toolchains` pointed only at them."""

import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
import rattler

from tests.support.needs import ROOT, need_program


def made_up_clang(version, gpus=""):
    return f"""#!/bin/sh
case "$*" in
--version) echo "clang version {version}" ;;
*--print-supported-cpus) echo "  {gpus}" ;;
*) echo "error: made up" >&2; exit 1 ;;
esac"""


def tar(files, compression="gz"):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(text), 0o700
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sources, path = self.server.sources, self.path.replace("/./", "/")
        sources.requests.append(path)
        body = sources.files.get(path) or sources.listing(path)
        status = 404 if body is None else 200
        if (wanted := self.headers["Range"]) and body and sources.starts is not None:
            sources.starts.append(start := int(wanted.removeprefix("bytes=").removesuffix("-")))
            status, body = (206, body[start:]) if start < len(body) else (416, b"<Error/>")
        cut = sources.cuts.pop(0) if sources.cuts and path.endswith(".xz") else None
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            if path == sources.stalled:
                sources.reached.set()
                sources.ended.wait()
            if self.command == "GET":
                self.wfile.write((body or b"")[:cut])

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *arguments):
        pass


class Sources:
    clang = staticmethod(made_up_clang)

    def __init__(self, url, folder):
        self.url, self.folder, self.cache = url, folder, folder / "cache"
        self.files, self.requests, self.stalled = {"/apt/Packages": b""}, [], None
        self.reached, self.ended = threading.Event(), threading.Event()
        # Where ranges began, or None if it knows none; and after how many bytes answers break off.
        self.starts, self.cuts = [], []
        self._conda = {}
        self.add_deb("unrelated", {})
        self.add_conda("unrelated", "1", {})
        self.settings = f'[runner]\ncache = "{self.cache}"\nreleases = []\nconda_channel = "{url}/conda"\n'
        self.settings += f'builds_url = "{url}/bucket"\n'
        self.settings += f'cuda = "{folder}/no-cuda"\nrocm = "{folder}/no-rocm"\n'

    def add_deb(self, name, files, links=None, depends=""):
        tree = self.folder / "debs" / name
        control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: Test\nDescription: A test\n"
        control += f"Depends: {depends}\n" if depends else ""
        for path, text in (files | {"DEBIAN/control": control}).items():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).write_text(text)
            (tree / path).chmod(0o755)
        for path, target in (links or {}).items():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            (tree / path).symlink_to(target)
        subprocess.run(["dpkg-deb", "-Zgzip", "--build", tree], check=True, capture_output=True)
        data = self.files[f"/apt/{name}.deb"] = tree.with_name(f"{name}.deb").read_bytes()
        entry = f"{control}Filename: {name}.deb\nSize: {len(data)}\nSHA256: {sha256(data)}\n\n"
        self.files["/apt/Packages"] += entry.encode()

    def add_conda(self, name, version, files):
        subdir = str(rattler.Subdir.current())
        index = {"name": name, "version": version, "build": "0", "build_number": 0, "subdir": subdir}
        paths = {"paths": [{"_path": path, "path_type": "hardlink"} for path in files], "paths_version": 1}
        data = tar(
            files | {"info/index.json": json.dumps(index), "info/paths.json": json.dumps(paths)}, "bz2"
        )
        file = f"{name}-{version}-0.tar.bz2"
        self._conda[file] = index | {"depends": [], "sha256": sha256(data), "size": len(data)}
        self.files[f"/conda/{subdir}/{file}"] = data
        self.files[f"/conda/{subdir}/repodata.json"] = json.dumps({"packages": self._conda}).encode()
        self.files["/conda/noarch/repodata.json"] = b'{"packages": {}}'
        return f"/conda/{subdir}/{file}"

    def add_archive(self, name, files):
        data = self.files[f"/builds/{name}.tar.gz"] = tar(files)
        self.files[f"/builds/{name}.sha256"] = f"{sha256(data)}  {name}.tar.gz\n".encode()
        if "archives =" not in self.settings:
            url = f"{self.url}/builds/{{name}}"
            self.settings += f'archives = [{{url = "{url}.tar.gz", checksum_url = "{url}.sha256"}}]\n'
        return f"/builds/{name}.tar.gz"

    def add_build(self, version, files):
        """`files` is an archive, or the texts to make one of."""
        name = f"clang-assertions-{version}"
        if isinstance(files, dict):
            files = tar({f"./{name}/{path}": text for path, text in files.items()}, "xz")
        self.files[path := f"/bucket/opt/{name}.tar.xz"] = files
        return path

    def listing(self, path):
        """S3's ListObjectsV2, with two keys to a page and a token that needs quoting."""
        query = dict(parse_qsl(path.partition("?")[2]))
        if not (path.startswith("/bucket?") and query["list-type"] == "2"):
            return None
        after = query.get("continuation-token", "+/=").removeprefix("+/=")
        keys = sorted(one.removeprefix("/bucket/") for one in self.files)
        keys = [key for key in keys if key.startswith(query["prefix"]) and key > after]
        text = f"<IsTruncated>{str(len(keys) > 2).lower()}</IsTruncated>"
        text += f"<NextContinuationToken>+/={keys[1]}</NextContinuationToken>" if keys[2:] else ""
        for key in keys[:2]:
            data = self.files[f"/bucket/{key}"]
            text += f'<Contents><Key>{key}</Key><ETag>"{sha256(data)}"</ETag></Contents>'
        return f'<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">{text}</ListBucketResult>'.encode()

    def start(self, *arguments):
        (self.folder / "runner.toml").write_text(self.settings)
        (self.folder / "sources.list").write_text(f"deb [trusted=yes] {self.url}/apt ./\n")
        (self.folder / "apt.conf").write_text(f'Dir::Etc "{self.folder}";\n')
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "TRIAGE_CONFIG": str(self.folder / "runner.toml"),
            "APT_CONFIG": str(self.folder / "apt.conf"),
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{self.url}/wheels",
        }
        command = [sys.executable, "-m", "bot", "toolchains", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, env=env, cwd=ROOT, **pipes)

    def run(self, *arguments):
        process = self.start(*arguments)
        return subprocess.CompletedProcess(arguments, process.wait(120), *process.communicate())

    def installed(self):
        return sorted({path.name for path in self.cache.glob("releases/*")} - {"locks"})


@pytest.fixture
def sources(tmp_path):
    need_program("apt-get")
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.sources = Sources(f"http://127.0.0.1:{server.server_port}", tmp_path)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.sources
        server.sources.ended.set()
        server.shutdown()
