"""Downloads from allowed origins only, at every redirect, and within a size and a time."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from urllib.parse import urljoin, urlsplit

import requests
import urllib3

from bot.runner.obstacle import CannotRunError
from bot.settings.runner import MEGABYTE, RunnerSettings

_MAX_REDIRECTS = 5
_SILENCE_SECONDS = 30


def require_allowed(url: str, settings: RunnerSettings) -> None:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise CannotRunError("not_an_address", url=url) from None
    origin = f"{parts.scheme}://{parts.netloc}".lower()
    # Parsers disagree about where the host ends when anything unusual is in it.
    plain = all(char.isascii() and (char.isalnum() or char in ".-:") for char in parts.netloc)
    if not plain or not any(fnmatchcase(origin, allowed.lower()) for allowed in settings.allowed_origins):
        raise CannotRunError("origin_not_allowed", origin=origin)


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow a redirect, requests would read its whole body to prepare one."""


@contextmanager
def _get(url: str, settings: RunnerSettings) -> Iterator[requests.Response]:
    with _Session() as session:
        session.trust_env = False  # or it would send the owner's ~/.netrc
        session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                require_allowed(url, settings)
                proxies = requests.utils.get_environ_proxies(url)
                with session.get(
                    url, stream=True, allow_redirects=False, timeout=_SILENCE_SECONDS, proxies=proxies
                ) as response:
                    if response.is_redirect:
                        url = urljoin(url, response.headers["location"])
                        continue
                    if response.status_code != requests.codes.ok:
                        raise CannotRunError("download_refused", url=_shown(url), status=response.status_code)
                    yield response
                    return
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise CannotRunError("download_failed", url=_shown(url), error=type(error).__name__) from None
    raise CannotRunError("too_many_redirects", url=_shown(url))


def _shown(url: str) -> str:
    """The address without its query, which may hold a signature."""
    return url.partition("?")[0]


def download(url: str, settings: RunnerSettings) -> bytes:
    limits = settings.limits
    deadline = time.monotonic() + limits.fetch_seconds
    data = bytearray()
    with _get(url, settings) as response:
        while chunk := response.raw.read1(65536, decode_content=True):
            data += chunk
            if len(data) > limits.download_megabytes * MEGABYTE:
                raise CannotRunError("download_too_large", url=url, megabytes=limits.download_megabytes)
            if time.monotonic() > deadline:
                raise CannotRunError("download_too_slow", url=url, seconds=limits.fetch_seconds)
    return bytes(data)


def final_address(url: str, settings: RunnerSettings) -> str:
    with _get(url, settings) as response:
        return response.url
