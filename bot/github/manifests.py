"""The last step of GitHub's manifest flow, which needs no credentials."""

from typing import Any
from urllib.parse import quote

import requests

from bot.github.errors import GitHubError
from bot.settings.server import Settings


def redeem(settings: Settings, code: str) -> dict[str, Any]:
    """The new App, with its key and secret. A code works once, within an hour."""
    url = f"{settings.env.github_api_url.rstrip('/')}/app-manifests/{quote(code, safe='')}/conversions"
    try:
        answer = requests.post(url, timeout=settings.config.github.timeout_seconds)
    except requests.RequestException as error:
        raise GitHubError(f"no answer from GitHub ({type(error).__name__})") from None
    if answer.status_code != 201:
        raise GitHubError(f"GitHub answered {answer.status_code} for the App's code", answer.status_code)
    return dict(answer.json())
