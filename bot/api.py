"""The supported Python interface; see docs/commands.md. Everything else in the package is internal."""

from bot.analyst.triager import Triager
from bot.model.decision import Decision
from bot.model.errors import InputError
from bot.model.report import Report
from bot.readers.files import BadReport, read_files

__all__ = ["BadReport", "Decision", "InputError", "Report", "Triager", "read_files"]
