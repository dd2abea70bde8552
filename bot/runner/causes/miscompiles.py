"""The first pass whose running makes a program misbehave, found with -opt-bisect-limit."""

import re

from bot.llvm.pass_logs import bisected_pass
from bot.model.affected_builds import State
from bot.model.cause import Cause
from bot.model.notes import note
from bot.runner.build import STATE, Build
from bot.runner.causes.command import Invocation, bash, name_of
from bot.runner.causes.failures import stage_of_pass
from bot.runner.checks.answer import Answer
from bot.runner.checks.case import Case
from bot.runner.checks.failure import judge_failure
from bot.runner.checks.steps import gpu_turn, observe
from bot.runner.checks.wrong_result import judge_behaviour, run_again
from bot.runner.searches.bisection import narrow

_LOGS = f"{STATE}/limited"
_COUNT = re.compile(r"^(\w+):(\d{1,9})$", re.MULTILINE)
_UNLIMITED = -1
_CONFIRMATIONS = 2


def explain_misbehaviour(case: Case, side: Build, deciding: Answer) -> Cause:
    """The passes of all the program's compilations are taken as one sequence."""

    def state(limits: dict[str, int]) -> State:
        side.reset()
        side.hand_in("limits", "".join(f"{key} {limit}\n" for key, limit in limits.items()).encode())
        with gpu_turn(case.bench):
            seen = observe(side, case)
            if case.expect.type == "output":
                return judge_behaviour(deciding.seen[0], run_again(case, side, seen), pinned=True).state
        hang_seconds = case.bench.settings.limits.hang_seconds
        return judge_failure(case.expect, seen, case.shown, hang_seconds).state

    if state({"other": _UNLIMITED}) != "shows":
        return Cause(evidence=(note("did_not_show_again"),))
    # Each process that runs passes numbers them from one; see inside/limited.sh.
    counts = bash(side, f"cd {_LOGS} && for key in $(cat order); do grep -acH '^BISECT: running' $key; done")
    compilations = {key: int(passes) for key, passes in _COUNT.findall(counts.stdout)}

    def probe(position: int) -> State:
        return state(_limits(compilations, position))

    if (without := probe(0)) != "absent":
        return Cause(evidence=(note("wrong_without_passes" if without == "shows" else "passes_are_needed"),))
    last_right, first_wrong = narrow(sum(compilations.values()) + 1, probe)
    is_steady = first_wrong - last_right == 1 and all(
        probe(last_right) == "absent" and probe(first_wrong) == "shows" for _ in range(_CONFIRMATIONS)
    )
    if not is_steady:
        return Cause(evidence=(note("no_steady_boundary"),))
    return _cause(side, _limits(compilations, first_wrong))


def _limits(compilations: dict[str, int], position: int) -> dict[str, int]:
    """The pass limit of each compilation up to the one that holds the position. Later ones run no pass."""
    limits = {}
    for key, passes in compilations.items():
        if position > 0:
            limits[key] = position if position <= passes else _UNLIMITED
        position -= passes
    return limits | {"other": 0}


def _cause(side: Build, limits: dict[str, int]) -> Cause:
    """The sandbox holds the logs of the run with these limits."""
    key, number = list(limits.items())[-2]
    lines = f"sed -n '/Executing Pass/h; /^BISECT: running pass ({number}) /{{H;x;p;q}}' {_LOGS}/{key}"
    ran = bisected_pass(bash(side, lines).stdout)
    record = side.read(f"state/limited/{key}.call", 1000).strip()
    call = next((one for one in side.calls() if one.record == record), None)
    if not (ran and call):
        return Cause(evidence=(note("no_steady_boundary"),))
    name, command = name_of(side, ran), Invocation.recorded(side, call)
    return Cause(
        stage=stage_of_pass(command, ran),
        pass_name=name,
        evidence=(
            note("first_wrong_pass", name=name, number=number, before=number - 1),
            note("may_only_expose"),
        ),
        commands=tuple(command.plus_llvm(f"-opt-bisect-limit={n}").shown(side) for n in (number - 1, number)),
    )
