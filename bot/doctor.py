"""Checking an installation, and saying how to mend it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from bot.config import Settings
from bot.github.client import Repository
from bot.github.errors import GitHubError
from bot.github.issues import fetch_label_names
from bot.runner.checks import check_machine
from bot.similar.embedding import embedder_for
from bot.store.health import queue_state
from bot.store.reports import reports

NEEDED_PERMISSIONS = {"issues": "write", "contents": "read", "pull_requests": "read"}
NEEDED_FOR_RUNNERS = {"actions": "write"}


@dataclass(frozen=True)
class Finding:
    # A "note" is something switched off or not set up, which may be intended.
    level: Literal["ok", "note", "fail"]
    subject: str
    detail: str
    remedy: str = ""


def examine(settings: Settings, engine: sa.Engine) -> Iterator[Finding]:
    yield from _settings(settings)
    yield from _database(settings, engine)
    if settings.env.has_credentials:
        yield from _github(settings, engine)
    yield _model(settings)
    # The server itself runs no reproducer, so these matter only for `reproduce` on this machine.
    for name, ok, detail, remedy in check_machine(settings.config.runner):
        yield Finding("ok" if ok else "note", name, detail, "" if ok else remedy)


def _settings(settings: Settings) -> Iterator[Finding]:
    env = settings.env
    yield Finding("ok", "settings", f"{env.config or 'the defaults'}, for {env.repository}")
    if not env.webhook_secret:
        level: Literal["fail", "note"] = "fail" if env.has_credentials else "note"
        yield Finding(
            level, "webhook", "every delivery is refused", "set TRIAGE_WEBHOOK_SECRET to the webhook's secret"
        )
    elif not env.dashboard_password:
        yield Finding("note", "dashboard", "off", "set TRIAGE_DASHBOARD_PASSWORD")
    if not env.has_credentials:
        remedy = "set TRIAGE_GITHUB_APP_ID and TRIAGE_GITHUB_APP_KEY, or TRIAGE_GITHUB_TOKEN"
        yield Finding("note", "credentials", "none, so GitHub is never contacted", remedy)
    if env.dry_run:
        yield Finding("note", "dry run", "nothing is written to GitHub", "unset TRIAGE_DRY_RUN to go live")
    if not env.runner_repository:
        yield Finding("note", "runners", "/reproduce only plans", "set TRIAGE_RUNNER_REPOSITORY")


def _database(settings: Settings, engine: sa.Engine) -> Iterator[Finding]:
    with engine.connect() as connection:
        count = connection.scalar(sa.select(sa.func.count()).select_from(reports))
        parked = queue_state(connection, settings.config.jobs.worker_timeout_seconds).parked
    yield Finding("ok", "database", engine.url.set(query={}).render_as_string())
    if count:
        yield Finding("ok", "history", f"{count:,} reports")
    else:
        yield Finding("note", "history", "empty, so nothing can be linked", "run `llvm-triage sync`")
    if parked:
        yield Finding("note", "jobs", f"{parked} parked", "see `llvm-triage jobs`")


def _github(settings: Settings, engine: sa.Engine) -> Iterator[Finding]:
    env = settings.env
    checks = [(env.repository, _served), (env.runner_repository, _runners)]
    for name, check in checks:
        if name is None:
            continue
        try:
            yield from check(Repository(name, settings, engine), settings)
        except GitHubError as error:
            remedies = {
                None: "check TRIAGE_GITHUB_API_URL and the network",
                401: "check the token, or the App's id and key and this machine's clock",
                404: "check the name, and that the App is installed there or the token reaches it",
            }
            yield Finding(
                "fail", name, str(error), remedies.get(error.status, "check the permissions, or try later")
            )


def _served(repository: Repository, settings: Settings) -> Iterator[Finding]:
    existing = {name.casefold() for name in fetch_label_names(repository)}
    yield Finding("ok", "credentials", f"accepted for {repository.name}")
    yield _permissions(repository, NEEDED_PERMISSIONS)
    wanted = [name for _, name in settings.config.labels.names if name] + list(settings.config.learning.apply)
    if unknown := [name for name in wanted if name.casefold() not in existing]:
        remedy = 'name existing labels under [labels.names], or "" for none; the bot never creates one'
        yield Finding("fail", "labels", f"the repository has no {', '.join(unknown)}", remedy)
    else:
        yield Finding("ok", "labels", ", ".join(wanted))


def _runners(repository: Repository, settings: Settings) -> Iterator[Finding]:
    if not repository.get("")["private"]:
        remedy = "make it private: a pull request could take over its runners"
        yield Finding("fail", "runners", f"{repository.name} is public", remedy)
    yield _permissions(repository, NEEDED_FOR_RUNNERS)
    workflow = settings.config.reproduce.workflow
    try:
        state = repository.get(f"/actions/workflows/{workflow}")["state"]
    except GitHubError as error:
        if not error.is_absent:
            raise
        state = "missing"
    remedy = f"copy deploy/runner/reproduce.yml to .github/workflows/{workflow} there, and enable it"
    is_active = state == "active"
    yield Finding(
        "ok" if is_active else "fail", "workflow", f"{workflow} is {state}", "" if is_active else remedy
    )


def _permissions(repository: Repository, needed: dict[str, str]) -> Finding:
    def spelled(permissions: dict[str, str]) -> str:
        return f"{', '.join(f'{name}: {level}' for name, level in permissions.items())} on {repository.name}"

    granted = repository.app_permissions()
    if granted is None:
        return Finding(
            "note", "permissions", "a token's cannot be read", f"make sure that it has {spelled(needed)}"
        )
    if lacking := {
        name: level for name, level in needed.items() if granted.get(name) not in (level, "write")
    }:
        remedy = "grant them in the App's settings, then accept them on the installation"
        return Finding("fail", "permissions", f"lacks {spelled(lacking)}", remedy)
    return Finding("ok", "permissions", spelled(needed))


def _model(settings: Settings) -> Finding:
    name = settings.config.similar.model
    if embedder_for(name).is_available():
        return Finding("ok", "model", name)
    remedy = "let this machine reach huggingface.co once, or name a folder as [similar] model"
    return Finding("fail", "model", f"{name} does not load; links rest on words and facts alone", remedy)
