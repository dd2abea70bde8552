"""The dashboard: pages rendered on the server from what is stored."""

from aiohttp import web

from bot.settings.server import Settings
from bot.store.base import Engine
from bot.web.dashboard.activity import activity_page
from bot.web.dashboard.comparisons import comparisons_page
from bot.web.dashboard.digests import counted_page, digest_page, weeks_page
from bot.web.dashboard.mentions import index_page, subject_page
from bot.web.dashboard.regressions import regressions_page
from bot.web.dashboard.report import report_page, run_file
from bot.web.dashboard.site import Site, no_such_page, without_last_slash


def add_dashboard(app: web.Application, settings: Settings, engine: Engine) -> None:
    site = Site(settings, engine)
    app.on_cleanup.append(site.close)
    app.router.add_get("/", site.page(regressions_page))
    app.router.add_get("/reports/{number}", site.page(report_page))
    app.router.add_get("/reports/{number}/runs/{run}/{name}", site.page(run_file))
    app.router.add_get("/{kind:culprit|kernel|application}s", site.page(index_page))
    app.router.add_get("/{kind:culprit|kernel|application}s/{name:[^/]+}", site.page(subject_page))
    app.router.add_get("/comparisons", site.page(comparisons_page))
    app.router.add_get("/activity", site.page(activity_page))
    app.router.add_get("/digests", site.page(weeks_page))
    app.router.add_get("/digests/{week}", site.page(digest_page))
    app.router.add_get("/digests/{week}/{list}", site.page(counted_page))
    for asset in ("/style.css", "/copy.js", "/icon.svg"):
        app.router.add_get(asset, site.asset)
    app.router.add_get(
        "/{path:(?:reports|culprits|kernels|applications|comparisons|activity|digests)(?:/.+)?}/",
        without_last_slash,
    )
    app.router.add_get("/{path:(?!webhook$).+}", site.page(no_such_page))
