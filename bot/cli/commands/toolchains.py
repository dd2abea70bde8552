"""These also run on a runner, so they import nothing of the server's."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from bot.model.errors import InputError

if TYPE_CHECKING:
    from bot.runner.toolchains.installer import Installer
    from bot.settings.runner import RunnerSettings

command = typer.Typer(help="Install, list and remove the releases that reruns use.", no_args_is_help=True)

Releases = Annotated[
    list[str], typer.Argument(metavar="RELEASE...", help="Such as 19, 19-assertions or nightly.")
]


@command.command()
def install(
    releases: Releases,
    extras: Annotated[
        list[str] | None, typer.Option("--with", metavar="flang,mlir", help="More parts, where they exist.")
    ] = None,
) -> None:
    """Install complete releases and their GPU SDKs in the runner's cache."""
    from bot.runner.obstacle import CannotRunError
    from bot.runner.toolchains.installer import EXTRAS, require_installable
    from bot.settings.runner import configured_runner_settings

    settings = configured_runner_settings()
    wanted = set(" ".join(extras or []).replace(",", " ").lower().split())
    if unknown := sorted(wanted - set(EXTRAS)):
        raise InputError(f"--with: {unknown[0]} is not one of {', '.join(EXTRAS)}")
    for name in releases:
        require_installable(name, settings)
    installed, failures = [], []
    with _installer(settings) as installer:
        for name in dict.fromkeys(releases):
            try:
                installed.append(installer.install(name, wanted))
            except CannotRunError as failure:
                failures.append(failure)
        failures += installer.install_sdks(installed)
    _show(dict.fromkeys(installed), settings)
    for one in failures:
        print(f"llvm-triage: {one}", file=sys.stderr)
    raise typer.Exit(1 if failures else 0)


@command.command("list")
def list_(
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each toolchain.")] = False,
    again: Annotated[bool, typer.Option("--probe", help="Probe again, and use no kept answer.")] = False,
) -> None:
    """Say what each toolchain can do, and what it lacks."""
    from bot.runner.toolchains.catalog import named_toolchains
    from bot.runner.toolchains.probes import forget_probes
    from bot.settings.runner import configured_runner_settings

    settings = configured_runner_settings()
    if again:
        forget_probes(settings)
    if not (names := named_toolchains(settings)):
        print("No toolchain was found. `llvm-triage toolchains install 19` installs one.", file=sys.stderr)
    _show(names, settings, as_json=as_json)


@command.command()
def remove(releases: Releases) -> None:
    """Remove releases from the runner's cache, once no job uses them."""
    from bot.runner.toolchains.installer import require_name
    from bot.settings.runner import configured_runner_settings

    for name in releases:
        require_name(name)
    with _installer(configured_runner_settings()) as installer:
        for name in releases:
            removed = installer.remove(name)
            print(f"{removed} is removed." if removed else f"{name} is not in the cache.")


@contextmanager
def _installer(settings: "RunnerSettings") -> Iterator["Installer"]:
    import logging
    import signal

    from bot.runner.obstacle import CannotRunError
    from bot.runner.toolchains.installer import installer

    logging.basicConfig(format="%(message)s")
    logging.getLogger("bot.runner").setLevel(logging.INFO)
    # SIGTERM then raises, so that a partial installation is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with installer(settings) as opened:
            yield opened
    except (CannotRunError, OSError) as error:
        print(f"llvm-triage: {error}", file=sys.stderr)
        raise typer.Exit(1) from None


def _show(names: Iterable[str], settings: "RunnerSettings", *, as_json: bool = False) -> None:
    import json
    from dataclasses import asdict

    from bot.runner.toolchains.catalog import named_toolchains
    from bot.runner.toolchains.survey import survey

    folders = named_toolchains(settings)
    for found in (survey(name, folders[name], settings) for name in names if name in folders):
        if as_json:
            print(json.dumps(asdict(found)), flush=True)
            continue
        print(f"{found.name}: LLVM {found.version or 'unknown'} from {found.source}, in {found.folder}")
        for label, value in (("commit", found.commit), ("sha256", found.sha256)):
            if value:
                print(f"  {label}: {value}")
        print(f"  has:   {', '.join(found.can) or 'nothing'}")
        print(f"  lacks: {', '.join(found.lacks) or 'nothing'}", flush=True)
        for ability, cause in found.lacks.items():
            if cause:
                print(f"         {ability}: {cause}")
        if found.remedy:
            print(f"  → {found.remedy}")
