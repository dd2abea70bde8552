"""Whether two crashes are one. Reruns, rechecks, the reducer and links between reports all ask here."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from bot.llvm.pass_logs import Pass
from bot.llvm.pipeline import runs_before, same_pass, stage_of
from bot.model.facts import Crash

Match = Literal["same", "different", "unknown"]

# How near the top of two stacks a shared function must be. Inlining drops a frame or two.
_SITES = 3
# A release build's stack names only exported functions, so a short one proves nothing.
_ENOUGH_FRAMES = 5
_TEMPLATE_ARGUMENTS = re.compile(r"<.*>")
# Casts, containers, allocators, walkers and queries about a type fail on behalf of whoever called them.
_HELPER = re.compile(
    r"""
      std:: | __(?!kmp|tgt) | __kmp_(?:debug_assert|fatal|abort) | _[A-Z] | operator | decltype | backtrace
    | mem(?:cpy|move|set|cmp) | strlen | (?:malloc|free|c?alloc|realloc)$ | get_sysdep_segment_value
    | syscall$ | RaiseException
    | .*(?:_handler|report_bad_alloc_error|[<>].*)$
    | (?:\w+::)*(?:(?:dyn_)?cast\w*|isa\w*|get(?:As)?|castAs|Visit|visit|operator.*)$
    | clang::(?:QualType::|ASTContext::get(?:Type(?:Info|Size|Align)|PreferredTypeAlign))
    | Evaluate(?:InPlace)?$
    | llvm::(?:AP(?:S?Int|Float)|Small|Dense|ArrayRef|String|Pointer|Cast|function_ref|\w*ip?list|detail)
    """,
    re.VERBOSE,
)
# From here outwards, a stack is the same whichever pass went wrong.
_DRIVER = re.compile(
    r"Pass(?:Manager|Model|Adaptor)|Verifier(?:Legacy)?Pass|MachineFunctionPass::|CannotYetSelect|foldHook"
)
# The frames below nearly every crash.
_OUTER = re.compile(
    r"clang::(?:Parser::|ParseAST|\w*Action::|CompilerInstance|ExecuteCompiler|driver::|BackendConsumer)"
    rf"|cc1_main|ExecuteCC1|clang_main|callback_fn|optMain|compileModule|{_DRIVER.pattern}"
)
# What is printed after the error that matters, whatever that was.
_AFTERMATH = re.compile(
    r"exit (?:code|status)|aborted due to|verification of lowering|Broken \w+ found|machine code errors"
    r"|^UNREACHABLE executed|^aborting$"
)
# The node, intrinsic or opcode that instruction selection stopped at.
_UNSELECTED = re.compile(
    r"""Cannot\ select:\ (?:.*?intrinsic\ %?|.*?=\ )(?P<node>[\w:.]*\w)
      | (?:unable\ to\ \w+\ instruction|cannot\ select):.*?\b(?P<opcode>G_\w+)
        (?:.*?\(@(?P<callee>[\w.]+))?""",
    re.VERBOSE,
)
_TYPE = r"(?:(?:nx)?v\d+)?(?:[ifsp]|bf)\d+"
# What changes with the test, the machine or the run.
_PARTICULARS = re.compile(
    rf"""\(in\ function.* | \bin\ function:?\ \S+ | \S*[/\\]\S*\.\w+ | \b\w+\.(?:c|cpp|ll|bc|o)\b
      | \b0x[0-9a-fA-F]+ | [%@$][\w.]+ | \b\d\w*
      | \b{_TYPE}\b | \b[A-Za-z]{{1,4}}\d+(?:_[A-Za-z]{{1,4}}\d+)*\b  # a type or a register
    """,
    re.VERBOSE,
)
_EXPLAINED = re.compile(r'(.*?)(?:&& ?|^!)"(.+)"\)*')
# A shorter beginning fits too many messages.
_ENOUGH_WORDS = 3
_ENOUGH_NAMES = 5


def match(wanted: Crash, seen: Crash, *, compiled_out: bool = False) -> Match:
    """`compiled_out`: `wanted` is a failed assertion, and the build that gave `seen` has no assertions.

    Such a build runs on past the fault, so it may die in the same place or later, but never earlier.
    """
    if wanted == Crash():
        return "unknown"
    ours, theirs = message_of(wanted), message_of(seen)
    if ours and theirs:
        if same_message(ours, theirs):
            # An assertion in a public header, such as a failed cast's, has callers all over the compiler.
            is_common = (wanted.file or "").startswith("include/")
            return "different" if is_common and _match_place(wanted, seen) == "different" else "same"
        if not compiled_out or (wanted.complaint and seen.complaint):
            return "different"
    place = _match_place(wanted, seen)
    if not compiled_out or place == "same":
        return place
    if runs_before(seen, wanted):
        return "different"
    if is_verifier_error(seen):
        # A verifier finds what a pass broke. Nothing ties it to an assertion in an unknown place.
        return "unknown" if stage_of(wanted) or is_verifier_error(wanted) else "different"
    if seen.assertion and not is_out_of_memory(seen):  # it stopped on purpose, somewhere else
        return "different"
    if runs_before(wanted, seen):
        return "unknown"
    is_one_stage = stage_of(wanted) == stage_of(seen)
    is_elsewhere = _are_other_passes(wanted, seen) or (is_one_stage and _are_other_stacks(wanted, seen))
    return "different" if is_elsewhere else "unknown"


def is_repeat(first: Crash, again: Crash) -> bool:
    """For two runs of one build, whose stacks can be compared exactly."""
    places = [(crash.pass_name, crash.frames[:1]) for crash in (first, again)]
    # An offload compilation's fatal error has no stack, and llc's has one.
    if (None, ()) in places and places[0] != places[1]:
        return match(first, again) == "same"
    return places[0] == places[1] and match(first, again) != "different"


def _match_place(wanted: Crash, seen: Crash) -> Match:
    ours, theirs = crash_sites(wanted.frames), crash_sites(seen.frames)
    if same_pass(wanted.pass_name, seen.pass_name):
        return "same"
    if any(is_same_function(one, other) for one in ours for other in theirs):
        return "same"
    if _are_other_passes(wanted, seen) or runs_before(seen, wanted):
        return "different"
    if stage_of(wanted) == "ir_generation" and runs_before(wanted, seen) and not seen.assertion:
        return "unknown"  # the front end either dies on the invalid IR that it makes, or hands it on
    if wanted.stage and seen.stage and wanted.stage != seen.stage and not is_verifier_error(seen):
        return "different"
    return "different" if _are_other_stacks(wanted, seen) else "unknown"


def _are_other_stacks(wanted: Crash, seen: Crash) -> bool:
    """Two long stacks with no function in common, apart from those that any crash has."""
    if any(Pass(crash.pass_name or "").is_messenger for crash in (wanted, seen)):
        return False
    ours, theirs = _own_frames(wanted), _own_frames(seen)
    return min(len(ours), len(theirs)) >= _ENOUGH_FRAMES and not ours & theirs


def shared_frames(one: Crash, other: Crash) -> set[str]:
    return _own_frames(one) & _own_frames(other)


def _own_frames(crash: Crash) -> set[str]:
    return {_TEMPLATE_ARGUMENTS.sub("", one) for one in crash.frames if not _OUTER.search(one)}


def _are_other_passes(wanted: Crash, seen: Crash) -> bool:
    """A verifier, a printer or a pass manager dies for another pass's fault, so its name tells nothing."""
    names = (wanted.pass_name, seen.pass_name)
    return all(name and not Pass(name).is_messenger for name in names) and not same_pass(*names)


def message_of(crash: Crash) -> str | None:
    """The verifier's complaint or the crash's own message, unless any crash could end with that."""
    message = crash.complaint or crash.assertion
    return message if message and is_telling(message) else None


def is_verifier_error(crash: Crash) -> bool:
    return bool(re.search(r"Broken \w+ found|Bad machine code|machine code errors", crash.assertion or ""))


def is_out_of_memory(crash: Crash | None) -> bool:
    return bool(crash and "out of memory" in (crash.assertion or "").lower())


def same_message(one: str, other: str) -> bool:
    """Numbers, types, registers, addresses and paths do not count. Any other word does."""
    if all("out of memory" in message.lower() for message in (one, other)):
        return True
    if (ours := _unselected(one)) and (theirs := _unselected(other)):
        return ours == theirs
    first, second = _EXPLAINED.fullmatch(one), _EXPLAINED.fullmatch(other)
    if first and second and _is_part(_words(first[2]), _words(second[2])):
        # Releases rename what an assertion tests, and keep its explanation.
        names, others = set(_words(first[1])), set(_words(second[1]))
        return 2 * len(names & others) >= len(names | others)
    if not (first or second) and _is_renamed_condition(one, other):
        return True
    return one == other or _is_part(_words(one), _words(other))


def _is_renamed_condition(one: str, other: str) -> bool:
    """Two long comparisons that differ in a variable or two, and end alike."""
    ours, theirs = _words(one), _words(other)
    shared = len({*ours} & {*theirs})
    is_long = shared >= max(_ENOUGH_NAMES, 0.65 * max(len({*ours}), len({*theirs})))
    return " == " in one and " == " in other and is_long and ours[-1] == theirs[-1]


def _is_part(one: list[str], other: list[str]) -> bool:
    shorter, longer = sorted((one, other), key=len)
    if len(shorter) < _ENOUGH_WORDS:
        return bool(shorter) and shorter == longer
    # Reporters cut a message short, or go on with a sentence of their own.
    return shorter in (longer[: len(shorter)], longer[-len(shorter) :])


def fixed_parts(message: str) -> list[str]:
    """The pieces of a message that stay when its test is made smaller."""
    if found := _UNSELECTED.search(message):
        return [found[0].partition(":")[0], *_unselected(message)]
    pieces = (piece.strip() for piece in _PARTICULARS.split(message))
    return [piece for piece in pieces if _words(piece)]


def _unselected(message: str) -> list[str]:
    """Without the types at the end of an overloaded intrinsic's name."""
    found = _UNSELECTED.search(message)
    return [re.sub(rf"(?:\.{_TYPE})+$", "", name) for name in found.groups() if name] if found else []


def _words(message: str) -> list[str]:
    return re.findall(r"[a-z_]\w*", _PARTICULARS.sub(" ", message).lower())


def crash_sites(frames: Sequence[str]) -> list[str]:
    """The innermost functions that are particular to this crash, as `Class::method`."""
    names = (_TEMPLATE_ARGUMENTS.sub("", frame) for frame in frames)
    own = takewhile(lambda name: not _DRIVER.search(name), names)
    telling = ("::".join(name.split("::")[-2:]) for name in own if not _HELPER.match(name))
    return list(dict.fromkeys(telling))[:_SITES]


def is_same_function(one: str, other: str) -> bool:
    """A debugger may leave out the class or namespace that a symbolizer gives."""
    return one == other or one.endswith(f"::{other}") or other.endswith(f"::{one}")


def is_telling(message: str) -> bool:
    return not _AFTERMATH.search(message)
