"""GitHub credentials, and the fewest permissions that each token needs."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import jwt
from github import Auth

from bot.model.errors import InputError
from bot.settings.server import Environment

Permissions = Mapping[str, str]

TO_IDENTIFY: Permissions = {"metadata": "read"}
TO_READ: Permissions = {"issues": "read", "contents": "read", "pull_requests": "read", **TO_IDENTIFY}
TO_TRIAGE: Permissions = {**TO_READ, "issues": "write", "pull_requests": "write"}
TO_RERUN: Permissions = {"actions": "write", **TO_IDENTIFY}


def within(granted: Permissions, needed: Permissions) -> dict[str, str]:
    """GitHub refuses a token that asks for more than the installation has."""
    return {
        name: level if granted[name] == "write" else "read"
        for name, level in needed.items()
        if name in granted
    }


def credentials(env: Environment) -> Auth.Auth:
    if env.github_app_id and env.github_app_key:
        key = env.github_app_key.get_secret_value()
        try:
            pem = key.replace("\\n", "\n") if "-----BEGIN" in key else Path(key).expanduser().read_text()
            auth = Auth.AppAuth(env.github_app_id, sign_func=_signer(pem))
            auth.create_jwt()
        except PermissionError:
            raise InputError(f"TRIAGE_GITHUB_APP_KEY: this user may not read {key}") from None
        except (OSError, ValueError, AttributeError, TypeError, jwt.PyJWTError):
            raise InputError(
                "TRIAGE_GITHUB_APP_KEY: neither a private key in PEM form nor the path of one"
            ) from None
        return auth
    if env.github_token:
        return Auth.Token(env.github_token.get_secret_value().strip())
    raise InputError(
        "no credentials: set TRIAGE_GITHUB_TOKEN, or TRIAGE_GITHUB_APP_ID and TRIAGE_GITHUB_APP_KEY"
    )


@cache
def _signer(pem: str) -> Callable[[dict[str, Any]], str]:
    """Given the text, PyGithub would parse and check the key for each signature, which takes 50 ms."""
    key = jwt.get_algorithm_by_name("RS256").prepare_key(pem)
    return partial(jwt.encode, key=key, algorithm="RS256")
