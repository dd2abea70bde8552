"""Creates the GitHub App: a local page posts the manifest to GitHub, and receives the redirect."""

import asyncio
import json
import secrets
import sys
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web

from bot.github.errors import GitHubError
from bot.github.manifests import redeem
from bot.model.errors import InputError
from bot.render.environment import render
from bot.settings.server import Settings

KEY_FILE, SETTINGS_FILE = Path("github-app.pem"), Path("github-app.env")


def register(settings: Settings, manifest_file: Path, public_url: str) -> str:
    """Waits until the owner has confirmed the App on GitHub. Saves its secrets, and returns its page."""
    if not public_url.startswith("https://"):
        raise InputError("--url: must be the https:// address at which GitHub reaches the bot")
    if taken := [file for file in (KEY_FILE, SETTINGS_FILE) if file.exists()]:
        raise InputError(f"{taken[0]}: exists already; move it away first")
    try:
        manifest = dict(json.loads(manifest_file.read_bytes()))
    except OSError as error:
        raise InputError(f"{manifest_file}: {error.strerror}") from None
    except (ValueError, TypeError):
        raise InputError(f"{manifest_file}: not a JSON object") from None
    if urlsplit(str(manifest.get("redirect_url"))).hostname != "127.0.0.1":
        raise InputError(f"{manifest_file}: redirect_url must be an address at 127.0.0.1")
    base = public_url.rstrip("/")
    return asyncio.run(
        _serve(settings, manifest | {"url": f"{base}/", "hook_attributes": {"url": f"{base}/webhook"}})
    )


async def _serve(settings: Settings, manifest: dict[str, Any]) -> str:
    back, state = urlsplit(manifest["redirect_url"]), secrets.token_urlsafe()
    # A private App installs only in the organisation that owns it.
    owner = settings.env.repository.partition("/")[0]
    registered: asyncio.Queue[str] = asyncio.Queue()

    async def form(_request: web.Request) -> web.Response:
        page = render(
            "register.html",
            web_url=settings.config.github.web_url,
            owner=owner,
            state=state,
            manifest=json.dumps(manifest),
        )
        return web.Response(text=page, content_type="text/html")

    async def answer(request: web.Request) -> web.Response:
        if request.query.get("state") != state:
            raise web.HTTPForbidden(text="This answer belongs to another attempt.\n")
        try:
            app = await asyncio.to_thread(redeem, settings, request.query.get("code", ""))
        except GitHubError as error:
            raise web.HTTPBadGateway(text=f"{error}. Reload this page to try again.\n") from None
        _save(app)
        registered.put_nowait(app["html_url"])
        raise web.HTTPFound(f"{app['html_url']}/installations/new")

    site = web.Application()
    site.add_routes([web.get(f"/{state}", form), web.get(back.path, answer)])
    runner = web.AppRunner(site, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, back.hostname, back.port).start()
        print(f"Open http://{back.netloc}/{state} in a browser.", file=sys.stderr, flush=True)
        return await registered.get()
    except OSError as error:
        raise InputError(f"redirect_url: cannot listen on {back.netloc}: {error.strerror}") from None
    finally:
        await runner.cleanup()


def _save(app: dict[str, Any]) -> None:
    lines = (
        f"TRIAGE_GITHUB_APP_ID={app['id']}\n"
        f"TRIAGE_GITHUB_APP_KEY={KEY_FILE.resolve()}\n"
        f"TRIAGE_WEBHOOK_SECRET={app['webhook_secret']}\n"
    )
    for file, text in ((KEY_FILE, app["pem"]), (SETTINGS_FILE, lines)):
        file.touch(0o600)
        file.write_text(text)
