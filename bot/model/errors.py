"""Errors that any package may raise."""

from pydantic import ValidationError


class InputError(Exception):
    """Bad input or settings. The message is one line naming the file, the place and the cause."""


class NotYetError(Exception):
    """The job must wait and run again. This is no failure, and `went_well` forgives earlier ones."""

    def __init__(self, reason: str, seconds: float, *, went_well: bool = False) -> None:
        super().__init__(reason)
        self.seconds = seconds
        self.went_well = went_well


def first_problem(error: ValidationError) -> str:
    """One line for a validation failure, without the offending value, which may be a secret."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"]
    cause = cause.removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
