"""Builds with assertions, from an S3 bucket that is laid out like Compiler Explorer's."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode
from xml.etree import ElementTree

from bot.llvm.banners import read_banner
from bot.model.plan import NIGHTLY, nightly_day
from bot.runner.obstacle import CannotRunError
from bot.runner.toolchains.providers.programs import NotOfferedError
from bot.runner.toolchains.providers.tarballs import download, get, shown, unpack
from bot.runner.toolchains.providers.unused_parts import remove_unused_parts
from bot.runner.toolchains.receipt import Receipt
from bot.settings.runner import MEGABYTE, RunnerSettings

log = logging.getLogger(__name__)

_START, _END = "opt/clang-assertions-", ".tar.xz"
_RELEASE = re.compile(r"([1-9][0-9]{0,2})-assertions")
_MAX_PAGES, _MAX_PAGE_BYTES = 100, 8 * MEGABYTE


@dataclass(frozen=True)
class ListedBuild:
    name: str  # what it is kept as
    url: str
    stamp: str  # changes when the file does

    @property
    def file(self) -> str:
        return self.url.rpartition("/")[2]


def is_bucket_name(name: str) -> bool:
    return bool(name == NIGHTLY or nightly_day(name) or _RELEASE.fullmatch(name))


class Bucket:
    def __init__(self, settings: RunnerSettings) -> None:
        self._url, self._megabytes = settings.builds_url.rstrip("/"), settings.build_megabytes
        self._hashes, self._downloads = settings.cache / "build-hashes", settings.cache / "downloads"

    def newest(self, name: str) -> ListedBuild:
        release = _RELEASE.fullmatch(name)
        prefix = f"{release[1]}." if release else "trunk-" + name.partition("-")[2]
        found: dict[tuple[int, ...], ListedBuild] = {}
        for key, stamp in self._list(_START + prefix):
            # The pattern also keeps out what would be unsafe in an address or a file's name.
            named = re.fullmatch(rf"{_START}((?:trunk-)?[0-9][0-9.rc-]*){re.escape(_END)}", key)
            if not named or not named[1].startswith(prefix):
                continue
            nightly, url = named[1].replace("trunk", NIGHTLY), f"{self._url}/{key}"
            if day := nightly_day(nightly):
                found[day.toordinal(),] = ListedBuild(nightly, url, stamp)
            elif release and (version := read_banner(f"version {named[1]}")):
                found[version.rank] = ListedBuild(name, url, stamp)
        if not found:
            raise self._absence(f"{_START}{prefix}*{_END}")
        return found[max(found)]

    def _list(self, prefix: str) -> Iterator[tuple[str, str]]:
        """S3's ListObjectsV2. Servers differ in the namespace of its XML, so any will do."""
        query = {"list-type": "2", "prefix": prefix}
        for _ in range(_MAX_PAGES):
            page = self._page(query)
            for entry in page.iterfind("{*}Contents"):
                stamp = [entry.findtext(f"{{*}}{part}") for part in ("Key", "ETag", "Size", "LastModified")]
                yield stamp[0] or "", hashlib.sha256(repr(stamp).encode()).hexdigest()[:16]
            if page.findtext("{*}IsTruncated") != "true":
                return
            if not (token := page.findtext("{*}NextContinuationToken")):
                break
            query["continuation-token"] = token
        raise CannotRunError("not_a_bucket", url=shown(self._url))

    def _page(self, query: dict[str, str]) -> ElementTree.Element:
        text = b""
        with get(f"{self._url}?{urlencode(query)}") as response:
            for chunk in response.iter_content(MEGABYTE):
                if len(text := text + chunk) > _MAX_PAGE_BYTES:
                    break
        try:
            page = ElementTree.fromstring(text)
        except ElementTree.ParseError:
            page = None
        if page is None or not page.tag.endswith("ListBucketResult"):
            raise CannotRunError("not_a_bucket", url=shown(self._url))
        return page

    def install(self, build: ListedBuild, folder: Path) -> Receipt:
        """An unfinished download stays in the cache, until the next one under the same name."""
        series = self._downloads / (NIGHTLY if nightly_day(build.name) else build.name)
        series.mkdir(parents=True, exist_ok=True)
        file, record = series / build.stamp, self._hashes / f"{build.file}.sha256"
        for outdated in set(series.iterdir()) - {file}:
            outdated.unlink()
        found = download(build.url, file, self._absence(build.file), self._megabytes)
        try:
            if record.exists() and (wanted := record.read_text().partition(" ")[0].strip()) != found:
                raise CannotRunError(
                    "build_changed", url=shown(build.url), found=found, wanted=wanted, record=record
                )
            unpack(build.url, file, folder, self._megabytes)
        except CannotRunError:
            file.unlink()
            raise
        file.unlink()
        _require_self_contained(build, folder)
        remove_unused_parts(folder)
        return Receipt(source=shown(build.url), checksum=found)

    def record(self, build: ListedBuild, receipt: Receipt) -> None:
        """The bucket has no checksums, so the first copy that works is the one to trust."""
        self._hashes.mkdir(exist_ok=True)
        (draft := self._hashes / "draft").write_text(f"{receipt.checksum}  {build.file}\n")
        draft.replace(self._hashes / f"{build.file}.sha256")

    def _absence(self, what: str) -> NotOfferedError:
        return NotOfferedError("not_offered", source=shown(self._url), what=what)


def _require_self_contained(build: ListedBuild, folder: Path) -> None:
    """Call this before reading or writing anything there, which might follow a link."""
    for above, folders, files in os.walk(folder):
        for path in (Path(above, name) for name in (*folders, *files)):
            is_inside = Path(os.path.realpath(path)).is_relative_to(folder.resolve())
            if not (is_inside and (path.is_symlink() or path.is_file() or path.is_dir())):
                raise CannotRunError("build_is_unsafe", url=shown(build.url), name=path.relative_to(folder))
