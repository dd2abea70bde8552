"""The version and commit in a compiler's `--version` line."""

import re
from dataclasses import dataclass

_VERSION = re.compile(r"version (\d{1,4})\.(\d{1,4})\.(\d{1,4})(git|-?rc(\d{1,2}))?")
_COMMIT = re.compile(r"\b(?=\d*[a-f])[0-9a-f]{12,40}\b")
_TRUNK, _FINAL = 0, 100


@dataclass(frozen=True)
class CompilerBanner:
    rank: tuple[int, int, int, int]  # orders 19.0.0git, 19.1.0-rc2, 19.1.0 and 19.1.7
    commit: str | None  # it may be of a fork, or of a packager's repository
    tag: str | None  # upstream's, for a release


def read_banner(banner: str) -> CompilerBanner | None:
    if not (version := _VERSION.search(banner)):
        return None
    major, minor, patch = map(int, version.groups()[:3])
    # Debian's snapshots leave out the "git".
    is_snapshot = version[4] == "git" or "(++" in banner
    stage = _TRUNK if version[4] == "git" else int(version[5] or _FINAL)
    suffix = f"-rc{version[5]}" if version[5] else ""
    return CompilerBanner(
        rank=(major, minor, patch, stage),
        commit=next(iter(_COMMIT.findall(banner)), None),
        tag=None if is_snapshot else f"llvmorg-{major}.{minor}.{patch}{suffix}",
    )
