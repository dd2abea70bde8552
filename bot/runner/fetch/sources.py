"""Getting a plan's sources into a folder. All of it happens before anything of the report's runs."""

import base64
import json
import re
import shlex
import zlib
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bot.model.facts import Link, Source
from bot.model.notes import Note
from bot.model.plan import Plan
from bot.planning.recipes.compiler_explorer import read_state
from bot.planning.recipes.downloads import fit_to_files, fit_to_sources
from bot.runner.fetch.archives import unpack
from bot.runner.fetch.clones import clone
from bot.runner.fetch.downloads import download
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.folders import write_file
from bot.settings.runner import RunnerSettings

_MAX_GIST_FILES = 30
_MAX_STATE_BYTES = 4 * 1024 * 1024


def fetch(
    plan: Plan, folder: Path, settings: RunnerSettings, disclosures: list[Note]
) -> tuple[Plan, str | None]:
    """The plan with its steps fitted to what was downloaded, and the repository's commit."""
    folder.mkdir()
    commit = (
        clone(plan.sources.repository, folder, settings, disclosures) if plan.sources.repository else None
    )
    files: dict[str, bytes] = {}
    for link in plan.sources.downloads:
        if link.kind == "compiler_explorer":
            plan = fit_to_sources(plan, *_explorer_state(link.url, settings))
        else:
            files |= _files_of(link, settings)
    if files:
        plan, files = fit_to_files(plan, files)
    for name, data in (files | {file.name: file.text.encode() for file in plan.sources.files}).items():
        write_file(folder, name, data, executable=data.startswith(b"#!"))
    if not plan.main_attempt.steps:
        raise CannotRunError("nothing_downloaded")
    return plan, commit


def _files_of(link: Link, settings: RunnerSettings) -> dict[str, bytes]:
    path = urlsplit(link.url).path.rstrip("/")
    if link.kind == "gist" and "/raw/" not in path:
        return _gist(path, settings)
    name = unquote(path.rpartition("/")[2]) or "attachment"
    return unpack(name, download(link.url, settings), settings.limits.unpacked_megabytes)


def _gist(path: str, settings: RunnerSettings) -> dict[str, bytes]:
    if not (identity := re.search(r"/([0-9a-f]{5,}(?:/[0-9a-f]{40})?)$", path)):
        raise CannotRunError("not_a_gist", path=path)
    try:
        entries = json.loads(download(f"{settings.gist_api}/{identity[1]}", settings))["files"]
        return {
            name: download(entry["raw_url"], settings)
            if entry.get("truncated")
            else entry["content"].encode()
            for name, entry in list(entries.items())[:_MAX_GIST_FILES]
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise CannotRunError("unreadable_gist", gist=identity[1]) from None


def _explorer_state(url: str, settings: RunnerSettings) -> tuple[list[Source], str]:
    parts = urlsplit(url)
    try:
        if short := re.match(r"/z/(\w+)", parts.path):
            data = download(f"{parts.scheme}://{parts.netloc}/api/shortlinkinfo/{short[1]}", settings)
        elif parts.path.startswith("/clientstate/"):
            data = base64.urlsafe_b64decode(unquote(parts.path.removeprefix("/clientstate/")) + "==")
            if not data.lstrip().startswith(b"{"):  # long states are compressed, with zlib's or gzip's header
                data = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data, _MAX_STATE_BYTES)
        else:
            raise CannotRunError("unknown_explorer_link")
        sources, tool, options = read_state(json.loads(data))
        return sources, shlex.join([tool, *shlex.split(options)])
    except (ValueError, RecursionError, zlib.error):
        raise CannotRunError("not_an_explorer_state", url=url[:200]) from None
