"""The last step of GitHub's manifest flow, which needs no credentials."""

from dataclasses import dataclass
from urllib.parse import quote

import requests

from bot.github.errors import GitHubError
from bot.settings.server import Settings


@dataclass(frozen=True)
class NewApp:
    id: int
    page_url: str
    key: str
    webhook_secret: str


def redeem(settings: Settings, code: str) -> NewApp:
    """A code works once, within an hour."""
    url = f"{settings.env.github_api_url.rstrip('/')}/app-manifests/{quote(code, safe='')}/conversions"
    try:
        answer = requests.post(url, timeout=settings.config.github.timeout_seconds)
    except requests.RequestException as error:
        raise GitHubError(f"no answer from GitHub ({type(error).__name__})") from None
    if answer.status_code != 201:
        raise GitHubError(f"GitHub answered {answer.status_code} for the App's code", answer.status_code)
    app = answer.json()
    return NewApp(app["id"], app["html_url"], app["pem"], app["webhook_secret"])
