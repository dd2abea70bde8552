"""Checking an installation, and saying how to mend it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bot.github.client import Repository
from bot.github.credentials import TO_READ, TO_RERUN, TO_TRIAGE, Permissions
from bot.github.errors import GitHubError
from bot.github.issues import fetch_label_names
from bot.history.similar.embedding import Embedder
from bot.runner.machine import check_machine
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.health import queue_state
from bot.store.reports import count_reports


@dataclass(frozen=True)
class Diagnosis:
    # A "note" is something switched off or not set up, which may be intended.
    level: Literal["ok", "note", "fail"]
    subject: str
    detail: str
    remedy: str = ""


def examine(settings: Settings, engine: Engine) -> Iterator[Diagnosis]:
    yield from _settings(settings)
    yield from _database(settings, engine)
    if settings.env.has_credentials:
        yield from _github(settings, engine)
    yield _model(settings)
    # The server itself runs no reproducer, so these matter only for `reproduce` on this machine.
    for name, ok, detail, remedy in check_machine(settings.config.runner):
        yield Diagnosis("ok" if ok else "note", name, detail, "" if ok else remedy)


def _settings(settings: Settings) -> Iterator[Diagnosis]:
    env = settings.env
    yield Diagnosis("ok", "settings", f"{env.config or 'the defaults'}, for {env.repository}")
    if not env.webhook_secret:
        level: Literal["fail", "note"] = "fail" if env.has_credentials else "note"
        yield Diagnosis(
            level, "webhook", "every delivery is refused", "set TRIAGE_WEBHOOK_SECRET to the webhook's secret"
        )
    elif not env.dashboard_password:
        yield Diagnosis("note", "dashboard", "off", "set TRIAGE_DASHBOARD_PASSWORD")
    if not env.has_credentials:
        remedy = "set TRIAGE_GITHUB_APP_ID and TRIAGE_GITHUB_APP_KEY, or TRIAGE_GITHUB_TOKEN"
        yield Diagnosis("note", "credentials", "none, so GitHub is never contacted", remedy)
    if env.dry_run:
        yield Diagnosis("note", "mode", env.mode, "set TRIAGE_DRY_RUN=0 to go live")
    else:
        yield Diagnosis("ok", "mode", env.mode)
    if not env.runner_repository:
        yield Diagnosis("note", "runners", "/reproduce only plans", "set TRIAGE_RUNNER_REPOSITORY")


def _database(settings: Settings, engine: Engine) -> Iterator[Diagnosis]:
    with engine.connect() as connection:
        count = count_reports(connection)
        state = queue_state(connection, settings.config.jobs.worker_timeout_seconds)
    yield Diagnosis("ok", "database", engine.url.set(query={}).render_as_string())
    if count:
        yield Diagnosis("ok", "history", f"{count:,} reports")
    else:
        yield Diagnosis("note", "history", "empty, so nothing can be linked", "run `llvm-triage sync`")
    if state.reports_to_reread:
        detail = f"{state.reports_to_reread:,} reports were read by an earlier release"
        yield Diagnosis("note", "facts", detail, "wait for the worker, or run `llvm-triage reread`")
    if state.parked or state.stuck:
        yield Diagnosis(
            "note", "jobs", f"{state.parked} parked, {state.stuck} stuck", "see `llvm-triage jobs`"
        )
    if state.held_labels:
        yield Diagnosis("note", "brake", f"{state.held_labels} labels held", "see `llvm-triage labels`")


def _github(settings: Settings, engine: Engine) -> Iterator[Diagnosis]:
    env = settings.env
    checks = [(env.repository, TO_READ, _served), (env.runner_repository, TO_RERUN, _runners)]
    runners, owner = env.runner_repository, env.repository.partition("/")[0]
    if env.github_app_id and runners and not runners.casefold().startswith(f"{owner.casefold()}/"):
        remedy = f"a private App installs only in its own organisation, so move the repository to {owner}"
        yield Diagnosis("note", "runners", f"{runners} is outside {owner}", remedy)
    for name, needs, check in checks:
        if name is None:
            continue
        try:
            repository = Repository(name, settings, engine, needs)
            yield from check(repository, settings)
            if repository.name.casefold() != name.casefold():
                detail = f"is now called {repository.name}, and is followed there"
                yield Diagnosis("note", name, detail, "put the new name in the settings")
        except GitHubError as error:
            remedies = {
                None: "check TRIAGE_GITHUB_API_URL and the network",
                401: "check the token, or the App's id and key and this machine's clock",
                404: "check the name, and that the App is installed there or the token reaches it",
            }
            yield Diagnosis(
                "fail", name, str(error), remedies.get(error.status, "check the permissions, or try later")
            )


def _served(repository: Repository, settings: Settings) -> Iterator[Diagnosis]:
    existing = {name.casefold() for name in fetch_label_names(repository)}
    yield Diagnosis("ok", "credentials", f"accepted for {repository.name}")
    yield _permissions(repository, TO_TRIAGE)
    wanted = [name for _, name in settings.config.labels.names if name] + list(settings.config.learning.apply)
    if unknown := [name for name in wanted if name.casefold() not in existing]:
        remedy = 'name existing labels under [labels.names], or "" for none; the bot never creates one'
        yield Diagnosis("fail", "labels", f"the repository has no {', '.join(unknown)}", remedy)
    else:
        yield Diagnosis("ok", "labels", ", ".join(wanted))


def _runners(repository: Repository, settings: Settings) -> Iterator[Diagnosis]:
    if not repository.describe()["private"]:
        remedy = "make it private: a pull request could take over its runners"
        yield Diagnosis("fail", "runners", f"{repository.name} is public", remedy)
    yield _permissions(repository, TO_RERUN)
    workflow = settings.config.reproduce.workflow
    try:
        state = repository.get(f"/actions/workflows/{workflow}")["state"]
    except GitHubError as error:
        if not error.is_absent:
            raise
        state = "missing"
    remedy = f"copy deploy/runner/reproduce.yml to .github/workflows/{workflow} there, and enable it"
    is_active = state == "active"
    yield Diagnosis(
        "ok" if is_active else "fail", "workflow", f"{workflow} is {state}", "" if is_active else remedy
    )


def _permissions(repository: Repository, needed: Permissions) -> Diagnosis:
    def spelled(permissions: Permissions) -> str:
        return f"{', '.join(f'{name}: {level}' for name, level in permissions.items())} on {repository.name}"

    granted = repository.app_permissions()
    if granted is None:
        return Diagnosis(
            "note", "permissions", "a token's cannot be read", f"make sure that it has {spelled(needed)}"
        )
    if lacking := {
        name: level for name, level in needed.items() if granted.get(name) not in (level, "write")
    }:
        remedy = "grant them in the App's settings, then accept them on the installation"
        return Diagnosis("fail", "permissions", f"lacks {spelled(lacking)}", remedy)
    return Diagnosis("ok", "permissions", spelled(needed))


def _model(settings: Settings) -> Diagnosis:
    name = settings.config.similar.model
    if Embedder(name).is_available():
        return Diagnosis("ok", "model", name)
    remedy = "let this machine reach huggingface.co once, or name a folder as [similar] model"
    return Diagnosis("fail", "model", f"{name} does not load; links rest on words and facts alone", remedy)
