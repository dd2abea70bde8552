"""Finding runs of the rerun workflow, and reading their results."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import cast

from bot.github.client import Json, Repository
from bot.github.commits import timestamp
from bot.github.errors import GitHubError
from bot.model.errors import InputError
from bot.model.formats import MAX_RESULT_BYTES, decode_result
from bot.model.result import Result
from bot.model.suite import SuiteResult
from bot.settings.config import ReproduceSettings

ARTIFACT = "result"
RESULT_FILE = "result.json"
AGAIN = "-any"  # ends the name of a run that was sent again, to any runner
_CLOCK_SKEW = timedelta(minutes=5)


class NoResultError(Exception):
    """The run left nothing that can be read as a result."""


def list_runs(
    repository: Repository, settings: ReproduceSettings, request_id: str, since: datetime
) -> list[Json]:
    """The runs of a request and of its second dispatch, by the names that the workflow gives them."""
    path, created = f"/actions/workflows/{settings.workflow}/runs", f">={timestamp(since - _CLOCK_SKEW)}"
    pages = cast(Iterator[Json], repository.pages(path, event="workflow_dispatch", created=created))
    names = (f"reproduce {request_id}", f"reproduce {request_id}{AGAIN}")
    return [run for page in pages for run in page["workflow_runs"] if run["display_title"] in names]


def fetch_run(repository: Repository, run_id: int) -> Json:
    return dict(repository.get(f"/actions/runs/{run_id}"))


def fetch_result(repository: Repository, run_id: int) -> Result | SuiteResult:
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
