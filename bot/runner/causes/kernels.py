"""The kernel whose figure changed: which one it is, its assembly, and each side's route to it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

from bot.llvm.kernel_names import meant_by
from bot.llvm.symbols import readable_name
from bot.model.expectation import ExpectedFigure, as_figure
from bot.model.notes import Note, note
from bot.model.plan import Step
from bot.model.result import FigureChange, KernelFigures
from bot.runner.build import Build
from bot.runner.causes.command import MAX_IR_BYTES, SCRATCH, Invocation, bash, jobs_of, run
from bot.runner.causes.routes import Route, ir_tools_of, route_of
from bot.runner.causes.stage_search import CodeDifference
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import Case
from bot.runner.checks.codegen import FIGURES
from bot.runner.checks.kernels import missing_kernel
from bot.runner.checks.steps import observe
from bot.runner.device.assembly import steady
from bot.runner.device.commands import ASSEMBLY, Recipe, compile_commands, link_commands
from bot.runner.device.device_code import recipe_for
from bot.runner.device.device_only import read_module
from bot.runner.device.units import TranslationUnit, find_units

_MOST_TELLING = ("registers", "vgprs", "spill_bytes", "spills", "scratch_bytes", "occupancy", "shared_bytes")
_DEFINED = re.compile(rb'^define [^@\n]*@"?([^("\n]+)', re.MULTILINE)


def telling_change(expect: ExpectedFigure, answer: Answer) -> FigureChange | None:
    """The largest change of the reported figure, or else of any that got worse, in the reported kernel."""
    names = _built(answer)
    reported = {names[symbol] for one in expect.kernels for symbol in meant_by(one, names)}
    changes = [one for one in answer.changes if one.kernel in reported or not expect.kernels]
    wanted = [(figure, one.grew) for one in expect.complaints for figure in FIGURES[one.figure]]
    wanted += [(figure, figure != "occupancy") for figure in (*_MOST_TELLING, "instructions")]
    ranks = {pair: rank for rank, pair in reversed(list(enumerate(wanted)))}
    return min(
        (one for one in changes if (one.figure, one.bad > one.good) in ranks),
        key=lambda one: (
            ranks[one.figure, one.bad > one.good],
            -abs(one.bad - one.good),
        ),
        default=None,
    )


def why_not_built(expect: ExpectedFigure, answer: Answer) -> Note | None:
    """None if the report names no kernel, or one that was built."""
    names = _built(answer)
    return (
        None if any(meant_by(one, names) for one in expect.kernels) else missing_kernel(expect.kernels, names)
    )


def _built(answer: Answer) -> dict[str, str]:
    """The kernels' names, by their symbols."""
    return {kernel.symbol or kernel.name: kernel.name for run in answer.runs[-1:] for kernel in run.kernels}


def symbol_of(kernel: str, symbols: Sequence[str]) -> str | None:
    """Kernels of one name are numbered in the order of their symbols."""
    name, number = re.fullmatch(r"(.*?)(?: \((\d+)\))?", kernel, re.DOTALL).groups()  # type: ignore[union-attr]
    named = sorted({one for one in symbols if readable_name(one)[:190] == name}, key=steady)
    return next(iter(named[int(number or 1) - 1 :]), None)


def defined_in(ir: bytes | None) -> list[str]:
    return [name.decode(errors="replace") for name in _DEFINED.findall(ir or b"")]


def assembly_of(kernel: str, assembly: str) -> str:
    """The kernel's own part of AMDGPU assembly or PTX."""
    start = r'^(?:\s*\.type\s+"?([^\s,"]+)"?,@function|[ .\w]*\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+))'
    starts = list(re.finditer(start, assembly, re.MULTILINE))
    symbol = symbol_of(kernel, [one[1] or one[2] for one in starts])
    ends = [*(one.start() for one in starts[1:]), len(assembly)]
    parts = (
        assembly[one.start() : end] for one, end in zip(starts, ends, strict=False) if symbol in one.groups()
    )
    return max(parts, key=len, default="").partition(".amdgpu_metadata")[0].strip("\n") if symbol else ""


def figures_in(side: Build, kernel: str, code: bytes | None) -> KernelFigures | None:
    if not code:
        return None
    bash(side, f"cp {side.hand_in('device.s', code)} {ASSEMBLY}")
    kernels = read_module(side, [], counts_only=False).kernels
    return kernels.get(symbol_of(kernel, list(kernels)) or "")


def kernel_difference(case: Case, good: Build, bad: Build, change: FigureChange) -> CodeDifference | None:
    recipe, _ = recipe_for(case.plan.hardware, [good, bad])
    good_route, bad_route = (_route_to(case, side, recipe, change.kernel) for side in (good, bad))
    if not (good_route and bad_route):
        return None

    def measure(code: bytes | None) -> int | None:
        # Both sides use one ptxas, so that its changes are not blamed on llc.
        figures = figures_in(bad, change.kernel, code)
        return figures.figures.get(change.figure) if figures else None

    subject = note("figure_of_kernel", figure=change.figure, kernel=change.kernel)
    return CodeDifference(
        good_route,
        bad_route,
        measure,
        change.good,
        change.bad,
        subject,
        symbol_in=lambda ir: symbol_of(change.kernel, defined_in(ir)),
    )


def recorded_units(case: Case, side: Build) -> list[TranslationUnit]:
    """Runs the build without its compiles for the GPU."""
    side.reset(device="record")
    steps = [Step(command="export MAKEFLAGS=-k"), *(step for step in case.steps if not step.measured)]
    observe(side, case.expecting(as_figure(case.expect)).with_steps(steps), keep_going=True)
    return find_units(side.calls())


def _route_to(case: Case, side: Build, recipe: Recipe, kernel: str) -> Route | None:
    for unit in sorted(recorded_units(case, side), key=lambda unit: not _mentions(side, unit, kernel)):
        route = unit_route(side, unit, recipe)
        if route and symbol_of(kernel, defined_in(route.raw or as_text(side, route.built()))):
            return route
    return None


def _mentions(side: Build, unit: TranslationUnit, kernel: str) -> bool:
    word = re.sub(r"<.*|:\d+$| \(\d+\)$", "", kernel).rpartition("::")[2]
    return bash(
        side, f"cd {shlex.quote(unit.call.folder)} && {shlex.join(['grep', '-qF', '--', word, unit.source])}"
    ).ok


def as_text(side: Build, ir: bytes | None) -> bytes | None:
    if not (ir and ir.startswith(b"BC")):
        return ir
    run(side, Invocation("llvm-dis", (side.hand_in("input.bc", ir),)).writing("text.ll"))
    return side.read_bytes("tmp/text.ll", MAX_IR_BYTES)


def unit_route(side: Build, unit: TranslationUnit, recipe: Recipe) -> Route | None:
    if unit.call.tool == "llc":
        return route_of(side, Invocation.recorded(side, unit.call))
    if unit.model == "openmp":
        return _linked_route(side, unit, recipe)
    _, *arguments = compile_commands(unit, recipe, side)[0]
    return route_of(side, Invocation(unit.call.tool, tuple(arguments), unit.call.folder))


def _linked_route(side: Build, unit: TranslationUnit, recipe: Recipe) -> Route | None:
    """OpenMP's kernels are optimized at link time with their release's runtime, so only llc is swapped."""
    compiling, linking = (
        Invocation(unit.call.tool, tuple(one[1:])) for one in link_commands([unit], recipe, side)
    )
    compiling = replace(compiling, folder=unit.call.folder)
    linking = replace(linking.plus("-Wl,--save-temps"), folder=f"{SCRATCH}/link").writing("link/program")
    job = next(
        (one for one in jobs_of(side, compiling) if "-fopenmp-host-ir-file-path" in one.arguments), None
    )
    bash(side, f"rm -rf {SCRATCH}/link; mkdir {SCRATCH}/link")
    if not (job and run(side, compiling).ok and run(side, linking).ok):
        return None
    saved = [name for name in side.names_in("tmp/link") if name.endswith((".postopt.bc", ".precodegen.bc"))]
    if not saved:
        return None
    ir = as_text(side, side.read_bytes(f"tmp/link/{saved[0]}", MAX_IR_BYTES))
    steps = (compiling, linking.writing("program"), Invocation("llvm-dis", ()))
    command = " && ".join(one.shown(side) for one in steps) + f" *.{saved[0].split('.')[-2]}.bc"
    return Route(ir_tools_of(side, job.without("-emit-llvm.*")), None, lambda: ir, "", command)
