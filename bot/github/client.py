"""One repository's REST API, through PyGithub, as plain JSON.

PyGithub's objects are left aside because reading one of their attributes can send a request.
"""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests
from github import Auth, Github, GithubException, GithubIntegration
from github.Requester import Requester
from urllib3 import Retry

from bot.github.credentials import TO_IDENTIFY, TO_READ, Permissions, credentials, within
from bot.github.errors import REDIRECTED, GitHubError, RateLimitError, ReplacedError, UnreachableError
from bot.github.limits import RateLimits, wait_asked
from bot.model.clock import now
from bot.settings.server import Settings
from bot.store.base import Engine
from bot.store.state import Identity, identity_of

log = logging.getLogger(__name__)

API_VERSION = "2022-11-28"
PAGE_SIZE = 100

Json = dict[str, Any]
Answer = TypeVar("Answer")

# An installation's token lasts an hour.
_RECONNECT_AFTER = timedelta(minutes=50)
# Left to itself, PyGithub repeats a failed POST, follows a write's 301 to wherever the issue has gone, and
# takes a 307 for success. With this it repeats nothing, and a redirected write raises RetryError.
_STRICT_WRITES = Retry(
    total=0,
    read=False,
    allowed_methods=("POST", "PATCH", "PUT", "DELETE"),
    status_forcelist=(301, 302, 303, 307, 308),
    respect_retry_after_header=False,
)


class Repository:
    """Paths are relative to /repos/OWNER/NAME, under today's name. Safe to share between threads."""

    def __init__(self, name: str, settings: Settings, engine: Engine, needs: Permissions = TO_READ) -> None:
        self.name = self._configured_name = name
        self.timeout_seconds = settings.config.github.timeout_seconds
        self.limits = RateLimits(engine, settings.config.github)
        self._engine = engine
        self._needs = needs
        self._auth = credentials(settings.env)
        self._options: Json = {
            "base_url": settings.env.github_api_url.rstrip("/"),
            "timeout": self.timeout_seconds,
            "api_version": API_VERSION,
            "user_agent": "llvm-triage-bot",
            "seconds_between_requests": 0,
            "seconds_between_writes": settings.config.github.seconds_between_writes,
            "retry": _STRICT_WRITES,
        }
        self._requester: Requester | None = None
        self._connected_at = now()
        self._identity: Identity | None = None
        # PyGithub is not thread-safe, and GitHub wants requests one at a time anyway.
        self._lock = threading.Lock()

    def get(self, path: str, /, **parameters: object) -> Any:
        return self._request("GET", path, parameters)[1]

    def page(self, path: str, /, **parameters: object) -> tuple[list[Json], str | None]:
        """One page, and the address of the next, which serves as a `path` with no parameters."""
        asked = {"per_page": PAGE_SIZE, **parameters} if path.startswith("/") else None
        headers, items = self._request("GET", path, asked)
        return items, _next_link(headers)

    def pages(self, path: str, /, **parameters: object) -> Iterator[list[Json]]:
        """Follows Link headers, because page numbers fail past 10,000 items."""
        following: str | None = path
        while following:
            items, following = self.page(following, **parameters)
            yield items

    def each(self, path: str, /, **parameters: object) -> Iterator[Json]:
        for page in self.pages(path, **parameters):
            yield from page

    def write(self, verb: str, path: str, body: Json | None = None) -> Any:
        return self._request(verb, path, body=body)[1]

    def query(self, graphql: str, **variables: object) -> Any:
        """For what REST does not tell. The query is also given `$owner` and `$name`."""
        with self._talking() as requester:
            owner, _, name = self.name.partition("/")
            return requester.graphql_query(graphql, {"owner": owner, "name": name, **variables})[1]["data"]

    def download(self, path: str, most_bytes: int) -> bytes:
        """Follows GitHub's redirect to its file host, which is not given our token."""
        return self._double_checked(partial(self._download, path, most_bytes))

    def describe(self) -> Json:
        """The repository as it is now. `name` follows it, if it was renamed."""
        with self._talking() as requester:
            if described := self._identify(requester):
                return described
        raise UnreachableError(self.name)

    def app_permissions(self) -> Permissions | None:
        """What the App may do here; None with a token."""
        if not isinstance(self._auth, Auth.AppAuth):
            return None
        with self._talking():
            return dict(self._installation(self._as_app(self._auth))["permissions"])

    def _url(self, path: str) -> str:
        return path if "://" in path else f"/repos/{self.name}{path}"

    def _request(
        self, verb: str, path: str, parameters: Json | None = None, body: Json | None = None
    ) -> tuple[Json, Any]:
        return self._double_checked(partial(self._send, verb, path, parameters, body))

    def _double_checked(self, request: Callable[[], Answer]) -> Answer:
        """A request that was turned away with 404 or a redirect did nothing, so it is safe to ask again."""
        try:
            return request()
        except GitHubError as error:
            if error.status not in (404, REDIRECTED):
                raise
        self.describe()
        return request()

    def _download(self, path: str, most_bytes: int) -> bytes:
        with self._talking() as requester:
            status, headers, _ = requester.requestJson("GET", self._url(path))
            if status != 302:
                raise GithubException(status, {"message": "no download"}, headers)
            content = b""
            with requests.get(headers["location"], stream=True, timeout=self.timeout_seconds) as response:
                response.raise_for_status()
                for chunk in response.iter_content(1 << 16):
                    content += chunk
                    if len(content) > most_bytes:
                        raise GithubException(413, {"message": f"larger than {most_bytes:,} bytes"})
            return content

    def _send(self, verb: str, path: str, parameters: Json | None, body: Json | None) -> tuple[Json, Any]:
        with self._talking() as requester:
            headers, data = requester.requestJsonAndCheck(verb, self._url(path), parameters, input=body)
        self.limits.note_quota(headers)
        return headers, data

    @contextmanager
    def _talking(self) -> Iterator[Requester]:
        with self._lock:
            self.limits.check(writing=False)
            try:
                yield self._connected()
            except GithubException as error:
                raise self._failure(error) from None
            except requests.exceptions.RetryError:
                raise GitHubError(f"GitHub redirected a write to {self.name}", REDIRECTED) from None
            except requests.RequestException as error:
                # The exception's own text holds the address, which for a download is signed.
                host = urlsplit(str(error.request.url if error.request else "")).netloc
                raise GitHubError(f"no answer from {host or 'GitHub'} ({type(error).__name__})") from None

    def _failure(self, error: GithubException) -> GitHubError:
        headers = {name.lower(): value for name, value in (error.headers or {}).items()}
        message = str(error.data.get("message", "") if isinstance(error.data, dict) else "")[:200]
        if (seconds := wait_asked(error.status, headers, message)) is not None:
            self.limits.pause(seconds)
            return RateLimitError(seconds)
        if error.status == 401:
            self._requester = None  # the App may have been installed anew
        if error.status == 403 and (needed := headers.get("x-accepted-github-permissions")):
            message += f" (needs {needed})"
        return GitHubError(f"GitHub answered {error.status} for {self.name}: {message}", error.status)

    def _connected(self) -> Requester:
        with self._engine.connect() as connection:
            stored = identity_of(self._configured_name).get(connection)
        if stored and stored != self._identity:  # a webhook or another worker has seen a new name
            self._identity, self.name, self._requester = stored, stored.name, None
        if self._requester is None or now() > self._connected_at + _RECONNECT_AFTER:
            self._requester, self._connected_at = self._connect(), now()
        return self._requester

    def _connect(self) -> Requester:
        if not isinstance(self._auth, Auth.AppAuth):
            requester = Github(auth=self._auth, **self._options).requester
            self._identify(requester)
            return requester
        app = self._as_app(self._auth)
        installation = self._installation(app)

        def with_token(needs: Permissions, **scope: object) -> Requester:
            asked = {"permissions": within(installation["permissions"], needs), **scope}
            url = f"/app/installations/{installation['id']}/access_tokens"
            token = app.requestJsonAndCheck("POST", url, input=asked)[1]["token"]
            return Github(auth=Auth.Token(token), **self._options).requester

        self._identify(with_token(TO_IDENTIFY))
        return with_token(self._needs, **{"repository_ids": [self._identity.id]} if self._identity else {})

    def _as_app(self, auth: Auth.AppAuth) -> Requester:
        options: Json = {**self._options, "seconds_between_writes": 0}  # a token is no content
        return GithubIntegration(auth=auth, **options).requester

    def _installation(self, app: Requester) -> Json:
        if installation := _found(app, self._url("/installation")):
            return installation
        # A stranger may have taken the old name. A private App has only one installation.
        if self._identity and self._identity.confirmed:
            installations = app.requestJsonAndCheck("GET", "/app/installations")[1]
            if len(installations) == 1:
                return dict(installations[0])
        raise UnreachableError(self.name)

    def _identify(self, requester: Requester) -> Json | None:
        """By name; or by id, when the name no longer leads to the repository that we know."""
        found, known = _found(requester, self._url("")), self._identity
        if known and known.id != (found or {}).get("id"):
            ours = _found(requester, f"/repositories/{known.id}")
            if found and known.confirmed and not ours:
                raise ReplacedError(self.name)
            found = ours or found
        if found and "id" in found:
            identity = Identity(id=found["id"], name=found["full_name"], confirmed=True)
            if identity != known:
                with self._engine.begin() as connection:
                    identity_of(self._configured_name).set(connection, identity)
            if identity.name.casefold() != self.name.casefold():
                log.warning("%s is now called %s", self.name, identity.name)
            self._identity, self.name = identity, identity.name
        return found


def _found(requester: Requester, url: str) -> Json | None:
    try:
        return dict(requester.requestJsonAndCheck("GET", url)[1])
    except GithubException as error:
        if error.status != 404:
            raise
        return None


def _next_link(headers: Mapping[str, str]) -> str | None:
    links = requests.utils.parse_header_links(headers.get("link", ""))
    return next((link["url"] for link in links if link.get("rel") == "next"), None)
