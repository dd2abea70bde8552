"""The fake's socket, authentication, record of requests and injected faults."""

import asyncio
import json
import re
import threading
from dataclasses import dataclass
from functools import cache

import jwt
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.fake_github.api import GITHUB, GRANT, LOGIN, routes
from tests.support.fake_github.world import RUNNERS, World

TOKEN = "personal-token"
TOKEN_OWNER = "operator"
APP_ID = "12345"
APP_LOGIN = "triage[bot]"

# "lost" and "slow" carry the request out; the others do not.
FAULTS = {
    "502": (502, "Bad Gateway"),
    "lost": (502, "Bad Gateway"),
    "403": (403, "You have exceeded a secondary rate limit"),
    "404": (404, "Not Found"),
    "429": (429, "Too many requests"),
    "denied": (403, "Resource not accessible by integration"),
    "timeout": (504, "Gateway Timeout"),
    "slow": (504, "Gateway Timeout"),
}


@cache
def app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@dataclass
class Exchange:
    verb: str
    path: str
    query: dict
    body: bytes
    status: int = 0
    answer: bytes = b""

    @property
    def json(self):
        return json.loads(self.body)


class FakeGitHub(World):
    def __init__(self):
        super().__init__()
        self.permissions = {
            "issues": "write",
            "contents": "read",
            "actions": "write",
            "metadata": "read",
            "pull_requests": "write",
        }
        self.grants = {}  # token -> what was asked for it
        self.private = {RUNNERS}
        self.workflows = {"reproduce.yml": "active"}
        self.requests = []
        self.retry_after = 1
        self.stall_seconds = 1.5
        self.random_fault = lambda: None
        self._faults = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def token_env(self):
        return {"TRIAGE_GITHUB_API_URL": self.url, "TRIAGE_GITHUB_TOKEN": TOKEN, "TRIAGE_DRY_RUN": "0"}

    @property
    def app_env(self):
        pem = app_key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        return {
            "TRIAGE_GITHUB_API_URL": self.url,
            "TRIAGE_GITHUB_APP_ID": APP_ID,
            "TRIAGE_GITHUB_APP_KEY": pem.decode(),
            "TRIAGE_DRY_RUN": "0",
        }

    def fail(self, request, fault, times=1):
        """The next requests that match, such as "POST .*/comments", meet one of FAULTS."""
        self._faults += [(request, fault)] * times

    def sent(self, request):
        return [one for one in self.requests if re.fullmatch(request, f"{one.verb} {one.path}")]

    @property
    def writes(self):
        return self.sent("(?!GET)[A-Z]+ /repos.*")

    def own_comments(self, number):
        return [
            one["body"]
            for one in self.comments_on(number)
            if one["user"]["login"] in (APP_LOGIN, TOKEN_OWNER)
        ]

    async def _start(self):
        app = web.Application(middlewares=[self._record, self._inject_faults, self._authenticate])
        app[GITHUB] = self
        app.add_routes(routes)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    @web.middleware
    async def _record(self, request, handler):
        exchange = Exchange(request.method, request.path, dict(request.query), await request.read())
        self.requests.append(exchange)
        try:
            response = await handler(request)
        except web.HTTPException as refusal:
            response = web.Response(status=refusal.status, body=refusal.body, headers=refusal.headers)
        exchange.status, exchange.answer = response.status, response.body or b""
        response.headers["x-ratelimit-remaining"] = str(max(1, 5000 - len(self.requests)))
        return response

    @web.middleware
    async def _inject_faults(self, request, handler):
        planned = next(
            (one for one in self._faults if re.fullmatch(one[0], f"{request.method} {request.path}")), None
        )
        if planned:
            self._faults.remove(planned)
        fault = planned[1] if planned else self.random_fault()
        if fault is None:
            return await handler(request)
        if fault in ("timeout", "slow"):
            await asyncio.sleep(self.stall_seconds)
        if fault in ("lost", "slow"):
            await handler(request)
        status, message = FAULTS[fault]
        headers = {"Retry-After": str(self.retry_after)} if fault in ("403", "429") else {}
        return web.json_response({"message": message}, status=status, headers=headers)

    @web.middleware
    async def _authenticate(self, request, handler):
        credential = request.headers.get("Authorization", "").partition(" ")[2]
        if request.path.endswith(("/installation", "/installations", "/access_tokens")):
            login = APP_LOGIN if _is_signed_by_the_app(credential) else None
        else:
            login = APP_LOGIN if credential in self.grants else {TOKEN: TOKEN_OWNER}.get(credential)
        if login is None and not request.path.startswith(("/blobs/", "/organizations/", "/app-manifests/")):
            return web.json_response({"message": "Bad credentials"}, status=401)
        request[LOGIN], request[GRANT] = login, self.grants.get(credential)
        return await handler(request)


def _is_signed_by_the_app(token):
    try:
        return str(jwt.decode(token, app_key().public_key(), ["RS256"])["iss"]) == APP_ID
    except jwt.PyJWTError:
        return False
