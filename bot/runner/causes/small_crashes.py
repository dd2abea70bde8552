"""A small test for a crash: as IR where `opt` or `llc` shows it, and else as source."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from bot.llvm.crash_match import fixed_parts
from bot.llvm.crashes import read_crash
from bot.model.cause import Reduced
from bot.model.notes import Note, note
from bot.model.plan import Step
from bot.runner.build import Build
from bot.runner.causes.command import Invocation, contents, jobs_of, produce
from bot.runner.causes.kernels import as_text
from bot.runner.causes.reducer import Reducer, ReducerInput, as_test
from bot.runner.causes.routes import emitting_ir, ir_tools_of
from bot.runner.causes.traces import Failure
from bot.runner.checks.case import BuildSpec, Case
from bot.runner.checks.check import check

_IR = "reduced.ll"
_PINNED_FRAMES = 2


def reduce_crash(case: Case, bad: Build, good: Build | None, failure: Failure) -> tuple[Reduced | None, Note]:
    """`good` is a build that does not crash on the report's own test."""
    reducer, condition = Reducer(bad, good), _same_crash(failure)
    as_ir = [replace(one, condition=condition) for one in _as_ir(bad, good, failure)]
    as_source = [replace(one, condition=condition) for one in _as_source(bad, good, failure)]
    has_cvise = bool(as_source) and reducer.has_cvise()
    usable = [*as_ir, *(as_source if has_cvise else [])]
    passes = [replace(one, condition=f"{condition} && on_good") for one in usable if good]
    # Invalid code, which the good side rightly rejects.
    rejects = f"{condition} && {{ on_good 2>said; (($? == 1)) && ! grep -q 'Stack dump' said; }}"
    rejected = [replace(one, condition=rejects) for one in as_source if good and has_cvise]
    # An older release may be unable to read the newer one's IR until it is small.
    alone = [replace(one, good=()) for one in (as_ir if good else usable)]
    whole = next(filter(reducer.is_interesting, [*passes, *rejected, *alone]), None)
    if not whole:
        return None, note("no_cvise" if as_source and not has_cvise else "crash_not_isolated")
    small, finished = reducer.reduce(whole)
    test = as_test(small, whole, "-o /dev/null")
    good_commands = next((one.good for one in usable if one.bad == whole.bad), ())
    case = replace(case, shown=None) if _overflows(failure) else case
    why = _checked(case, test, bad, good, " | ".join(one.typed for one in good_commands))
    if why.code == "reduction_unconfirmed":
        return None, why
    return test, why if finished else note("cut_short", checked=why)


def _overflows(failure: Failure) -> bool:
    """Endless recursion fills the dump, and may end in any function."""
    return bool(re.search(r"^\s*#?255 ", failure.trace.said, re.MULTILINE))


def _same_crash(failure: Failure) -> str:
    """Bash that is true when the bad side ends as it did: the same message, pass and innermost frames."""
    said, crash = failure.trace.said, read_crash(failure.trace.said)
    marks = []
    if crash:
        marks += re.findall(r"""Running pass ['"][^'"<(\n]+['"<]""", said)[-1:]
        marks += () if _overflows(failure) else crash.frames[:_PINNED_FRAMES]
        marks += [part for text in (crash.assertion, crash.complaint) if text for part in fixed_parts(text)]
    tests = [f"grep -aqF -- {shlex.quote(mark)} said" for mark in marks if mark in said]
    tests = tests or [f"{'' if 'Stack dump' in said else '! '}grep -aq 'Stack dump' said"]
    is_silent = not crash and failure.trace.status > 128
    status = "$? > 128" if is_silent else "$? != 0 && $? != 124"
    return " && ".join([f"{{ on_bad 2>said; (({status})); }}", *tests])


def _as_ir(bad: Build, good: Build | None, failure: Failure) -> Iterator[ReducerInput]:
    call, job = failure.call, failure.job
    source = call.input_file
    if call.tool in ("opt", "llc") or (source or "").endswith((".ll", ".bc")):
        if (source or call.stdin) and (
            text := as_text(bad, contents(bad, call.folder, source or call.stdin or ""))
        ):
            yield _in_place(bad, good, call, _IR, text)
    elif job.arguments[:1] == ("-cc1",) and failure.trace.last:
        tools = ir_tools_of(bad, job.without("-emit-llvm"))
        for maker, made_by in _makers(bad, good, failure):
            for command, optimized in ((tools.opt, False), (tools.llc, True)):
                if command and (ir := produce(maker, emitting_ir(made_by, optimized=optimized), "whole.ll")):
                    reading = [command.plus(_IR)]
                    yield ReducerInput(_IR, ir, reading, reading if good else ())


def _makers(bad: Build, good: Build | None, failure: Failure) -> Iterator[tuple[Build, Invocation]]:
    """The good side's IR may crash the bad side too, and the good side can surely read it."""
    yield bad, failure.job
    if good:
        triple = failure.job.values_of("-triple")
        jobs = jobs_of(good, _for_the_good_side(bad, good, failure.call))
        yield from [(good, job) for job in jobs if job.compiles and job.values_of("-triple") == triple][:1]


def _as_source(bad: Build, good: Build | None, failure: Failure) -> Iterator[ReducerInput]:
    call, source = failure.call, failure.call.input_file
    if not source or source.endswith((".ll", ".bc")):
        return
    text, path = contents(bad, call.folder, source), PurePosixPath(call.folder, source)
    has_own_headers = re.search(rb'^\s*#\s*include\s*"', text, re.MULTILINE) and call.tool.startswith("clang")
    if has_own_headers:  # the test must stand alone
        flat = call.without("-[cS]|-emit-llvm|-fsyntax-only").plus("-E", "-P")
        text = produce(bad, flat, "flat") or text
    stops_early = {"-c", "-S", "-E", "-fsyntax-only"} & set(call.arguments) or not call.is_driver
    yield _in_place(bad, good, call if stops_early else call.plus("-c"), f"reduced{path.suffix}", text)


def _in_place(bad: Build, good: Build | None, call: Invocation, name: str, text: bytes) -> ReducerInput:
    """The report's own command, on a file of that name."""
    rest = call.without_output().without(rf"-|{re.escape(call.input_file or '-')}|-B/triage/.*")
    command = Invocation(rest.tool, (*rest.arguments, name))
    return ReducerInput(name, text, [command], [_for_the_good_side(bad, good, command)] if good else ())


def _for_the_good_side(bad: Build, good: Build, command: Invocation) -> Invocation:
    """A side's flags stand together, after the report's."""
    arguments, size = command.arguments, len(bad.flags)
    places = [at for at in range(len(arguments) - size + 1) if arguments[at : at + size] == bad.flags]
    if not places:
        return command
    return replace(
        command, arguments=(*arguments[: places[-1]], *good.flags, *arguments[places[-1] + size :])
    )


def _checked(case: Case, test: Reduced, bad: Build, good: Build | None, good_command: str) -> Note:
    """In new sandboxes, by the same check that gave the verdict."""
    with case.with_files({test.name: test.text.encode()}) as small:
        step = Step(command=f"{test.command} -o /dev/null")
        on_bad = check(small.with_steps([step]), BuildSpec(bad.toolchain.name))
        if on_bad.state != "shows":
            return note("reduction_unconfirmed", why=on_bad.reason)
        if not good:
            return note("still_crashes", bad=bad.label)
        step = Step(command=f"{good_command} -o /dev/null")
        on_good = check(small.with_steps([step]), BuildSpec(good.toolchain.name, role="good"))
    outcome = on_good.seen[-1] if on_good.seen else None
    if not outcome or outcome.outcome not in ("ok", "error"):
        return note("reduction_unconfirmed", why=on_good.reason)
    return note("still_crashes_and", bad=bad.label, good=outcome.summary)
