"""Telling which workers are dead, so that their jobs can go to the living."""

import os
import socket
from datetime import timedelta
from pathlib import Path

import psutil

from bot.model.clock import now
from bot.store.base import Connection
from bot.store.workers import heartbeats


def machine_name() -> str:
    """The same for two processes only if each can see the other's process id."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return socket.gethostname()


def dead_workers(connection: Connection, own_id: str, timeout_seconds: float) -> list[str]:
    """Those silent for too long; and, at once, those of this machine whose process is gone."""
    silent_since, machine = now() - timedelta(seconds=timeout_seconds), machine_name()
    return [
        worker.id
        for worker in heartbeats(connection)
        if worker.id != own_id
        if worker.seen_at < silent_since or (worker.machine == machine and not _is_running(worker.pid))
    ]


def _is_running(pid: int) -> bool:
    try:
        return pid != os.getpid() and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
