"""The files that profilers write their figures to, and the commands that print them."""

import re
from collections.abc import Sequence
from posixpath import basename, dirname, splitext

from bot.llvm.shell import words
from bot.model.plan import Step
from bot.planning.recipes.statements import program_of

# The profiler's own options end where the program begins, which may have an -o too.
_PROGRAM = re.compile(r" -- .*|(?<! -[oid])(?<!-output)(?<!-export)(?<!-file)(?<!-directory) \S*\./.*")
_GPU_PROFILER = re.compile(r"(?<!\S)(?:\S*/)?(?:rocprof(?:v[23])?|nvprof|nsys|ncu)(?= )")
_READS_A_REPORT = re.compile(r"\bnsys (?:stats|export|analyze) | (?:-i|--import\S*)[ =]")


def reads_report_of(statement: str, earlier: Sequence[str]) -> bool:
    """Whether it is a profiler's second command, such as `nsys stats`, for one of the `earlier` runs."""
    if not (
        basename(program_of(statement)) in ("nsys", "ncu", "nvprof") and _READS_A_REPORT.search(statement)
    ):
        return False
    written = {_stem(report) for one in earlier if (report := _report(one))}
    return any(_stem(word) in written for word in words(statement)[1:])


def with_figures_printed(statements: Sequence[str]) -> list[str]:
    """Adds the command that prints a profiler's file, where no later statement does."""
    printed = []
    for at, statement in enumerate(statements):
        later = statements[at + 1 :]
        is_read = any(
            "stats.csv" in one or ("nsys export" not in one and reads_report_of(one, [statement]))
            for one in later
        )
        printing = None if is_read else _printing(statement)
        printed += [statement, printing] if printing and printing not in later else [statement]
    return printed


def without_gpu_profilers(steps: Sequence[Step]) -> list[Step]:
    """The programs by themselves, for a run with no GPU."""
    kept: list[Step] = []
    for step in steps:
        earlier = [one.command for one in steps[: steps.index(step)]]
        if not (step.command in map(_printing, earlier) or reads_report_of(step.command, earlier)):
            profiler = _GPU_PROFILER.search(step.command) if step.measured else None
            program = profiler and _PROGRAM.search(step.command, profiler.end())
            if profiler and program:
                command = step.command[: profiler.start()] + program[0].removeprefix(" --").lstrip()
                step = Step(command=command, measured=True)
            kept.append(step)
    return kept


def _printing(statement: str) -> str | None:
    profiler, report = _profiler(statement), _report(statement)
    if "stats.csv" in statement:
        return None
    if re.search(r"\brocprof .*--(?:stats|\w+-trace)", statement):
        return (
            f"cat {splitext(_option(statement, '-o') or _option(statement, '-i') or 'results')[0]}.stats.csv"
        )
    if re.search(r"\brocprofv3 .*--stats", statement):
        output = dirname(_option(statement, "-o|--output-file"))
        folder = _option(statement, "-d|--output-directory") or output or "."
        return f"find {folder} -name '*kernel_stats.csv' -exec cat {{}} +"
    if profiler in ("nvprof", "ncu", "perf") and (
        log := _option(statement, "-o|--output" if " stat " in statement else "--log-file")
    ):
        return f"cat {log}"
    if not report or re.search(r"--stats[ =]true", statement):
        return None
    return f"nsys stats {report}" if profiler == "nsys" else f"{profiler} -i {report}"


def _report(statement: str) -> str | None:
    """The file that only the profiler itself can read. `%p` and the like in its name become a wildcard."""
    profiler = _profiler(statement)
    name = re.sub(r"%q\{\w+\}|%\w", "*", _option(statement, "-o|--output|--export|--export-profile"))
    if profiler == "nsys" and " profile " in statement:
        return f"{(name or 'report1').removesuffix('.nsys-rep')}.nsys-rep"
    if profiler == "ncu" and name:
        return f"{name.removesuffix('.ncu-rep')}.ncu-rep"
    return name if profiler == "nvprof" and name else None


def _profiler(statement: str) -> str | None:
    """Also behind a launcher such as `srun`."""
    names = (basename(word) for word in words(statement))
    return next((name for name in names if name in ("nsys", "ncu", "nvprof", "perf")), None)


def _option(statement: str, names: str) -> str:
    own = re.sub(r"^.*?\b(?=rocprof|nsys|ncu|nvprof|perf )", "", statement, count=1)
    found = re.search(rf""" (?:{names})[ =]["']?([^\s"']+)""", _PROGRAM.sub("", own))
    return found[1] if found else ""


def _stem(path: str) -> str:
    return splitext(basename(path))[0]
