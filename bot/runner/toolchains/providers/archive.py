"""The owner's own builds, such as nightly ones or those with assertions, as archives with checksums."""

import hashlib
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import requests

from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import scratch_folder
from bot.runner.toolchains.providers.programs import NotOfferedError, run
from bot.settings.runner import MEGABYTE, Archive

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 60
_PROGRESS_MEGABYTES = 100


def expected_checksum(archive: Archive, name: str) -> str:
    if name in archive.sha256:
        return archive.sha256[name].lower()
    if not archive.checksum_url:
        raise NotOfferedError("not_offered", source="runner.archives", what=name)
    url = archive.checksum_url.replace("{name}", name)
    with _get(url, name) as response:
        # Either the hash alone, or the lines that sha256sum writes.
        listed = re.findall(r"^\W*([0-9a-fA-F]{64})\b[ *]*(\S*)", response.text, re.MULTILINE)
    file = _shown(archive.url.replace("{name}", name)).rpartition("/")[2]
    for checksum, named in listed:
        if not named or named.rpartition("/")[2] in (file, "-"):
            return str(checksum).lower()
    if listed:
        raise NotOfferedError("not_offered", source="runner.archives", what=name)
    raise CannotRunError("no_checksum", url=_shown(url))


def install_archive(archive: Archive, name: str, checksum: str, folder: Path) -> None:
    url = archive.url.replace("{name}", name)
    with scratch_folder(folder.parent) as work:
        log.info("downloading %s", _shown(url))
        digest = hashlib.sha256()
        with _get(url, name) as response, (work / "archive").open("wb") as file:
            for megabytes, chunk in enumerate(response.iter_content(MEGABYTE), 1):
                file.write(chunk)
                digest.update(chunk)
                if megabytes % _PROGRESS_MEGABYTES == 0:
                    log.info("%d MB", megabytes)
        if digest.hexdigest() != checksum:
            raise CannotRunError("wrong_checksum", url=_shown(url), found=digest.hexdigest(), wanted=checksum)
        (tree := work / "tree").mkdir()
        run(["tar", "--extract", "--no-same-owner", "--file", work / "archive", "--directory", tree])
        top = next((one for one in (tree, *tree.iterdir()) if (one / "bin").is_dir()), None)
        if not top:
            raise CannotRunError("archive_without_bin", url=_shown(url))
        top.replace(folder)


@contextmanager
def _get(url: str, name: str) -> Iterator[requests.Response]:
    try:
        with requests.get(url, stream=True, timeout=_SILENCE_SECONDS) as response:
            if response.status_code == requests.codes.not_found:
                raise NotOfferedError("not_offered", source="runner.archives", what=name)
            if not response.ok:
                raise CannotRunError("download_failed", url=_shown(url), error=response.status_code)
            yield response
    except requests.RequestException as error:
        raise CannotRunError("download_failed", url=_shown(url), error=type(error).__name__) from None


def _shown(url: str) -> str:
    """Without a password or a signature, since a message may be posted."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)
