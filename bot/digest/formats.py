"""A digest as Markdown, HTML, plain text or JSON."""

from typing import Literal

from bot.digest import outline
from bot.digest.content import Digest
from bot.render.environment import render
from bot.settings.server import Settings

Format = Literal["md", "html", "txt", "json"]


def render_digest(digest: Digest, form: Format, settings: Settings) -> str:
    if form == "json":
        return digest.model_dump_json() + "\n"
    dashboard = settings.config.digest.dashboard_url
    query = f"?topic={digest.topic}" if digest.topic else ""
    return render(
        f"digest/digest.{form}",
        digest=digest,
        outline=outline,
        repository_url=settings.repository_url,
        full_url=dashboard and f"{dashboard.rstrip('/')}/digests/{digest.week}{query}",
    )
