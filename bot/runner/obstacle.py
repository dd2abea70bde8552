"""Why a rerun cannot go on."""


class CannotRunError(Exception):
    """A missing tool, a refused download or a limit of ours. It says nothing about the report."""
