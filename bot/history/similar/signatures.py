"""The parts of a failure that two reports of one bug have in common, and other reports lack."""

import re
from collections.abc import Sequence
from itertools import takewhile

from bot.history.similar.words import IDENTIFIER

# How near the top of two stacks a shared function must be. Inlining drops a frame or two.
_SITES = 3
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
# What is printed after the error that matters, whatever that was.
_AFTERMATH = re.compile(
    r"exit (?:code|status)|aborted due to|verification of lowering|Broken \w+ found|machine code errors"
    r"|^UNREACHABLE executed"
)
_ERROR = re.compile(r"(?:rror|atal) {0,4}: +(.{10,200})")
_FILE_AND_LINE = r"(?P<file>\w{1,60}\.(?:cpp|h|inc))(?::|\(|#L)(?P<line>\d{1,6})"
_FAILED_AT = (
    re.compile(rf"(?:Assertion failure|UNREACHABLE executed) at (?:\S{{0,300}}[/\\])?{_FILE_AND_LINE}"),
    re.compile(rf"[/\\ ]{_FILE_AND_LINE}: [^\n]{{0,1000}}Assertion"),
)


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


def is_same_message(one: str, other: str) -> bool:
    """Reporters cut a message short, and its names change over the years. Its end says what went wrong."""
    shorter, longer = sorted((IDENTIFIER.findall(message) for message in (one, other)), key=len)
    shared = len({*shorter} & {*longer})
    is_reworded = shared >= max(4, 0.65 * len({*longer})) and shorter[-1] == longer[-1]
    return one == other or is_reworded or shared == len({*shorter}) >= 3


def first_error(text: str) -> str | None:
    """Later errors mostly follow from the first."""
    return next(filter(is_telling, (found[1].strip() for found in _ERROR.finditer(text))), None)


def failed_at(text: str) -> tuple[str, str] | None:
    """The source file and the line of the assertion that a text quotes."""
    found = next(filter(None, (pattern.search(text) for pattern in _FAILED_AT)), None)
    return (found["file"], found["line"]) if found else None


def names_place(text: str, file: str, line: str) -> bool:
    return bool(re.search(rf"\b{re.escape(file)}(?::|\(|#L){line}\b", text))


def is_raised_for_others(text: str, file: str) -> bool:
    """An assertion in a public header, such as a failed cast's, has callers all over the compiler."""
    return bool(re.search(rf"include[/\\]\S{{0,100}}\b{re.escape(file)}", text))
