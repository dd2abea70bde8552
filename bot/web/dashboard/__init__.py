"""The dashboard: pages rendered on the server from what is stored."""

from aiohttp import web

from bot.settings.server import Settings
from bot.store.base import Engine
from bot.web.dashboard.activity import activity_page
from bot.web.dashboard.digests import digest_page, weeks_page
from bot.web.dashboard.regressions import regressions_page
from bot.web.dashboard.report import report_page
from bot.web.dashboard.serving import Site


def add_dashboard(app: web.Application, settings: Settings, engine: Engine) -> None:
    site = Site(settings, engine)
    app.on_cleanup.append(site.close)
    app.router.add_get("/", site.page(regressions_page))
    app.router.add_get("/reports/{number}", site.page(report_page))
    app.router.add_get("/activity", site.page(activity_page))
    app.router.add_get("/digests", site.page(weeks_page))
    app.router.add_get("/digests/{week}", site.page(digest_page))
    app.router.add_get("/style.css", site.asset("style.css", "text/css"))
    app.router.add_get("/icon.svg", site.asset("icon.svg", "image/svg+xml"))
