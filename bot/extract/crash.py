"""A crash's signature: the failed assertion, the running pass and the innermost frames."""

import re
from collections.abc import Iterator
from itertools import islice

from bot.extract.facts import Crash
from bot.extract.symbols import kernel_name

_MAX_FRAMES = 30
# In order of how much they tell. Each is tried only where its literal occurs.
_MESSAGES = [
    (literal, re.compile(pattern))
    for literal, pattern in (
        ("Assertion", r"Assertion [`'‘](.{1,1000}?)['’`] failed"),
        ("Assertion failed: ", r"Assertion failed: \((.{1,1000}?)\), function "),
        ("Assertion failed: ", r"Assertion failed: (.{1,1000}?), file "),
        ("Assertion failure at", r"Assertion failure at [\w.]+\(\d+\): (.{1,300}?)\.?(?:\n|$)"),
        ("Bad machine code", r"\*\*\* (Bad machine code: .{1,300}?) \*\*\*"),
        ("UNREACHABLE executed", r"(?m)^(?!.{0,300}(?:```|\$ ))(.{1,300})\nUNREACHABLE executed"),
        ("UNREACHABLE executed", r"(UNREACHABLE executed(?: at \S{1,300}?(?=:\d))?)"),
        ("LLVM ERROR: ", r"LLVM ERROR: (.{1,300})"),
        ("error in backend: ", r"error in backend: (.{1,300})"),
        ("fatal internal error: ", r"fatal internal error: (.{1,300}?)(?: failed)? at \S+\(\d+\)"),
        ("Assertion failure at", r"(Assertion failure at [\w.]+)\(\d+\)"),
    )
]
_PASS = re.compile(r"Running pass ['\"]([^\n]{1,300}?)['\"] on ")
_FRAME = re.compile(
    r"""^[ \t*]{0,8}(?:
        \#\d{1,3}\ +0x[0-9a-fA-F]+\ (?:in\ )?                # LLVM's symbolizer, gdb and the sanitizers
      | \d{1,3}\ +\S{1,100}\ +0x[0-9a-fA-F]{8,16}\           # LLVM without a symbolizer, macOS
      | frame\ \#\d{1,3}:\ 0x[0-9a-f]+\ [^`\n]{1,100}`       # lldb
      | \#\d{1,3}\ \ ?(?=[\w:]{1,200}\ \()                   # gdb, inlined
    )(?P<function>[A-Za-z_(][^\n]{0,600})""",
    re.VERBOSE | re.MULTILINE,
)
_LOCATION = re.compile(
    r" \(?(?:/|[A-Za-z]:\\|\.\./)| \+ \d+| at \S+:\d| from /| \S+\.(?:c|cpp|h|cc|inc|o|S):\d| ?\(\S+\+0x| \("
)
_HANDLER = re.compile(
    r"llvm::sys::|(?:llvm::)?(?:CrashRecovery|PrintStackTrace|SignalHandler|RunSignalHandlers|report_fatal|llvm_unreachable|reportFatal)"
    r"|_*(?:GI_+)?(?:restore_rt|sigtramp|sigaction|pthread_kill|raise|abort|assert|gsignal|libc_|kernel_|nl_load|start$|clone|pthread_sig)"
    r"|(?:LLVMErrorHandler|HandleAbort|main|err|PrintStackTraceSignalHandler|Fortran::common::die)$"
)
_VOLATILE = re.compile(r"0x[0-9a-fA-F]+: |\bt\d+: |(?<= )(?:/[\w.+-]+)+/")
_OPERANDS = re.compile(r"(Cannot select: .*?= [\w:]+).*")


def read_crash(text: str) -> Crash | None:
    """The signature in a compiler's output, or in a report that quotes it. None if it shows no crash."""
    message = crash_message(text)
    passes = _PASS.findall(text) if "Running pass" in text else []
    frames = tuple(islice(_frames(text), _MAX_FRAMES))
    if not (message or passes or frames or "Stack dump:" in text or "PLEASE submit a bug report" in text):
        return None
    return Crash(
        assertion=_stable(message[1]) if message else None, pass_name=_innermost(passes), frames=frames
    )


def crash_message(text: str) -> re.Match[str] | None:
    matches = (pattern.search(text) for literal, pattern in _MESSAGES if literal in text)
    return next(filter(None, matches), None)


def _stable(message: str) -> str:
    """Without the addresses, node numbers and build folders that differ between two runs."""
    return _OPERANDS.sub(r"\1", _VOLATILE.sub("", " ".join(message.split())))


def _innermost(passes: list[str]) -> str | None:
    return re.sub(r"<.*>$", "", passes[-1]) if passes else None


def _frames(text: str) -> Iterator[str]:
    if "0x" not in text:
        return
    previous = None
    for frame in _FRAME.finditer(text):
        function = frame["function"].replace("(anonymous namespace)::", "")
        if function.startswith("("):
            continue
        name = kernel_name(_LOCATION.split(function, maxsplit=1)[0])
        if name != previous and not _HANDLER.match(name) and not re.search(r"\.(?:c|cpp|h|o):\d", name):
            previous = name
            yield name
