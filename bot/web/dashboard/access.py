"""Who may see the dashboard."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import BasicAuth, hdrs, web

from bot.settings.server import Environment

_CHALLENGE = {hdrs.WWW_AUTHENTICATE: 'Basic realm="llvm-triage", charset="UTF-8"'}


def check_access(request: web.Request, env: Environment) -> None:
    """Raises the HTTP error that refuses the request."""
    if env.dashboard_password:
        if not _has_password(request, env.dashboard_password.get_secret_value()):
            raise web.HTTPUnauthorized(text="The dashboard needs its password.\n", headers=_CHALLENGE)
    elif env.webhook_secret or not _is_loopback(env.host):
        # A webhook secret means that a proxy brings the world to this port, even on loopback.
        raise web.HTTPNotFound(text="The dashboard is off. Set TRIAGE_DASHBOARD_PASSWORD to turn it on.\n")
    elif not _is_loopback(_host_name(request)):
        # Otherwise any web site could read it, by pointing a name of its own at 127.0.0.1.
        raise web.HTTPForbidden(text="Without TRIAGE_DASHBOARD_PASSWORD, open the dashboard at localhost.\n")


def _has_password(request: web.Request, password: str) -> bool:
    try:
        given = BasicAuth.decode(request.headers.get(hdrs.AUTHORIZATION, ""), encoding="utf-8").password
    except ValueError:
        return False
    return hmac.compare_digest(given.encode(), password.encode())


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
