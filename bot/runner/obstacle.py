"""Why a rerun cannot go on."""

from bot.model.notes import note, verbatim, wording


class CannotRunError(Exception):
    """A missing tool, a refused download or a limit of ours. It says nothing about the report.

    `code` is a key of `templates/reproduce/wording/`, and `values` fill its words.
    """

    def __init__(self, code: str, /, **values: object) -> None:
        self.note = note(code, **values) if values or code in wording() else verbatim(code)
        super().__init__(str(self.note))
