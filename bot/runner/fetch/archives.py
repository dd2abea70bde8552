"""The regular files of an attachment. Links and devices in an archive are left out."""

import gzip
import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from bot.runner.obstacle import CannotRunError
from bot.settings.runner import MEGABYTE

_MAX_MEMBERS = 10_000
_CORRUPT = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def unpack(name: str, data: bytes, megabytes: float) -> dict[str, bytes]:
    """By content: a zip or tar archive gives its files, and anything else is one file."""
    room = int(megabytes * MEGABYTE)

    def read(stream: IO[bytes] | io.BufferedIOBase) -> bytes:
        content = stream.read(room + 1)
        if len(content) > room:
            raise CannotRunError("archive_too_large", name=name, megabytes=megabytes)
        return content

    files = {}
    try:
        # Decompressed here, because tarfile would put no bound on a member's header.
        if data.startswith(b"\x1f\x8b"):
            name, data = name.removesuffix(".gz"), read(gzip.GzipFile(fileobj=io.BytesIO(data)))
        elif data.startswith(b"\xfd7zXZ"):
            with lzma.open(io.BytesIO(data)) as compressed:
                name, data = name.removesuffix(".xz"), read(compressed)
        for count, (member, stream) in enumerate(_members(name, data)):
            if count == _MAX_MEMBERS:
                raise CannotRunError("archive_too_many_files", name=name, limit=_MAX_MEMBERS)
            files[member] = read(stream)
            room -= len(files[member])
    except _CORRUPT as error:
        raise CannotRunError("cannot_unpack", name=name, error=error) from None
    return files


def _members(name: str, data: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    if data.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for entry in archive.infolist():
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    # zipfile decompresses the other methods without a bound.
                    raise zipfile.BadZipFile("only stored and deflated files are read")
                if not entry.is_dir() and not stat.S_ISLNK(entry.external_attr >> 16):
                    yield entry.filename, archive.open(entry)
    elif data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            for member in tar:
                if member.isfile() and (stream := tar.extractfile(member)):
                    yield member.name, stream
    else:
        yield name, io.BytesIO(data)
