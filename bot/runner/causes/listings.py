"""The stage behind emitted lines that the report shows as wrong, or that lack what it expects."""

from dataclasses import replace

from bot.llvm.pass_logs import passes_run
from bot.model.cause import Cause
from bot.model.expectation import ExpectedListing
from bot.model.notes import note
from bot.runner.build import Build
from bot.runner.causes.command import Invocation, name_of, run
from bot.runner.causes.failures import STAGE_OF_TOOL
from bot.runner.causes.routes import route_of
from bot.runner.causes.stage_search import CodeDifference, find_stage
from bot.runner.causes.traces import tracing
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import Case
from bot.runner.checks.emitted import judge_lines
from bot.runner.checks.observation import Behaviour
from bot.runner.checks.steps import observe

# The pass manager adds these to any loop pass.
_PREPARATIONS = ("LoopSimplifyPass", "LCSSAPass")


def explain_lines(
    case: Case, expect: ExpectedListing, bad: Build, good: Build | None, deciding: Answer
) -> Cause:
    calls = _calls(case, bad)
    if len(calls) != 1:
        return Cause(evidence=(note("several_commands"),))
    call = calls[0]
    if call.tool in STAGE_OF_TOOL:
        alone = Cause(stage=STAGE_OF_TOOL[call.tool], evidence=(note("only_tool", tool=call.tool),))
        return _with_its_only_pass(bad, call, alone) if call.tool == "opt" else alone
    good_route = good and next((route_of(good, one) for one in _calls(case, good)), None)
    if not (good_route and (bad_route := route_of(bad, call))):
        return Cause(evidence=(note("nothing_to_cross"),))

    def measure(code: bytes | None) -> int | None:
        printed = Behaviour(0, tuple((code or b"").decode(errors="replace").splitlines()))
        baseline = deciding.seen[0] if len(deciding.seen) > 1 else None
        seen = replace(deciding.seen[-1], behaviours=(printed,))
        return {"absent": 0, "shows": 1}.get(judge_lines(expect, baseline, seen, case.shown).state)

    words = (note("lines_are_right"), note("lines_are_wrong"))
    return find_stage(
        CodeDifference(good_route, bad_route, measure, 0, 1, note("the_emitted_lines"), words.__getitem__)
    )


def _calls(case: Case, side: Build) -> list[Invocation]:
    side.reset(device="keep")
    observe(side, case)
    return [Invocation.recorded(side, call) for call in side.calls()]


def _with_its_only_pass(side: Build, call: Invocation, cause: Cause) -> Cause:
    """In a longer pipeline, the pass that completes the wrong lines is often only tidying up."""
    ran = passes_run(run(side, tracing(call)).stderr)
    own = {one for one in ran if not one.is_messenger and one.name not in _PREPARATIONS}
    if len(own) != 1:
        return cause
    name = name_of(side, own.pop())
    evidence = (note("only_pass", name=name),)
    return Cause(stage=cause.stage, pass_name=name, evidence=evidence, commands=(tracing(call).shown(side),))
