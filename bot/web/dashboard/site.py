"""Serves each page: checks the password, renders in a thread, and adds the security headers."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from bot.digest import outline
from bot.digest.links import Addresses
from bot.model.culprit_history import backport_command
from bot.model.notes import TEMPLATES
from bot.render.environment import render
from bot.settings.server import Settings
from bot.store.base import OUTAGE_ERRORS, Engine
from bot.store.examples import EXAMPLE_AUTHOR
from bot.store.state import HOLDS_EXAMPLES
from bot.web.dashboard.access import Gate
from bot.web.dashboard.comments import comment_html
from bot.web.dashboard.pages import Download, Page, PageError, PageRequest, View

log = logging.getLogger(__name__)

# The pages have no inline script or style.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}
# Few, so that searches cannot use up the webhook's threads and database connections.
_PAGES_AT_ONCE = 2


class Site:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings = settings
        self._engine = engine
        self._gate = Gate(settings.env)
        self._threads = ThreadPoolExecutor(_PAGES_AT_ONCE, "dashboard")

    async def close(self, _app: web.Application) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def page(self, page: Page) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            await self._gate.admit(request)
            loop = asyncio.get_running_loop()
            return self._gate.remember(await loop.run_in_executor(self._threads, self._answer, page, request))

        return handle

    async def asset(self, request: web.Request) -> web.FileResponse:
        await self._gate.admit(request)
        return web.FileResponse(TEMPLATES / "dashboard" / request.url.name, headers=HEADERS)

    def _answer(self, page: Page, request: web.Request) -> web.Response:
        status, holds_examples = HTTPStatus.OK, False
        try:
            with self._engine.connect() as connection:
                holds_examples = bool(HOLDS_EXAMPLES.get(connection))
                view = page(PageRequest(connection, self._settings, request.match_info, request.query))
        except PageError as error:
            status, view = error.status, _problem(error.status, str(error), error.search)
        except OUTAGE_ERRORS as error:
            log.warning("the dashboard cannot read the database: %s", error)
            status = HTTPStatus.SERVICE_UNAVAILABLE
            view = _problem(status, "The database does not answer. Try again in a moment.")
        if isinstance(view, Download):
            saved = HEADERS | {hdrs.CONTENT_DISPOSITION: f'attachment; filename="{view.name}"'}
            return web.Response(text=view.text, content_type="text/plain", headers=saved)
        # Every link is relative, so that a proxy may serve the dashboard below a path of its own.
        root = "../" * (request.rel_url.raw_path.count("/") - 1) or "./"
        real = [report for report in view.about if not (holds_examples and report.author == EXAMPLE_AUTHOR)]
        is_ours = any(not report.tracker for report in real) if view.about else not holds_examples
        html = render(
            f"dashboard/{view.template}",
            root=root,
            addresses=Addresses(self._settings.repository_url if is_ours else None, root, is_dashboard=True),
            comment_html=partial(comment_html, with_links=is_ours),
            env=self._settings.env,
            zone=self._settings.config.digest.zone,
            is_example=holds_examples and len(real) < max(1, len(view.about)),
            outline=outline,
            backport_command=backport_command,
            **view.values,
        )
        body = html.encode(errors="replace")
        return web.Response(
            body=body, status=status, content_type="text/html", charset="utf-8", headers=HEADERS
        )


def no_such_page(_request: PageRequest) -> View:
    raise PageError(HTTPStatus.NOT_FOUND, "The dashboard has no page at this address.")


async def without_last_slash(request: web.Request) -> web.Response:
    query = request.rel_url.raw_query_string
    raise web.HTTPFound(f"../{request.rel_url.raw_parts[-2]}{'?' * bool(query)}{query}")


def _problem(status: HTTPStatus, message: str, search: str = "") -> View:
    return View("problem.html", {"heading": status.phrase, "message": message, "search": search})
