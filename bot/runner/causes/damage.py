"""Whether the code was already broken when the compiler died, and which pass broke it."""

import re
from dataclasses import dataclass

from bot.llvm.pass_logs import Pass, ir_dumps, machine_verifier_blames
from bot.model.affected_builds import State
from bot.model.expectation import Expectation
from bot.runner.build import Build
from bot.runner.causes.command import SCRATCH, Invocation, bash, run
from bot.runner.causes.traces import Failure, Trace, traced
from bot.runner.searches.bisection import narrow

_MAX_DUMP_BYTES = 24 * 1024 * 1024
_DUMP_SECONDS = 40
_VERIFYING_IS_SLOWER = 5
_FIRST_CLANG_THAT_VERIFIES_EACH = 17
_VERIFIER_SPOKE = re.compile(r"Broken (?:module|function) found|llvm::verify(?:Function|Module)\(")
_BAD_MACHINE_CODE = re.compile(r"\*\*\* (Bad machine code: .+?) \*\*\*")


@dataclass(frozen=True)
class Damage:
    by: Pass | None  # None if the pass is unknown
    complaint: str
    shown_by: Invocation  # the failed call, with the flags that show it
    from_the_start: bool = False  # it was broken before any pass had run


@dataclass(frozen=True)
class Inspection:
    damage: Damage | None = None
    is_sound: bool = False  # the code was valid up to the pass that died


def inspect_dumps(side: Build, failure: Failure) -> Inspection:
    """Verifies the IR that each pass left, read back from text. Exact, but only for small inputs."""
    options = ("-print-after-all", "-print-module-scope")
    log, is_whole = _dumped(side, failure.job.plus_llvm(*options), hangs=failure.trace.is_stuck)
    dumps = list(ir_dumps(log))
    if not is_whole:
        dumps = dumps[:-1]
    complaints: dict[int, str] = {}

    def is_broken(position: int) -> State:
        path = side.hand_in("dump.ll", dumps[position - 1][1].encode())
        verified = run(side, Invocation("opt", ("-passes=verify", "-disable-output", path)))
        if verified.status in (126, 127):
            return "unknown"
        complaints[position] = _complaint(verified.stderr)
        return "absent" if verified.ok else "shows"

    state = is_broken(len(dumps)) if dumps else "absent"
    if state != "shows":
        return Inspection(is_sound=is_whole and state == "absent")
    _, first = narrow(len(dumps) + 1, is_broken)
    # opt and llc verify their input, and a compiler's first pass changes no code.
    from_the_start = first == 1 and failure.job.compiles
    by = None if from_the_start else dumps[first - 1][0]
    return Inspection(Damage(by, complaints[first], failure.call.plus_llvm(*options), from_the_start))


def _dumped(side: Build, command: Invocation, *, hangs: bool) -> tuple[str, bool]:
    """The log, and whether it reaches the failure. For a hang, it does if it stopped growing early."""
    seconds, file = _DUMP_SECONDS // 4 if hangs else _DUMP_SECONDS, f"{SCRATCH}/dumps"
    cut_short = bash(
        side,
        f"""timeout {seconds} {command.script(side.root)} 2>&1 >/dev/null | head -c {_MAX_DUMP_BYTES} >{file}
        [[ ${{PIPESTATUS[0]}} == 124 ]] && find {file} -newermt '{seconds // 2} seconds ago'
        find {file} -size +{_MAX_DUMP_BYTES - 1}c""",
    ).stdout
    return side.read("tmp/dumps", _MAX_DUMP_BYTES), not cut_short


def _complaint(said: str) -> str:
    lines = [line for line in said.splitlines() if "ignoring" not in line]
    if not lines or lines[0].startswith("PLEASE"):
        return "the verifier crashes"
    if null := re.search(r"<(?:null operand!|badref)>", said):
        return null[0]
    return re.sub(r"^\S*opt: (?:\S+: error: )?", "", lines[0])[:160].rstrip(".")


def inspect_with_verifiers(side: Build, expect: Expectation, failure: Failure) -> Inspection:
    """Runs the failure again with LLVM's own verifiers between the passes."""
    job = _verifying(side, failure.job.without("-disable-llvm-verifier|--?disable-verify"))
    trace = traced(side, expect, job, _VERIFYING_IS_SLOWER * failure.seconds)
    shown_by = _verifying(side, failure.call)
    if not trace.status:
        return Inspection()
    if bad := _BAD_MACHINE_CODE.search(trace.said):
        return Inspection(Damage(machine_verifier_blames(trace.steps), bad[1], shown_by))
    each = any(argument.endswith("-verify-each") for argument in job.arguments)
    if spoke := _VERIFIER_SPOKE.search(trace.said):
        by = trace.last if each and _is_surely_the_last_verified(trace) else None
        return Inspection(Damage(by, spoke[0].rstrip("("), shown_by))
    if not trace.last or trace.last != failure.trace.last:
        return Inspection()
    # In the back end, IR is verified only before the first pass and after the last.
    return Inspection(is_sound=trace.has_machine_code if trace.last.is_legacy else each)


def _verifying(side: Build, command: Invocation) -> Invocation:
    if command.tool == "opt":
        return command.without("--?verify-each").plus("-verify-each")
    if "flang" not in command.tool and (side.compiler.major or 0) >= _FIRST_CLANG_THAT_VERIFIES_EACH:
        if command.is_driver:
            command = command.plus("-Xclang", "-llvm-verify-each")
        elif command.compiles:
            command = command.plus("-llvm-verify-each")
    has_it = any(argument.endswith("-verify-machineinstrs") for argument in command.arguments)
    return command if has_it else command.plus_llvm("-verify-machineinstrs")


def _is_surely_the_last_verified(trace: Trace) -> bool:
    """Nothing is verified after a pass that deleted its loop, so the next pass would get the blame."""
    *_, since_the_one_before, _ = ["", *trace.steps.split("Running pass: ")]
    last = trace.last
    return bool(last and not last.is_messenger and "Clearing all" not in since_the_one_before)
