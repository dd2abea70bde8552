"""A crash's signature: its message, the running stage and pass, and the innermost frames."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice

from bot.llvm.symbols import kernel_name
from bot.model.facts import Crash, CrashStage

_MAX_FRAMES = 30
# In order of how much they tell. Each is tried only where its literal occurs.
_MESSAGES = [
    (literal, re.compile(pattern))
    for literal, pattern in (
        (" failed", r"Assertion [`'‘\"](.{1,1000}?)['’`\"] failed"),
        ("Assertion failed: ", r"Assertion failed: \((.{1,1000}?)\), function "),
        (", file ", r"Assertion failed: (.{1,1000}?), file "),
        ("Assertion failure at", r"Assertion failure at [\w.]{1,80}\(\d+\): (.{1,300}?)\.?(?:\n|$)"),
        ("Bad machine code", r"\*\*\* (Bad machine code: .{1,300}?) \*\*\*"),
        ("\nUNREACHABLE executed", r"(?m)^([A-Za-z][^\n$]{1,200})\nUNREACHABLE executed"),
        ("UNREACHABLE executed", r"(UNREACHABLE executed(?: at \S{1,300}?(?=:\d))?)"),
        ("`LLVM ERROR: ", r"(?<!`)`LLVM ERROR: ([^`\n]{1,300})`"),
        ("LLVM ERROR: ", r"LLVM ERROR: (.{1,300})"),
        ("error in backend: ", r"error in backend: (.{1,300})"),
        ("fatal internal error: ", r"fatal internal error: (.{1,300}?)(?: failed)? at \S{1,300}\(\d+\)"),
        ("Assertion failure at", r"(Assertion failure at [\w.]{1,80})\(\d+\)"),
    )
]
_PASS = re.compile(r"Running pass ['\"]([^\n]{1,300}?)['\"] on ")
_FRAME = re.compile(
    r"""\n[ \t*>]{0,8}(?:
        \#\d{1,3}\ {1,4}0x[0-9a-fA-F]{1,16}\ (?:in\ )?                   # llvm-symbolizer, gdb, sanitizers
      | \d{1,3}\ {1,4}\S{1,100}\s{1,60}0x[0-9a-fA-F]{8,16}\              # no symbolizer, and macOS
      | frame\ \#\d{1,3}:\ 0x[0-9a-f]{1,16}\ [^`\n]{1,100}`              # lldb
      | \#\d{1,3}\ \ ?(?=[\w:~]{1,200}(?:\ ?\(|<))                       # gdb, for an inlined call
      | 0x[0-9A-F]{8,16}[ ,](?:\([^()\n]{1,100}\)|[^\n]{1,200}?\(s\)),\  # Windows
      | /[^\s(]{1,200}\((?=_Z)                                           # glibc's backtrace()
    )(?P<function>[A-Za-z_(][^\n]{0,400})""",
    re.VERBOSE,
)
_AFTER_NAME = re.compile(r" (?:\(|/|[A-Za-z]:\\|\.\./|\+ |at |from |\S+\.(?:c|cpp|h|cc|inc|o|S):\d)|\+0x")
_HANDLER = re.compile(
    r"""
      (?:llvm::)?(?:sys::|CrashRecovery|PrintStackTrace|SignalHandler|RunSignalHandlers|report_fatal
        |llvm_unreachable|reportFatal)
    | _*(?:GI_+)?(?:restore_rt|sigtramp|sigaction|pthread_kill|pthread_sig|raise|abort|assert|gsignal
        |libc_|kernel_|nl_load|clone)
    | (?:LLVMErrorHandler|HandleAbort|main|_?start|err|Fortran::common::die)$ | \S+\.(?:c|cpp|h|o):\d
    """,
    re.VERBOSE,
)
_VOLATILE = re.compile(r"0x[0-9a-fA-F]+: |\bt\d+: |(?<= )(?:/[\w.+-]+)+/")
_OPERANDS = re.compile(r"(Cannot select: .*?= [\w:]+).*")
_FILE = re.compile(
    r"\b((?:lib|include)[/\\][\w/\\.-]{1,200}\.(?:cpp|h|inc))(?::\d+: [^\n]{0,1000}Assertion|:\d+!|, line \d)"
)
# The verifier prints its complaint, then the values concerned, and at last the fatal error.
_COMPLAINT = re.compile(
    r"^([A-Za-z][^\n]{9,200})\n(?:(?:[ %@!]|\w+\*? [%@]|in function ).*\n){1,200}.*Broken \w+ found",
    re.MULTILINE,
)
# The lines of a stack dump. The first that fits wins, since the parser's line stays in every dump of clang.
_STAGES: dict[CrashStage, re.Pattern[str]] = {
    "optimizer": re.compile(r'\d\.\s+(?:Optimizer|Per-\w+ optimization|Running pass ")|arguments: \S*\bopt '),
    "backend": re.compile(r"\d\.\s+(?:Code generation|Running pass '[^\n]{1,300}' on )"),
    "ir_generation": re.compile(r"LLVM IR generation|Generating code for declaration"),
    "parser": re.compile(r"current parser token|at annotation token"),
}


def read_crash(text: str) -> Crash | None:
    """The signature in a compiler's output, or in a report that quotes it. None if it shows no crash."""
    message = crash_message(text)
    passes = _PASS.findall(text)
    # Recursion repeats a frame.
    frames = tuple(name for name, _ in islice(groupby(_frames(text)), _MAX_FRAMES))
    if not (message or passes or frames or "Stack dump:" in text or "PLEASE submit a bug report" in text):
        return None
    return Crash(
        assertion=_stable(message[1]) if message else None,
        pass_name=passes[-1].partition("<")[0] if passes else None,
        frames=frames,
        stage=_stage(text),
        file=file[1].replace("\\", "/") if message and (file := _FILE.search(text)) else None,
        complaint=found[1] if "Broken " in text and (found := _COMPLAINT.search(text)) else None,
    )


def crash_message(text: str) -> re.Match[str] | None:
    matches = (pattern.search(text) for literal, pattern in _MESSAGES if literal in text)
    return next(filter(None, matches), None)


def _stage(text: str) -> CrashStage | None:
    return next((stage for stage, line in _STAGES.items() if line.search(text)), None)


def _stable(message: str) -> str:
    """Without the addresses, node numbers and build folders that differ between two runs."""
    return _OPERANDS.sub(r"\1", _VOLATILE.sub("", " ".join(message.split())))


def _frames(text: str) -> Iterator[str]:
    for frame in _FRAME.finditer(f"\n{text}"):
        function = frame["function"].replace("(anonymous namespace)::", "")
        if not function.startswith("(") and (
            name := _function_name(_AFTER_NAME.split(function, maxsplit=1)[0])
        ):
            yield name


@lru_cache(maxsize=4096)
def _function_name(signature: str) -> str | None:
    """None for the frames that every crash has."""
    name = kernel_name(signature.removesuffix("()"))  # Windows adds these to a mangled name too
    return None if _HANDLER.match(name) else name
