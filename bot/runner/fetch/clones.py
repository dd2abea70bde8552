"""Cloning an application: over HTTPS or from the owner's folder, without submodules, hooks or LFS."""

from pathlib import Path

from bot.model.notes import Note, note
from bot.model.plan import Checkout
from bot.runner.fetch.downloads import final_address, require_allowed
from bot.runner.git import git
from bot.runner.obstacle import CannotRunError
from bot.runner.sandbox.process import Bounds
from bot.settings.runner import RunnerSettings

_DISCOVERY = "/info/refs?service=git-upload-pack"


def clone(checkout: Checkout, parent: Path, settings: RunnerSettings, disclosures: list[Note]) -> str:
    """Returns the commit that was checked out."""
    local = settings.checkout
    source = str(local) if local else _address(checkout, settings)
    shown = "the local repository" if local else checkout.url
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
        finished = git(folder, bounds, *arguments, allow_local=bool(local))
        if not finished.ok:
            raise CannotRunError("cannot_clone", url=shown, error=finished.trouble)
        return finished.stdout.strip()

    # Copied as they are, a local repository's objects include those of its remote branches.
    thrift = "--no-hardlinks" if local else "--filter=blob:none"
    must("clone", "--quiet", "--no-checkout", "--template=", thrift, "--", source, ".")
    if local:
        must("fetch", "--quiet", "origin", "+refs/remotes/origin/*:refs/remotes/upstream/*")
        disclosures.append(note("local_checkout", url=checkout.url))
    commit = "HEAD"
    if checkout.commit:
        names = (f"origin/{checkout.commit}", f"upstream/{checkout.commit}", checkout.commit)
        found = (name for name in names if git(folder, bounds, "cat-file", "-e", f"{name}^{{commit}}").ok)
        if not (commit := next(found, "")):
            if not local:
                raise CannotRunError("no_such_commit", url=shown, commit=checkout.commit)
            commit = "HEAD"
            disclosures.append(note("local_checkout_lacks", commit=checkout.commit))
    # A branch moves, so it is pinned like the default one.
    if checkout.before and commit.startswith(("HEAD", "origin/", "upstream/")):
        older = must("rev-list", "-1", "--first-parent", f"--before={checkout.before.isoformat()}", commit)
        if not (older or local):
            raise CannotRunError("no_commit_before_report", url=shown)
        if not older:
            disclosures.append(note("local_checkout_is_newer"))
        commit = older or commit
    must("checkout", "--quiet", "--detach", commit)
    return must("rev-parse", "HEAD")


def _address(checkout: Checkout, settings: RunnerSettings) -> str:
    if not checkout.url.startswith("https://"):
        raise CannotRunError("not_https", url=checkout.url)
    # A renamed repository redirects. Git would follow that to any host, so we follow it ourselves.
    url = final_address(checkout.url.rstrip("/") + _DISCOVERY, settings).removesuffix(_DISCOVERY)
    require_allowed(url, settings)
    return url
