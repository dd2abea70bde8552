"""GET /healthz. 503 means that deliveries cannot be stored; with them safe, trouble is "degraded"."""

import asyncio
import logging
from dataclasses import asdict

from aiohttp import web

from bot.settings.config import JobSettings
from bot.store.base import DatabaseError, Engine
from bot.store.health import QueueState, queue_state, takes_writes

log = logging.getLogger(__name__)

ANSWER_SECONDS = 5
BEHIND_SECONDS = 900


async def health(engine: Engine, settings: JobSettings, _request: web.Request) -> web.Response:
    try:
        state = await asyncio.wait_for(asyncio.to_thread(_probe, engine, settings), ANSWER_SECONDS)
    except (DatabaseError, TimeoutError):
        state = None
    if state is None:
        log.error("health check failed: the database takes no writes")
        return web.json_response({"status": "down", "problems": ["the database takes no writes"]}, status=503)
    checks = {
        "no worker is running": state.workers == 0,
        "jobs are more than 15 minutes behind": state.oldest_due_seconds > BEHIND_SECONDS,
        "jobs are stuck": state.stuck > 0,
        "jobs are parked": state.parked > 0,
        "the brake is holding labels": state.held_labels > 0,
    }
    problems = [problem for problem, holds in checks.items() if holds]
    return web.json_response(
        {"status": "degraded" if problems else "ok", "problems": problems, **asdict(state)}
    )


def _probe(engine: Engine, settings: JobSettings) -> QueueState | None:
    if not takes_writes(engine):
        return None
    with engine.connect() as connection:
        return queue_state(connection, settings.worker_timeout_seconds)
