"""The aiohttp application."""

from functools import partial

from aiohttp import web

from bot.settings.server import Settings
from bot.store.base import Engine
from bot.web.dashboard import add_dashboard
from bot.web.health import health
from bot.web.intake import Intake
from bot.web.metrics import Metrics
from bot.web.origins import Origins
from bot.web.webhook import MAX_BODY_BYTES, Webhook


def make_app(settings: Settings, engine: Engine) -> web.Application:
    app = web.Application(client_max_size=MAX_BODY_BYTES)
    metrics = Metrics(engine, settings.config.jobs)
    webhook = Webhook(settings.env, Origins(settings.env, engine), Intake(engine), metrics)
    app.router.add_post("/webhook", webhook.handle)
    app.router.add_get("/healthz", partial(health, engine, settings.config.jobs))
    app.router.add_get("/metrics", metrics.handle)
    add_dashboard(app, settings, engine)
    return app
