"""Why a rerun cannot go on."""

from bot.model.notes import note


class CannotRunError(Exception):
    """A missing tool, a refused download or a limit of ours. It says nothing about the report.

    `code` is a key of `templates/reproduce/wording/`, and `values` fill its words.
    """

    def __init__(self, code: str, /, **values: object) -> None:
        self.note = note(code, **values)
        super().__init__(str(self.note) if values or self.note.worded() else code)
