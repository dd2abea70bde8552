import json
import sys
from typing import Annotated

import typer


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Reports; - is standard input.")],
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each report.")] = False,
    top: Annotated[int, typer.Option(min=0, help="How many similar reports to give.")] = 3,
) -> None:
    """Triage reports without storing or posting them."""
    from bot.analyst.triager import Triager
    from bot.readers.files import BadReport, read_files
    from bot.render.environment import render

    bad = False
    with Triager() as triager:
        for position, report in enumerate(read_files(files)):
            if isinstance(report, BadReport):
                bad = True
                print(f"llvm-triage: {report.error}", file=sys.stderr)
                if as_json:
                    print(json.dumps({"error": report.error}))
                continue
            decision = triager.analyze(report, top=top)
            if as_json:
                print(json.dumps(decision.model_dump(mode="json")))
            else:
                print("\n" * bool(position) + render("analysis.txt", decision=decision), end="")
    raise typer.Exit(2 if bad else 0)
