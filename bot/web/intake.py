"""Storing deliveries. Those that arrive during one commit share the next, and its wait for the disk."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from bot.store.base import Engine
from bot.store.inbox import Job, add_job


class Intake:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._waiting: list[tuple[Job, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None
        # A thread of its own, so that slow dashboard pages cannot hold it up.
        self._thread = ThreadPoolExecutor(1, "intake")

    async def store(self, job: Job) -> None:
        """Returns once the job is committed, and raises if it is not."""
        stored: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, stored))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_waiting())
        await stored

    async def _write_waiting(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting, []
            commit = loop.run_in_executor(self._thread, self._commit, [job for job, _ in batch])
            await asyncio.wait([commit])
            error = commit.exception()
            for _, stored in batch:
                if stored.cancelled():
                    continue
                if error:
                    stored.set_exception(error)
                else:
                    stored.set_result(None)

    def _commit(self, jobs: list[Job]) -> None:
        with self._engine.begin() as connection:
            for job in jobs:
                add_job(connection, job)
