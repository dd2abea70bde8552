"""Git, without the owner's settings and credentials, and with nothing that runs a repository's code."""

import os
from pathlib import Path

from bot.runner.sandbox.process import Bounds, Finished, supervise

_SETTINGS = (
    "protocol.allow=never",
    "protocol.https.allow=always",
    "http.followRedirects=false",
    "core.hooksPath=/dev/null",
    "submodule.recurse=false",
    "fetch.recurseSubmodules=false",
    "gc.auto=0",
)
_INHERITED = ("PATH", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY", "GIT_SSL_CAINFO")


def git(folder: Path, bounds: Bounds, *arguments: str, allow_local: bool = False) -> Finished:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    # With no settings file there is no LFS filter or credential helper either.
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TERMINAL_PROMPT": "0"}
    settings = (*_SETTINGS, "protocol.file.allow=always") if allow_local else _SETTINGS
    return supervise(
        ["git", *(part for item in settings for part in ("-c", item)), *arguments], bounds, env, folder
    )
