"""The dashboard: pages rendered on the server from what is stored."""

import sqlalchemy as sa
from aiohttp import web

from bot.config import Settings
from bot.web.dashboard.access import check_access


def add_dashboard(app: web.Application, settings: Settings, engine: sa.Engine) -> None:
    async def home(request: web.Request) -> web.Response:
        check_access(request, settings.env)
        return web.Response(text="Regressions")

    app.router.add_get("/", home)
