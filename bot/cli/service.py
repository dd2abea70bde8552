"""Running the web server, the worker or both, until a signal says to stop."""

import asyncio
import logging
import os
import signal
import threading
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from aiohttp import web

from bot.cli.logs import start_logging
from bot.cli.tracker import claim_database
from bot.model.errors import InputError
from bot.settings.server import Settings, load_settings
from bot.store.base import Engine
from bot.store.database import open_database

if TYPE_CHECKING:
    from bot.jobs.worker import Worker

log = logging.getLogger(__name__)

WEB_FINISH_SECONDS = 4
# Whatever hangs, the process is gone before a supervisor's SIGKILL.
EXIT_SECONDS = 22


def run(*, with_web: bool, with_worker: bool) -> None:
    """Never returns."""
    settings = load_settings()
    start_logging(settings.env)
    log.info(settings.env.mode, extra={"dry_run": settings.env.dry_run})
    engine = open_database(settings.env.database_url)
    claim_database(settings, engine)
    asyncio.run(_serve(settings, engine, with_web, with_worker))


async def _serve(settings: Settings, engine: Engine, with_web: bool, with_worker: bool) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, _stop, stopping)
    async with AsyncExitStack() as running:
        # DBOS refuses blocking calls on an event loop's thread.
        worker = await asyncio.to_thread(_make_worker, settings, engine) if with_worker else None
        if with_web:  # deliveries are stored while the worker loads its model
            await _start_web(settings, engine, running)
        if worker:
            has_started = await asyncio.to_thread(worker.start, stopping.is_set)
            if has_started:
                running.push_async_callback(asyncio.to_thread, worker.stop)
        await stopping.wait()
    log.info("stopped")
    # Python would wait for the threads of unfinished jobs, which other workers may have taken over by then.
    os._exit(0)


def _stop(stopping: asyncio.Event) -> None:
    log.info("stopping")
    threading.Timer(EXIT_SECONDS, os._exit, [0]).start()
    stopping.set()


def _make_worker(settings: Settings, engine: Engine) -> "Worker":
    from bot.jobs.services import Services
    from bot.jobs.worker import Worker
    from bot.store.schema import migrate_queue

    migrate_queue(engine)
    return Worker(Services.of(settings, engine))


async def _start_web(settings: Settings, engine: Engine, running: AsyncExitStack) -> None:
    from bot.web.app import make_app

    env = settings.env
    app = await asyncio.to_thread(make_app, settings, engine)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=WEB_FINISH_SECONDS)
    await runner.setup()
    running.push_async_callback(runner.cleanup)
    try:
        await web.TCPSite(runner, env.host, env.port).start()
    except OSError as error:
        raise InputError(f"HOST, PORT: cannot listen on {env.host}:{env.port}: {error.strerror}") from None
    host = f"[{env.host}]" if ":" in env.host else env.host
    log.info("listening on http://%s:%d/", host, runner.addresses[0][1])
