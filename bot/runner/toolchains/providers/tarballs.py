"""Downloading and unpacking a toolchain's tar file."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

import requests

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.sandbox.process import Bounds, supervise
from bot.runner.toolchains.providers.programs import NotOfferedError, run
from bot.settings.runner import MEGABYTE

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 60
_UNPACK_SECONDS = 3600
_CHUNK_BYTES = 64 * 1024
_PROGRESS_BYTES = 50 * MEGABYTE


@contextmanager
def get(url: str, absence: NotOfferedError | None = None, start: int = 0) -> Iterator[requests.Response]:
    """Raises `absence` for an answer of 404. With `start`, asks only for the bytes from there on."""
    headers: Mapping[str, str] = {"Range": f"bytes={start}-", "Accept-Encoding": "identity"} if start else {}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_SILENCE_SECONDS) as response:
            if absence and response.status_code == HTTPStatus.NOT_FOUND:
                raise absence
            if not (
                response.ok or (start and response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)
            ):
                raise CannotRunError("download_failed", url=shown(url), error=response.status_code)
            yield response
    except requests.RequestException as error:
        raise CannotRunError("download_failed", url=shown(url), error=type(error).__name__) from None


def download(url: str, file: Path, absence: NotOfferedError, megabytes: float) -> str:
    """Adds what `file` still lacks, and returns its SHA-256. It tries again as long as it gets further."""
    file.touch()
    while True:
        start = file.stat().st_size
        log.info("downloading %s%s", shown(url), f", from {start // MEGABYTE} MB on" if start else "")
        try:
            with get(url, absence, start) as response:
                if response.ok:  # otherwise nothing was left to get
                    _append(response, file, megabytes)
        except CannotRunError:
            if not file.exists() or file.stat().st_size <= start:
                raise
        else:
            with file.open("rb") as whole:
                return hashlib.file_digest(whole, "sha256").hexdigest()


def _append(response: requests.Response, file: Path, megabytes: float) -> None:
    # A server that knows no ranges sends the whole file.
    with file.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as output:
        length = response.headers.get("Content-Length", "")
        total = output.tell() + int(length) if length.isdecimal() else 0
        for chunk in response.iter_content(_CHUNK_BYTES):
            if max(total, output.tell() + len(chunk)) > megabytes * MEGABYTE:
                file.unlink()
                raise CannotRunError("build_too_large", url=shown(response.url), megabytes=megabytes)
            output.write(chunk)
            if output.tell() % _PROGRESS_BYTES < len(chunk) or output.tell() == total:
                log.info("%d of %s MB", output.tell() // MEGABYTE, total // MEGABYTE if total else "?")


def unpack(url: str, file: Path, folder: Path, megabytes: float) -> None:
    """Fills `folder` with the part of the archive that has `bin`. tar itself writes nothing outside."""
    log.info("unpacking it")
    with scratch_folder(folder.parent) as tree:
        command = ["tar", "--extract", "--no-same-owner", "--no-same-permissions", f"--file={file}"]
        bounds = Bounds(_UNPACK_SECONDS, disk_megabytes=megabytes, folder=tree)
        finished = supervise(command, bounds, {"PATH": os.environ.get("PATH", os.defpath)}, tree)
        if finished.breach:
            raise CannotRunError("build_too_large", url=shown(url), megabytes=megabytes)
        if not finished.ok:
            error = finished.stderr.partition("\n")[0] or finished.trouble
            raise CannotRunError("cannot_unpack", name=shown(url), error=error)
        run(["chmod", "-R", "u+rwX", tree])
        tops = (one for one in (tree, *tree.iterdir()) if not one.is_symlink() and (one / "bin").is_dir())
        if not (top := next(tops, None)):
            raise CannotRunError("archive_without_bin", url=shown(url))
        top.replace(folder)


def shown(url: str) -> str:
    """Without a password or a signature, since a message may be posted."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)
