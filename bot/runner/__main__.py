"""`python -m bot.runner`: the plan comes in TRIAGE_PLAN, and result.json is written whatever happens."""

import argparse
import logging
import os
import re
import sys
from functools import partial
from pathlib import Path

from bot.model.errors import InputError
from bot.model.expectation import ProblemKind
from bot.model.formats import decode_plan, encode_result
from bot.model.result import Result
from bot.model.suite import SuitePlan, SuiteResult
from bot.runner.job import rerun_for_a_server, until_stopped
from bot.runner.machine import check_machine
from bot.runner.obstacle import CannotRunError
from bot.runner.suite.job import compare_for_a_server
from bot.settings.runner import configured_runner_settings

log = logging.getLogger("bot.runner")


class InertFormatter(logging.Formatter):
    """Actions obeys `::command::` and `##[command]` in a job's output, and a log may quote a stranger."""

    def format(self, record: logging.LogRecord) -> str:
        return re.sub(r":(?=:)|#(?=#\[)", r"\g<0> ", super().format(record))


def _result(encoded: str, output: Path) -> Result | SuiteResult:
    kind: ProblemKind = "crash"
    why = None
    kept: list[Result | SuiteResult] = []

    def keep(result: Result | SuiteResult) -> None:
        kept.append(result)
        _write(result, output)

    try:
        if not encoded:
            raise InputError("TRIAGE_PLAN is not set")
        plan = decode_plan(encoded)
        if isinstance(plan, SuitePlan):
            return until_stopped(
                partial(compare_for_a_server, plan, configured_runner_settings()), kind, keep
            )
        kind = plan.expect.kind
        return until_stopped(partial(rerun_for_a_server, plan, configured_runner_settings()), kind, keep)
    except (InputError, CannotRunError) as error:
        reason, why = str(error), getattr(error, "note", None)
    except Exception as error:
        log.exception("the runner failed")
        reason = f"the runner failed with {type(error).__name__}; the workflow's log has the details"
    return kept[-1] if kept else Result(verdict="cannot_run", kind=kind, reason=reason, why=why)


def _write(result: Result | SuiteResult, output: Path) -> None:
    """Each file appears whole, since the job may be killed at any moment."""
    files = result.files if isinstance(result, Result) else {}
    for name, text in (files | {"result.json": encode_result(result)}).items():
        (output / ".partial").write_text(text, "utf-8")
        (output / ".partial").replace(output / name)


def _check() -> int:
    try:
        checks = check_machine(configured_runner_settings())
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    for name, ok, detail, remedy in checks:
        print(f"ok    {name}: {detail}" if ok else f"FAIL  {name}: {detail}\n      {remedy}")
    return int(not all(check.ok for check in checks))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bot.runner", description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument(
        "--output", type=Path, metavar="DIR", help="where to write result.json, the logs and a reduced test"
    )
    action.add_argument("--check", action="store_true", help="check this machine and run nothing")
    arguments = parser.parse_args()
    if arguments.check:
        return _check()
    handler = logging.StreamHandler()
    handler.setFormatter(InertFormatter("%(asctime)s %(message)s"))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    arguments.output.mkdir(parents=True, exist_ok=True)
    result = _result(os.environ.get("TRIAGE_PLAN", ""), arguments.output)
    _write(result, arguments.output)
    # Not the reason, which quotes a stranger.
    print(result.verdict if isinstance(result, Result) else "compared")
    return 0


if __name__ == "__main__":
    sys.exit(main())
