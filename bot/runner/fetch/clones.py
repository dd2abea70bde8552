"""Cloning an application: over HTTPS, without submodules, hooks or LFS."""

from pathlib import Path

from bot.model.plan import Checkout
from bot.runner.fetch.downloads import final_address, require_allowed
from bot.runner.git import git
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Bounds
from bot.settings.runner import RunnerSettings

_DISCOVERY = "/info/refs?service=git-upload-pack"


def clone(checkout: Checkout, parent: Path, settings: RunnerSettings) -> str:
    """Returns the commit that was checked out."""
    if not checkout.url.startswith("https://"):
        raise CannotRunError(f"{checkout.url} is not an HTTPS address")
    # A renamed repository redirects. Git would follow that to any host, so we follow it ourselves.
    url = final_address(checkout.url.rstrip("/") + _DISCOVERY, settings).removesuffix(_DISCOVERY)
    require_allowed(url, settings)
    folder = parent / checkout.folder
    folder.mkdir()
    limits = settings.limits
    bounds = Bounds(
        limits.fetch_seconds,
        memory_megabytes=limits.memory_megabytes,
        disk_megabytes=limits.clone_megabytes,
        folder=folder,
    )

    def must(*arguments: str) -> str:
        finished = git(folder, bounds, *arguments)
        if not finished.ok:
            raise CannotRunError(f"cannot clone {checkout.url}: {finished.trouble}")
        return finished.stdout.strip()

    must("clone", "--quiet", "--no-checkout", "--template=", "--filter=blob:none", "--", url, ".")
    commit = "HEAD"
    if checkout.commit:
        names = (f"origin/{checkout.commit}", checkout.commit)
        found = (name for name in names if git(folder, bounds, "cat-file", "-e", f"{name}^{{commit}}").ok)
        if not (commit := next(found, "")):
            raise CannotRunError(f"{checkout.url} has no commit, branch or tag {checkout.commit}")
    # A branch moves, so it is pinned like the default one.
    if checkout.before and commit.startswith(("HEAD", "origin/")):
        commit = must("rev-list", "-1", "--first-parent", f"--before={checkout.before.isoformat()}", commit)
        if not commit:
            raise CannotRunError(f"{checkout.url} has no commit from before the report")
    must("checkout", "--quiet", "--detach", commit)
    return must("rev-parse", "HEAD")
