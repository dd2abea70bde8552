"""What a run on OpenMP's host plugin says of a problem that was reported on a GPU.

The plugin has one team and can read unmapped memory. So a pass proves nothing, and a program may fail there
for a reason of its own.
"""

import re
from dataclasses import replace

from bot.llvm.program_output import SEGMENTATION_FAULT, telling_messages
from bot.model.affected_builds import State
from bot.model.expectation import ReportedOutput
from bot.model.notes import Note, note
from bot.model.result import Processor
from bot.runner.checks.answer import Answer, shows, unknown
from bot.runner.checks.case import Case
from bot.runner.checks.observation import Observation

_SEGMENTATION_FAULT_STATUS = 139
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


def with_processor(answer: Answer, case: Case) -> Answer:
    """Says where offloaded code ran. Where the plugin stood in for a GPU, the answer is judged anew."""
    bench, has_run = case.bench, any(one.built and one.behaviours for one in answer.seen) or answer.pairs
    offloads = any("/libomptarget" in path for run in answer.runs for path in run.runtimes)
    ran_on: Processor | None = None
    if has_run and bench.gpu:
        ran_on = "gpu"
    elif offloads and (case.on_host or not bench.vendor):
        ran_on = "host"
    answer = replace(answer, ran_on=ran_on)
    return _judge(answer, case) if case.on_host else answer


def state_on_this_machine(answer: Answer) -> State:
    """For a bisection, which looks only for the failure that it saw here. A pass clears a build of that."""
    return "absent" if answer.reason.code == "passes_on_host" else answer.state


def _judge(answer: Answer, case: Case) -> Answer:
    if not answer.seen or answer.seen[-1].obstacle:
        return answer
    *baseline, seen = answer.seen
    said, is_output = case.expect.printed or ReportedOutput(), case.expect.type == "output"
    before = None
    if baseline:
        also = as_reported(said, baseline[0], [], is_output=True)
        before = shows(also) if also else unknown(note("passes_on_host", side=baseline[0].label), "untested")

    if not (seen.built and answer.ran_on):
        found = unknown(seen.told("nothing_ran_on_host"), "untested")
    elif why := as_reported(said, seen, baseline, is_output=is_output):
        found = shows(why)
        if before and before.state == "shows" and answer.runs[0].role == "good":
            found = unknown(note("good_shows_it_too", reason=why, side=baseline[0].label))
    elif case.expect.type == "hang" and answer.state == "shows":
        found = shows(note("on_host", what=answer.reason))
    elif seen.outcome != "ok" or answer.state == "shows":
        found = unknown(note("fails_otherwise_on_host", what=answer.reason), "untested")
    else:
        found = unknown(note("passes_on_host", side=seen.label), "untested")
    return replace(
        answer, state=found.state, reason=found.reason, doubt=found.doubt, kind=None, of_the_baseline=before
    )


def as_reported(
    said: ReportedOutput, seen: Observation, baseline: list[Observation], *, is_output: bool
) -> Note | None:
    if statuses := [one.status for one in seen.behaviours if one.status]:
        lines = telling_messages(seen.log.splitlines()[1:])
        lines += [SEGMENTATION_FAULT] if _SEGMENTATION_FAULT_STATUS in statuses else []
        for message in said.messages:
            if any(re.search(rf"(?<!\w){re.escape(message)}(?!\w)", line) for line in lines):
                return note("message_on_host", side=seen.label, message=message[:120])
    if not is_output or seen.program_died:
        return None
    working = [one for one in baseline if one.built and one.behaviours and not one.program_died]
    is_sure = said.is_surely_wrong and not any(_prints(seen, text) for text in said.right)
    for text in said.wrong:
        is_enough = is_sure and _is_unambiguous(seen, text, has_right=bool(said.right))
        if _prints(seen, text) and (is_enough or any(not _prints(one, text) for one in working)):
            return note("output_on_host", side=seen.label, output=text[:120])
    return None


def _is_unambiguous(seen: Observation, text: str, *, has_right: bool) -> bool:
    """A right output may hold the same number elsewhere, or the same lines and one that the report misses."""
    lines = [line for one in seen.behaviours for line in one.lines if line and line.strip()]
    if _NUMBER.fullmatch(text):
        return sum(bool(_NUMBER.search(line)) for line in lines) <= 1
    return has_right or len(lines) <= len(text.splitlines())


def _prints(seen: Observation, text: str) -> bool:
    """A bare number may be the last of a line, or the exit status. An unsteady line stands for any one."""
    lines = [line if line is None else line.split() for one in seen.behaviours for line in one.lines]
    if _NUMBER.fullmatch(text):
        numbers = [number for line in lines for number in _NUMBER.findall(" ".join(line or ()))[-1:]]
        return float(text) in [*map(float, numbers), *(one.status for one in seen.behaviours if one.status)]
    wanted = [line.split() for line in text.splitlines()]
    if len(wanted) == len(lines) and any(lines):
        return all(line in (None, other) for line, other in zip(lines, wanted, strict=True))
    return all(line in lines for line in wanted)
