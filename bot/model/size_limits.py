"""Strings and lists that are truncated on validation, because untrusted code produced them."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator


def at_most(limit: int) -> BeforeValidator:
    return BeforeValidator(lambda value: value[:limit] if isinstance(value, str | list | tuple) else value)


_printable = AfterValidator(lambda text: text.encode(errors="replace").decode().replace("\0", ""))
Name = Annotated[str, _printable, at_most(200)]
Sentence = Annotated[str, _printable, at_most(600)]
Log = Annotated[str, _printable, at_most(4000)]
MAX_TEXT = 200_000
Text = Annotated[str, _printable, at_most(MAX_TEXT)]
