"""One repository's REST API, through PyGithub, as plain JSON.

PyGithub's objects are left aside because reading one of their attributes can send a request.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jwt
import requests
from github import Auth, Github, GithubException, GithubIntegration
from github.Requester import Requester

from bot.github.errors import GitHubError, RateLimitError
from bot.github.limits import RateLimits, wait_asked
from bot.model.errors import InputError
from bot.settings.server import Environment, Settings
from bot.store.base import Engine

API_VERSION = "2022-11-28"
PAGE_SIZE = 100

Json = dict[str, Any]


class Repository:
    """Paths are relative to /repos/OWNER/NAME. Safe to share between threads; nothing is ever retried."""

    def __init__(self, name: str, settings: Settings, engine: Engine) -> None:
        self.name = name
        self.timeout_seconds = settings.config.github.timeout_seconds
        self.limits = RateLimits(engine, settings.config.github)
        self._auth = _credentials(settings.env)
        self._options: Json = {
            "base_url": settings.env.github_api_url.rstrip("/"),
            "timeout": self.timeout_seconds,
            "api_version": API_VERSION,
            "user_agent": "llvm-triage-bot",
            "seconds_between_requests": 0,
            "seconds_between_writes": settings.config.github.seconds_between_writes,
            # PyGithub's default repeats a POST, which doubles comments and dispatches.
            "retry": None,
        }
        self._requester: Requester | None = None
        # PyGithub is not thread-safe, and GitHub wants requests one at a time anyway.
        self._lock = threading.Lock()

    def get(self, path: str, /, **parameters: object) -> Any:
        return self._request("GET", self._url(path), parameters)[1]

    def pages(self, path: str, /, **parameters: object) -> Iterator[list[Json]]:
        """Follows Link headers, because page numbers fail past 10,000 items."""
        headers, page = self._request("GET", self._url(path), {"per_page": PAGE_SIZE, **parameters})
        yield page
        while following := _next_link(headers):
            headers, page = self._request("GET", following)
            yield page

    def each(self, path: str, /, **parameters: object) -> Iterator[Json]:
        for page in self.pages(path, **parameters):
            yield from page

    def write(self, verb: str, path: str, body: Json | None = None) -> Any:
        return self._request(verb, self._url(path), body=body)[1]

    def download(self, path: str, most_bytes: int) -> bytes:
        """Follows GitHub's redirect to its file host, which is not given our token."""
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

    def app_permissions(self) -> Mapping[str, str] | None:
        """What the App may do here; None with a token."""
        if not isinstance(self._auth, Auth.AppAuth):
            return None
        with self._talking():
            return dict(self._installation(self._auth)["permissions"])

    def _url(self, path: str) -> str:
        return f"/repos/{self.name}{path}"

    def _request(
        self, verb: str, url: str, parameters: Json | None = None, body: Json | None = None
    ) -> tuple[Json, Any]:
        with self._talking() as requester:
            headers, data = requester.requestJsonAndCheck(verb, url, parameters, input=body)
        self.limits.note_quota(headers)
        return headers, data

    @contextmanager
    def _talking(self) -> Iterator[Requester]:
        with self._lock:
            self.limits.check(writing=False)
            try:
                self._requester = self._requester or self._connect()
                yield self._requester
            except GithubException as error:
                raise self._failure(error) from None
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

    def _connect(self) -> Requester:
        auth = self._auth
        if isinstance(auth, Auth.AppAuth):
            installation = self._installation(auth)
            auth = auth.get_installation_auth(installation["id"], installation["permissions"])
        return Github(auth=auth, **self._options).requester

    def _installation(self, auth: Auth.AppAuth) -> Json:
        requester = GithubIntegration(auth=auth, **self._options).requester
        return dict(requester.requestJsonAndCheck("GET", self._url("/installation"))[1])


def _credentials(env: Environment) -> Auth.Auth:
    if env.github_app_id and env.github_app_key:
        key = env.github_app_key.get_secret_value()
        try:
            pem = key.replace("\\n", "\n") if "-----BEGIN" in key else Path(key).expanduser().read_text()
            auth = Auth.AppAuth(env.github_app_id, sign_func=_signer(pem))
            auth.create_jwt()
        except (OSError, ValueError, AttributeError, TypeError, jwt.PyJWTError):
            raise InputError(
                "TRIAGE_GITHUB_APP_KEY: neither a private key in PEM form nor the path of one"
            ) from None
        return auth
    if env.github_token:
        return Auth.Token(env.github_token.get_secret_value().strip())
    raise InputError(
        "no credentials: set TRIAGE_GITHUB_TOKEN, or TRIAGE_GITHUB_APP_ID and TRIAGE_GITHUB_APP_KEY"
    )


@cache
def _signer(pem: str) -> Callable[[Json], str]:
    """Given the text, PyGithub would parse and check the key for each signature, which takes 50 ms."""
    key = jwt.get_algorithm_by_name("RS256").prepare_key(pem)
    return partial(jwt.encode, key=key, algorithm="RS256")


def _next_link(headers: Mapping[str, str]) -> str | None:
    links = requests.utils.parse_header_links(headers.get("link", ""))
    return next((link["url"] for link in links if link.get("rel") == "next"), None)
