"""Keeping secrets out of text that is logged, stored or printed."""

import re

from pydantic import SecretStr

from bot.settings.server import Environment

# Tokens that GitHub issues to us, an App's JWT, a private key, and the password in a URL.
_SECRET_SHAPES = re.compile(
    r"\b(?:gh[oprsu]_|github_pat_)[\w.-]+|\beyJ[\w-]+\.[\w-]+\.[\w-]+"
    r"|-----BEGIN [A-Z ]+-----[^-]*|(?<=://)[^/\s:@]{0,100}:[^/\s@]{1,200}(?=@)"
)
_HIDDEN = "[hidden]"


def redact(text: str, env: Environment) -> str:
    for _, value in env:
        if isinstance(value, SecretStr):
            text = text.replace(value.get_secret_value(), _HIDDEN)
    return _SECRET_SHAPES.sub(_HIDDEN, text)
