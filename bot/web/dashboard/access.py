"""Who may see the dashboard."""

import asyncio
import hmac
import math
import secrets
import time
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import BasicAuth, hdrs, web

from bot.settings.server import Environment

_CHALLENGE = {hdrs.WWW_AUTHENTICATE: 'Basic realm="llvm-triage", charset="UTF-8"'}
# How many wrong passwords cause no delay, and how long after the last one the count is reset.
FREE_GUESSES = 5
FORGIVEN_AFTER_SECONDS = 600
SECONDS_PER_GUESS = 1.0
MOST_WAITING = 10
_COOKIE = "triage_browser"


class Gate:
    """Guesses are counted for the whole process, since behind a proxy all come from one address."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        self._wrong = 0
        self._last_wrong_at = self._next_turn_at = 0.0
        # A cookie for browsers that gave the right password. It skips the delay, and grants no access.
        self._known_browser = secrets.token_urlsafe()

    async def admit(self, request: web.Request) -> None:
        """Raises the HTTP error that refuses the request."""
        env = self._env
        if env.dashboard_password:
            await self._check_password(request, env.dashboard_password.get_secret_value())
        elif env.webhook_secret or not _is_loopback(env.host):
            # With a webhook secret, a proxy probably exposes this port, even on loopback.
            raise web.HTTPNotFound(
                text="The dashboard is off. Set TRIAGE_DASHBOARD_PASSWORD to turn it on.\n"
            )
        elif not _is_loopback(_host_name(request)):
            # Otherwise any web site could read it, through DNS rebinding.
            raise web.HTTPForbidden(
                text="Without TRIAGE_DASHBOARD_PASSWORD, open the dashboard at localhost.\n"
            )

    def remember(self, response: web.Response) -> web.Response:
        if self._env.dashboard_password:
            response.set_cookie(_COOKIE, self._known_browser, httponly=True, samesite="Lax")
        return response

    async def _check_password(self, request: web.Request, password: str) -> None:
        given = _given_password(request)
        if given is not None:
            if not _equal(request.cookies.get(_COOKIE, ""), self._known_browser):
                await self._wait_for_a_turn()
            if _equal(given, password):
                return
            self._wrong, self._last_wrong_at = self._wrong + 1, time.monotonic()
        raise web.HTTPUnauthorized(text="The dashboard needs its password.\n", headers=_CHALLENGE)

    async def _wait_for_a_turn(self) -> None:
        """Delays right passwords too, since a quick answer would reveal them."""
        moment = time.monotonic()
        if moment > self._last_wrong_at + FORGIVEN_AFTER_SECONDS:
            self._wrong = 0
        if self._wrong < FREE_GUESSES:
            return
        turn = max(moment, self._next_turn_at) + SECONDS_PER_GUESS
        if turn > moment + MOST_WAITING * SECONDS_PER_GUESS:
            raise web.HTTPTooManyRequests(
                text="Too many passwords have been tried. Try again shortly.\n",
                headers={hdrs.RETRY_AFTER: str(math.ceil(turn - moment))},
            )
        self._next_turn_at = turn
        await asyncio.sleep(turn - moment)


def _given_password(request: web.Request) -> str | None:
    try:
        return str(BasicAuth.decode(request.headers.get(hdrs.AUTHORIZATION, ""), encoding="utf-8").password)
    except ValueError:
        return None


def _equal(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _host_name(request: web.Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get(hdrs.HOST, '')}").hostname or ""
    except ValueError:
        return ""


def _is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
