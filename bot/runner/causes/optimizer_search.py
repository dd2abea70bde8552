"""Find the optimizer's pass that changed the code.

One `opt` stops at an -opt-bisect-limit, and the other runs its whole pipeline on the result. The figure of
half-optimized code would mean nothing, but this code is always fully optimized.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

from bot.llvm.pass_logs import bisected_pass
from bot.model.affected_builds import State
from bot.model.notes import Note, note
from bot.runner.causes.command import SCRATCH, Invocation, bash, name_of, produce, run
from bot.runner.causes.ir_changes import describe_change
from bot.runner.causes.pass_search import Measure, accounts_for
from bot.runner.causes.routes import IrTools
from bot.runner.searches.bisection import narrow

# An attribute's arguments, as in `memory(argmem: read)` or `initializes((0, 4))`.
_ARGUMENTS = r"(\(([^()]|\([^()]*\))*\))?"
_MAX_UNKNOWN_WORDS = 16
_LOG = f"{SCRATCH}/passes"

Wording = Callable[[int | None], int | Note]


@dataclass(frozen=True)
class PassFinding:
    name: str | None
    evidence: list[Note]
    commands: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Splice:
    """`starter` begins on `ir`, and `finisher` takes over. Each gives its own value when it works alone."""

    starter: IrTools
    finisher: IrTools
    back_end: IrTools  # the newer side's, which reads the IR of both
    ir: bytes
    file: str  # what the commands call `ir`
    measure: Measure
    ends: tuple[int, int]  # the finisher's own value, and then the starter's
    # A newer release writes attributes and flags that an older one cannot read.
    unknown_words: list[str] = field(default_factory=list)

    def reversed(self) -> "Splice":
        return replace(
            self, starter=self.finisher, finisher=self.starter, ends=self.ends[::-1], unknown_words=[]
        )

    def stopped(self, limit: int) -> bytes | None:
        return replace(self.starter, opt=self.limited(limit)).optimize(self.ir)

    def limited(self, limit: int) -> Invocation:
        return self.starter.opt.plus(f"-opt-bisect-limit={limit}")

    def finished(self, ir: bytes | None) -> int | None:
        return self.measure(self.back_end.lower(self.finisher.optimize(self.readable(ir))))

    def state(self, value: int | None) -> State:
        """`shows` for the starter's own value."""
        if accounts_for(self.ends[0], value, *self.ends):
            return "shows"
        return "absent" if accounts_for(value, self.ends[1], *self.ends) else "unknown"

    def readable(self, ir: bytes | None) -> bytes | None:
        """Without the words at which the finisher's parser stops."""
        side, text = self.finisher.side, (ir or b"").decode("latin-1")
        while ir and len(self.unknown_words) <= _MAX_UNKNOWN_WORDS:
            for pattern in self.unknown_words:
                text = re.sub(pattern, r"\1", text, flags=re.MULTILINE)
            ir = text.encode("latin-1")
            parsed = run(side, Invocation("opt", ("-disable-output", side.hand_in("input.ll", ir))))
            if parsed.ok:
                return ir
            if not (word := self._word_at(text, parsed.stderr)) or word in self.unknown_words:
                break
            self.unknown_words.append(word)
        return None

    def _word_at(self, text: str, error: str) -> str | None:
        """As a pattern for both Python and `sed -E`."""
        if "@llvm.lifetime." in error:  # these hints lost an argument in release 22
            return r"^().*@llvm\.lifetime\..*"
        if not (place := re.search(r":(\d+):(\d+): error", error)):
            return None
        line, column = "".join(text.split("\n")[int(place[1]) - 1 :][:1]), int(place[2]) - 1
        word, before = re.match(r"[a-z]\w*", line[column:]), re.search(r"\b[a-z]+(?= $)", line[:column])
        if not word:
            return None
        if line[column + word.end() :].startswith(":"):  # a new kind of location in `memory(…)`
            return rf"(), {word[0]}: \w+"
        # `nuw` is new on some instructions, and must stay on the others.
        after = before[0] if before and word[0] in ("nuw", "nsw") else ""
        return rf"({after}) {word[0]}\b{_ARGUMENTS}"

    def command(self, limit: int) -> str:
        stopping = f"{self.limited(limit).shown(self.starter.side)} <{self.file} 2>/dev/null"
        script = "; ".join(rf"s/{pattern}/\1/g" for pattern in self.unknown_words)
        rest = [(self.finisher.opt, self.finisher.side), (self.back_end.llc, self.back_end.side)]
        cleaning = [f"sed -E {shlex.quote(script)}"] if script else []
        return " | ".join([stopping, *cleaning, *(tool.shown(side) for tool, side in rest if tool)])


def find_optimizer_pass(splice: Splice, told: Wording) -> PassFinding:
    """The finisher makes up for what the starter omits, so only the side that does more can start."""
    unconfirmed = None
    for one in (splice, splice.reversed()):
        if (found := _search(one, told)) and found.name:
            return found
        unconfirmed = unconfirmed or found
    return unconfirmed or PassFinding(None, [note("optimizers_not_bracketed")])


def _search(splice: Splice, told: Wording) -> PassFinding | None:
    side = splice.starter.side
    listing = splice.limited(-1).plus(side.hand_in("input.ll", splice.ir)).writing("output").script(side.root)
    passes = bash(side, f"{listing} 2>{_LOG}; grep -ac '^BISECT: running' {_LOG}").stdout.strip()

    @cache
    def value(limit: int) -> int | None:
        return splice.finished(splice.stopped(limit))

    if (
        not passes.isdigit()
        or splice.state(value(int(passes))) != "shows"
        or splice.state(value(0)) != "absent"
    ):
        return None
    low, high = narrow(int(passes) + 1, lambda limit: splice.state(value(limit)))
    ran = bisected_pass(bash(side, f"grep -am1 '^BISECT: running pass ({high}) ' {_LOG}").stdout)
    if high - low > 1 or not ran:
        return None
    name, commands = name_of(side, ran), [splice.command(low), splice.command(high)]
    labels = {"starter": side.label, "finisher": splice.finisher.side.label}
    evidence = [
        note("optimizers_bracketed", name=name, before=told(value(low)), after=told(value(high)), **labels)
    ]

    # The same pass may be at work on both sides, and only its input or its place may differ.
    before = splice.readable(splice.stopped(low))
    own, other = (_by_itself(tools, name, before) for tools in (splice.starter, splice.finisher))
    with_own, with_other = splice.finished(own), splice.finished(other or before)
    if (splice.state(with_own), splice.state(with_other)) != ("shows", "absent"):
        return PassFinding(None, [*evidence, note("pass_may_be_the_same", name=name)], commands)
    code = "pass_differs" if other else "pass_is_on_one_side"
    evidence.append(note(code, name=name, own=told(with_own), other=told(with_other), **labels))
    step = (splice.stopped(low), splice.stopped(high))
    if change := describe_change(side, step, other or before, own):
        evidence.append(note("ir_change", change=change, **labels))
    return PassFinding(name, evidence, commands)


def _by_itself(tools: IrTools, name: str, ir: bytes | None) -> bytes | None:
    command = tools.opt.without("-passes=.*").plus(
        f"-passes={name}", tools.side.hand_in("input.ll", ir or b"")
    )
    return produce(tools.side, command, "output")
