"""The owner's own builds, such as nightly ones or those with assertions, as archives with checksums."""

import re
from pathlib import Path

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.toolchains.providers.programs import NotOfferedError
from bot.runner.toolchains.providers.tarballs import download, get, shown, unpack
from bot.settings.runner import Archive

# The owner vouches for an archive with its checksum, and a build with debug information is huge.
_MEGABYTES = 1024 * 1024


def expected_checksum(archive: Archive, name: str) -> str:
    if name in archive.sha256:
        return archive.sha256[name].lower()
    if not archive.checksum_url:
        raise _absence(name)
    url = archive.checksum_url.replace("{name}", name)
    with get(url, _absence(name)) as response:
        # Either the hash alone, or the lines that sha256sum writes.
        listed = re.findall(r"^\W*([0-9a-fA-F]{64})\b[ *]*(\S*)", response.text, re.MULTILINE)
    file = shown(archive.url.replace("{name}", name)).rpartition("/")[2]
    for checksum, named in listed:
        if not named or named.rpartition("/")[2] in (file, "-"):
            return str(checksum).lower()
    if listed:
        raise _absence(name)
    raise CannotRunError("no_checksum", url=shown(url))


def install_archive(archive: Archive, name: str, checksum: str, folder: Path) -> None:
    url = archive.url.replace("{name}", name)
    with scratch_folder(folder.parent) as work:
        if (found := download(url, work / "archive", _absence(name), _MEGABYTES)) != checksum:
            raise CannotRunError("wrong_checksum", url=shown(url), found=found, wanted=checksum)
        unpack(url, work / "archive", folder, _MEGABYTES)


def _absence(name: str) -> NotOfferedError:
    return NotOfferedError("not_offered", source="runner.archives", what=name)
