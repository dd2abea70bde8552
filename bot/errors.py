"""Errors that are the user's to mend."""

from pydantic import ValidationError


class InputError(Exception):
    """Bad input or settings. The message is one line naming the file, the place and the cause."""


def first_problem(error: ValidationError) -> str:
    """One line for a validation failure, without the offending value, which may be a secret."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
    cause = cause.removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
