"""A compilation taken apart into its front end, `opt` and `llc`, so that the parts can be exchanged."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from bot.runner.build import Build
from bot.runner.causes.command import MAX_IR_BYTES, SCRATCH, Invocation, bash, contents, jobs_of, produce

_ACTIONS = r"-(?:emit-(?:obj|llvm|llvm-bc|llvm-uselists|codegen-only)|S)"
_LEVELS = {"": "1", "g": "1", "fast": "3", "4": "3"}


@dataclass(frozen=True)
class IrTools:
    """`opt` and `llc` as one side's compiler would run them, without their input."""

    side: Build
    opt: Invocation
    llc: Invocation | None  # None where IR is what the report looks at

    def optimize(self, ir: bytes | None) -> bytes | None:
        return self._through(self.opt, ir)

    def lower(self, ir: bytes | None) -> bytes | None:
        return self._through(self.llc or Invocation("opt", ("-S",)), ir)

    def _through(self, command: Invocation, ir: bytes | None) -> bytes | None:
        return produce(self.side, command.plus(self.side.hand_in("input.ll", ir)), "output") if ir else None


def emitting_ir(command: Invocation, *, optimized: bool) -> Invocation:
    """The same call of clang or its driver, changed to write IR."""
    if command.is_driver:
        raw = () if optimized else ("-Xclang", "-disable-llvm-passes")
        return command.without("-[cS]|-emit-llvm").plus("-S", "-emit-llvm", *raw)
    return command.without(_ACTIONS).plus("-emit-llvm", *(() if optimized else ("-disable-llvm-passes",)))


def ir_tools_of(side: Build, job: Invocation) -> IrTools:
    """From the arguments of `clang -cc1`. The IR itself carries most of them, as attributes."""
    levels = [found[1] for one in job.arguments if (found := re.fullmatch(r"-O(\w*)", one))] or ["0"]
    level = _LEVELS.get(levels[-1], levels[-1])
    target = [f"-mcpu={name}" for name in job.values_of("-target-cpu")[-1:]]
    if features := job.values_of("-target-feature"):
        target.append(f"-mattr={','.join(features)}")
    options = _known_to_opt(side, [one for one in job.values_of("-mllvm") if "treat-scalable" not in one])
    opt = [f"-passes=default<O{level}>", *target, *options]
    opt += ["-disable-loop-unrolling"] if "-fno-unroll-loops" in job.arguments else []
    llc = [f"-O{level if level.isdigit() else 2}", *target, *options]
    llc += ["-relocation-model=pic"] if "pic" in job.values_of("-mrelocation-model") else []
    llc += ["-fp-contract=fast"] if _fuses_freely(job) else []
    stops_at_ir = "-emit-llvm" in job.arguments
    return IrTools(
        side, Invocation("opt", (*opt, "-S")), None if stops_at_ir else Invocation("llc", tuple(llc))
    )


def _known_to_opt(side: Build, options: list[str]) -> list[str]:
    """Clang defines some `-mllvm` options itself, and those have done their work once there is IR."""
    if not options:
        return []
    said = bash(side, shlex.join([f"{side.root}/bin/opt", *options, "--version"])).stderr
    return [one for one in options if f"Unknown command line argument '{one}'" not in said]


def _fuses_freely(job: Invocation) -> bool:
    """Whether -ffp-contract=fast applies. It is CUDA's default, which no argument shows."""
    modes = [one.removeprefix("-ffp-contract=") for one in job.arguments if one.startswith("-ffp-contract=")]
    return modes[-1] == "fast" if modes else "cuda" in job.values_of("-x")


@dataclass(frozen=True)
class Route:
    """One side's IR, and the tools that compile it. `raw` is the front end's IR, if there is just one."""

    tools: IrTools
    raw: bytes | None
    built: Callable[[], bytes | None]  # the IR that the build's own back end was given
    # The shell lines that write `raw` and `built`, without an output option.
    raw_command: str
    built_command: str


def route_of(side: Build, call: Invocation) -> Route | None:
    """For a call of `llc`, or of clang with one source file."""
    if call.tool == "llc":
        source = call.input_file
        ir = contents(side, call.folder, source or call.stdin or "/dev/null")
        llc = Invocation("llc", call.without_output().without(r"-|--?filetype=.*").arguments)
        tools = IrTools(side, Invocation("opt", ()), llc.without(re.escape(source or "")))
        return Route(tools, None, lambda: ir, "", Invocation("opt", ("-S", source or "input")).shown(side))
    job = next((job for job in jobs_of(side, call) if job.arguments[:1] == ("-cc1",)), None)
    raw = job and produce(side, emitting_ir(job, optimized=False), "raw.ll")
    if not (job and raw):
        return None
    commands = [emitting_ir(call.without_output(), optimized=one).shown(side) for one in (False, True)]
    built = cache(lambda: produce(side, emitting_ir(job, optimized=True), "built.ll"))
    return Route(ir_tools_of(side, job), raw, built, *commands)


def isolating(opt: str, symbol: str, source: str, result: str) -> str:
    """Bash that drops all that the kernel does not use. llvm-extract would change the rest's linkage."""
    keeping = f"{opt} -passes=internalize,globaldce -S {source} -internalize-public-api"
    names = r"""grep -oP '^(define [^@]*)?@"?\K[^( "]+'"""
    return f"{keeping}-list={shlex.quote(symbol)} | {names} >used.txt && {keeping}-file=used.txt -o {result}"


def isolated(side: Build, ir: bytes, symbol: str) -> bytes | None:
    script = isolating(f"{side.root}/bin/opt", symbol, side.hand_in("input.ll", ir), "kernel.ll")
    return (
        side.read_bytes("tmp/kernel.ll", MAX_IR_BYTES) if bash(side, f"cd {SCRATCH} && {script}").ok else None
    )
