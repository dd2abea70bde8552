"""GET /healthz. 503 means that deliveries cannot be stored; with them safe, trouble is "degraded"."""

import asyncio
import logging
from dataclasses import asdict

import sqlalchemy as sa
from aiohttp import web

from bot.clock import now
from bot.config import JobSettings
from bot.store.health import QueueState, queue_state
from bot.store.state import set_value

log = logging.getLogger(__name__)

ANSWER_SECONDS = 5
BEHIND_SECONDS = 900


async def health(engine: sa.Engine, settings: JobSettings, _request: web.Request) -> web.Response:
    try:
        state = await asyncio.wait_for(asyncio.to_thread(_probe, engine, settings), ANSWER_SECONDS)
    except (sa.exc.SQLAlchemyError, TimeoutError) as error:
        log.error("health check failed: %r", error)
        return web.json_response({"status": "down", "problems": ["the database takes no writes"]}, status=503)
    checks = {
        "no worker is running": state.workers == 0,
        "jobs are more than 15 minutes behind": state.oldest_due_seconds > BEHIND_SECONDS,
        "jobs are parked": state.parked > 0,
        "the brake is holding labels": state.held_labels > 0,
    }
    problems = [problem for problem, holds in checks.items() if holds]
    return web.json_response(
        {"status": "degraded" if problems else "ok", "problems": problems, **asdict(state)}
    )


def _probe(engine: sa.Engine, settings: JobSettings) -> QueueState:
    with engine.begin() as connection:
        set_value(connection, "health", now().isoformat())  # a full disk still answers reads
    with engine.connect() as connection:
        return queue_state(connection, settings.worker_timeout_seconds)
