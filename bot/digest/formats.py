"""A digest as Markdown, HTML, plain text or JSON."""

from typing import Literal

from bot.digest import outline
from bot.digest.content import Digest
from bot.digest.links import Addresses
from bot.render.environment import render
from bot.settings.server import Settings

Format = Literal["md", "html", "txt", "json"]


def render_digest(digest: Digest, form: Format, settings: Settings) -> str:
    if form == "json":
        return digest.model_dump_json() + "\n"
    dashboard = settings.config.digest.dashboard_url
    trackers = {
        number: f"{settings.config.github.web_url}/{name}" for number, name in digest.trackers.items()
    }
    addresses = Addresses(
        settings.repository_url, f"{dashboard.rstrip('/')}/" if dashboard else None, trackers=trackers
    )
    return render(
        f"digest/digest.{form}",
        digest=digest,
        outline=outline,
        repository_url=settings.repository_url,
        addresses=addresses,
        full_url=addresses.digest(digest),
    )
