"""Running the command in this process, which spares each test the import of torch."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

from bot.cli import main


def run_cli(*arguments, stdin=b""):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with (
        patch.object(sys, "argv", ["llvm-triage", *map(str, arguments)]),
        patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit_:
            status = exit_.code or 0
    return CompletedProcess(arguments, status, out.getvalue(), err.getvalue())
