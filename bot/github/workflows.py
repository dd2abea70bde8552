"""Starting the rerun workflow, and reading what became of it."""

import io
import json
import zipfile
import zlib
from datetime import datetime, timedelta

from bot.github.client import Json, Repository
from bot.github.commits import timestamp
from bot.github.errors import GitHubError
from bot.model.errors import InputError
from bot.model.formats import MAX_RESULT_BYTES, decode_result
from bot.model.result import Result
from bot.settings.config import ReproduceSettings

ARTIFACT = "result"
RESULT_FILE = "result.json"
_CLOCK_SKEW = timedelta(minutes=5)


class NoResultError(Exception):
    """The run left nothing that can be read as a result."""


def dispatch(
    repository: Repository, settings: ReproduceSettings, request_id: str, plan: str, labels: tuple[str, ...]
) -> int | None:
    """The run's id, if GitHub tells it."""
    inputs = {"request_id": request_id, "plan": plan, "runner_labels": json.dumps(labels)}
    body = {"ref": settings.ref, "inputs": inputs, "return_run_details": True}
    answer = repository.write("POST", f"/actions/workflows/{settings.workflow}/dispatches", body)
    return int(answer["workflow_run_id"]) if answer else None


def find_run(
    repository: Repository, settings: ReproduceSettings, request_id: str, sent_at: datetime
) -> int | None:
    """The run of a dispatch whose answer was lost, by the name that the workflow gives it."""
    path, created = f"/actions/workflows/{settings.workflow}/runs", f">={timestamp(sent_at - _CLOCK_SKEW)}"
    runs = repository.get(path, event="workflow_dispatch", created=created, per_page=100)["workflow_runs"]
    return min((run["id"] for run in runs if run["display_title"] == f"reproduce {request_id}"), default=None)


def fetch_run(repository: Repository, run_id: int) -> Json:
    return dict(repository.get(f"/actions/runs/{run_id}"))


def cancel_run(repository: Repository, run_id: int) -> bool:
    """False when it has ended already."""
    try:
        repository.write("POST", f"/actions/runs/{run_id}/cancel")
    except GitHubError as error:
        if error.status != 409 and not error.is_absent:
            raise
        return False
    return True


def fetch_result(repository: Repository, run_id: int) -> Result:
    """The machine that made the artifact ran a stranger's code, so nothing in it is trusted."""
    artifacts = repository.get(f"/actions/runs/{run_id}/artifacts", name=ARTIFACT)["artifacts"]
    artifact = next((found for found in artifacts if found["name"] == ARTIFACT), None)
    if artifact is None:
        raise NoResultError("the run left no result")
    try:
        archive = repository.download(f"/actions/artifacts/{artifact['id']}/zip", MAX_RESULT_BYTES)
    except GitHubError as error:
        if error.status in (404, 410, 413):
            raise NoResultError("the run's result has expired or is too large") from None
        raise
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened, opened.open(RESULT_FILE) as file:
            data = file.read(MAX_RESULT_BYTES + 1)
        if len(data) > MAX_RESULT_BYTES:
            raise NoResultError("the run's result is too large")
        return decode_result(data)
    except InputError as error:
        raise NoResultError(f"the run's result {error}") from None
    except (zipfile.BadZipFile, KeyError, OSError, EOFError, RuntimeError, ValueError, zlib.error):
        raise NoResultError(f"the run's result is corrupt (no readable {RESULT_FILE} in it)") from None
