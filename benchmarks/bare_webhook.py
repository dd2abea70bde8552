"""The yardstick of benchmarks.webhook: check the signature, commit one row as durably as the bot, answer."""

import hashlib
import hmac
import os
import socket
import sqlite3
import sys

from aiohttp import web


def main(path: str) -> None:
    secret = os.environ["TRIAGE_WEBHOOK_SECRET"].encode()
    database = sqlite3.connect(path)
    database.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
        "CREATE TABLE deliveries (id TEXT PRIMARY KEY, body BLOB)"
    )

    async def handle(request: web.Request) -> web.Response:
        body = await request.read()
        expected = "sha256=" + hmac.new(secret, body, hashlib.sha256).hexdigest()
        if not hmac.compare_digest(expected, request.headers["X-Hub-Signature-256"]):
            return web.Response(status=401)
        with database:
            database.execute(
                "INSERT INTO deliveries VALUES (?, ?)", (request.headers["X-GitHub-Delivery"], body)
            )
        return web.Response(status=202)

    app = web.Application()
    app.router.add_post("/webhook", handle)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
    web.run_app(app, sock=listener, access_log=None, print=None)


if __name__ == "__main__":
    main(sys.argv[1])
