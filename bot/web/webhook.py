"""POST /webhook: verify, store, answer. The work is done later."""

import asyncio
import logging
import time
from typing import Any

from aiohttp import web

from bot.model.errors import InputError
from bot.settings.server import Environment
from bot.web.deliveries import EVENTS, is_signed, job_for, parse_payload
from bot.web.intake import Intake
from bot.web.metrics import Metrics
from bot.web.origins import Origins

log = logging.getLogger(__name__)

# GitHub sends nothing larger.
MAX_BODY_BYTES = 25 * 1024 * 1024
# GitHub gives up after 10 s, and a 503 tells more than a time-out.
STORE_SECONDS = 8


class Webhook:
    def __init__(self, env: Environment, origins: Origins, intake: Intake, metrics: Metrics) -> None:
        self._env = env
        self._origins = origins
        self._intake = intake
        self._metrics = metrics

    async def handle(self, request: web.Request) -> web.Response:
        started = time.perf_counter()
        status, text = await self._answer(request)
        self._metrics.count_delivery(status, time.perf_counter() - started)
        return web.Response(status=status, text=text + "\n")

    async def _answer(self, request: web.Request) -> tuple[int, str]:
        too_large = 413, "the body is larger than 25 MB"
        if (request.content_length or 0) > MAX_BODY_BYTES:
            return too_large
        secret, signature = self._env.webhook_secret, request.headers.get("X-Hub-Signature-256")
        if secret is None:
            return 401, "TRIAGE_WEBHOOK_SECRET is not set, so every delivery is refused"
        try:
            body = await request.read()
        except web.HTTPRequestEntityTooLarge:
            return too_large
        if not signature or not is_signed(body, signature, secret.get_secret_value()):
            return 401, "the signature is missing or wrong"
        event, delivery_id = (request.headers.get(f"X-GitHub-{name}", "") for name in ("Event", "Delivery"))
        try:
            async with asyncio.timeout(STORE_SECONDS):
                return await self._take(event, delivery_id, parse_payload(body))
        except InputError as error:
            return 400, str(error)
        except Exception as error:
            log.error("delivery not stored: %r", error, extra={"job": delivery_id[:100]})
            return 503, "the delivery could not be stored"

    async def _take(self, event: str, delivery_id: str, payload: dict[str, Any]) -> tuple[int, str]:
        origins = self._origins
        is_ours = event in EVENTS and (
            origins.is_as_before(event, payload) or await asyncio.to_thread(origins.is_ours, event, payload)
        )
        job = job_for(event, delivery_id, payload) if is_ours else None
        if job is None:
            return 200, "ignored"
        await self._intake.store(job)
        return 202, "stored"
