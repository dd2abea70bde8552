"""Finding the process that failed, and watching which pass it is in when it does."""

import re
import shlex
import time
from dataclasses import dataclass
from itertools import takewhile

from bot.llvm.crashes import crash_message
from bot.llvm.pass_logs import TRACE_LINES, Pass, passes_in_dump, passes_run
from bot.model.expectation import Expectation
from bot.runner.build import Build
from bot.runner.causes.command import SCRATCH, Invocation, bash, jobs_of
from bot.runner.checks.case import Case
from bot.runner.checks.steps import observe

_TIMED_OUT = 124
# A crash that depends on where memory happens to lie strikes only now and then.
_TRIES = 4
# Such a crash may also turn into an endless loop, so a watched run gets only this much longer than the steps.
_SLOWER, _SPARE_SECONDS = 10, 10
_TRACE = f"{SCRATCH}/trace"
_MACHINE_CODE = re.compile(r"Verify generated machine code|Instruction Selection|IRTranslator")
_NEEDS_LEGACY_FLAG = re.compile(r"-?-enable-new-pm=(?:0|false)")


@dataclass(frozen=True)
class Trace:
    status: int
    steps: str  # the last lines that tell of passes
    said: str  # the end of all that it printed
    is_stuck: bool = False  # it began no pass in the second half of its time

    @property
    def last(self) -> Pass | None:
        return next(reversed(passes_run(self.steps)), None)

    @property
    def has_machine_code(self) -> bool:
        """Whether the current function has reached instruction selection. Earlier functions do not count."""
        runs = re.findall(r"Executing Pass '(.+)' on (?:Function '(.*)')?", self.steps)
        at_hand = runs[-1][1] if runs else ""
        own = takewhile(lambda run: not at_hand or run[1] in ("", at_hand), reversed(runs))
        return any(_MACHINE_CODE.search(name) for name, _ in own)

    def fails_as(self, expect: Expectation) -> bool:
        if expect.kind == "hang":
            return self.status == _TIMED_OUT
        crashed = self.status > 128 or "Stack dump:" in self.said or crash_message(self.said)
        return self.status not in (0, _TIMED_OUT) and (expect.kind == "error" or bool(crashed))


@dataclass(frozen=True)
class Failure:
    call: Invocation  # as the report's steps ran it
    job: Invocation  # the process that failed; for a driver, one that it starts
    trace: Trace
    seconds: float  # how long a watched run of it may take
    link: Invocation | None = None  # the command that saved the input, where llc stands in for a linker


def find_failure(side: Build, case: Case) -> Failure | None:
    """Runs the steps, and leaves their files in the sandbox."""
    expect = case.expect
    for _ in range(_TRIES if expect.kind == "crash" else 1):
        side.reset(device="keep")
        started = time.monotonic()
        observe(side, case)
        seconds = _SLOWER * (time.monotonic() - started) + _SPARE_SECONDS
        failed = [call for call in side.calls() if call.status not in ("0", "missing")]
        # The tools after a crash fail too, for want of their input.
        for call in sorted(failed, key=lambda call: call.status == "1" and expect.kind != "error")[:3]:
            command = Invocation.recorded(side, call)
            for job in jobs_of(side, command):
                if (trace := traced(side, expect, job, seconds)).fails_as(expect):
                    found = Failure(command, job, trace, seconds)
                    return _outside_the_link(side, expect, found) or found
                if trace.status:
                    break
    return None


def _outside_the_link(side: Build, expect: Expectation, failure: Failure) -> Failure | None:
    """Offloaded and LTO code meets the back end in the link. llc may die in the same pass on the saved IR."""
    call, running = failure.call, passes_in_dump(failure.trace.said)
    if not (call.is_driver and running) or failure.job.compiles:
        return None
    link = call.plus("-Wl,--save-temps")
    newest = f"cd {shlex.quote(call.folder)} && ls -t -- *.postopt.bc *.precodegen.bc | head -n 1"
    saved = bash(side, f"{link.script(side.root)} &>/dev/null; {newest}").stdout.strip()
    level = ["-O2", *(one for one in call.arguments if re.fullmatch("-O[0-3]", one))][-1]
    processor = [f"-mcpu={side.target}"] if side.target else []
    llc = Invocation("llc", (level, *processor, saved), call.folder)
    if not (saved and (trace := traced(side, expect, llc, failure.seconds)).fails_as(expect)):
        return None
    is_the_same = passes_in_dump(trace.said)[-1:] == running[-1:]
    return Failure(llc, llc, trace, failure.seconds, link) if is_the_same else None


def tracing(command: Invocation, *, legacy: bool = False) -> Invocation:
    """With the flags that make it name each pass before it runs."""
    if command.compiles or command.is_driver:
        prefix = ("-Xclang",) if command.is_driver and command.tool.startswith("clang") else ()
        prefix = ("-Xflang",) if command.is_driver and not prefix else prefix
        return command.plus(*prefix, "-fdebug-pass-manager").plus_llvm("-debug-pass=Executions")
    if command.tool == "opt" and not (legacy or any(map(_NEEDS_LEGACY_FLAG.fullmatch, command.arguments))):
        return command.plus("-debug-pass-manager")
    return command.plus("-debug-pass=Executions") if command.tool in ("opt", "llc") else command


def traced(side: Build, expect: Expectation, job: Invocation, seconds: float) -> Trace:
    trace = _watch(side, expect, tracing(job), seconds)
    # Old releases of opt choose the legacy pass manager by themselves, for the back end's passes.
    if job.tool == "opt" and not trace.last:
        again = _watch(side, expect, tracing(job, legacy=True), seconds)
        return again if again.last else trace
    return trace


def _watch(side: Build, expect: Expectation, command: Invocation, seconds: float) -> Trace:
    steps = f"grep -aE {shlex.quote(TRACE_LINES)} {_TRACE}"
    start = f"{command.script(side.root)} >/dev/null 2>{_TRACE}"
    if expect.kind == "hang":
        seconds = side.bench.settings.limits.hang_seconds
        # On this signal LLVM prints its stack.
        start = (
            f"timeout -k 10 -s ABRT {seconds} {start} & sleep {seconds / 2} & wait -n; {steps} -c; wait %1"
        )
    else:
        start = f"echo; timeout -k 10 {seconds:.0f} {start}"
    report = f"{steps} -c; {steps} | tail -n 200 | cut -c-400; tail -c 200000 {_TRACE} >&2"
    finished = bash(side, f"{start}; status=$?; {report}; exit $status")
    halfway, at_the_end, lines = [*finished.stdout.split("\n", 2), "", ""][:3]
    return Trace(finished.status, lines, finished.stderr, expect.kind == "hang" and halfway == at_the_end)
