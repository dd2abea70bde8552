"""Compile lines that reach the compiler through a launcher, such as ccache, or under another name."""

import re
from itertools import takewhile

from bot.llvm.shell import words
from bot.llvm.tools import OTHER_COMPILERS, TOOLS
from bot.planning.recipes.languages import language_of

_MAX_LAUNCHER_WORDS = 16
_OTHER_NAMES = {
    "clang": r"cc|mpicc|\$\{?CC\}?|clang(?:\d\d|-mp-\d+)",
    "clang++": r"c\+\+|CC|mpi(?:cxx|c\+\+|CC)|\$\{?CXX\}?|clang\+\+(?:\d\d|-mp-\d+)",
    "flang": r"ftn|mpi(?:f77|f90|fort)|\$\{?FC\}?",
}
_WITH_TRIPLE = re.compile(r"(\w+(?:-[\w.]+){1,3})-(clang|clang\+\+|flang)(?:-\d+)?(?:\.exe)?")
_TIME_LIMIT = r"timeout(?: +(?:-[sk] +\w+|-\S+)){0,4} +[\d.]+[smh]?"
# These work in the sandbox, and stay.
_PREFIX = re.compile(
    r"(?:(?:\w+=(?:\"[^\"]*\"|'[^']*'|\S)*+|(?:/usr/bin/)?time(?: +-[pv])?|env|not|--crash|exec"
    rf"|{_TIME_LIMIT})(?: +|$))*"
)
# These pass the command on unchanged, and do not limit what it may use.
_TRANSPARENT = re.compile(
    r"s?ccache|distcc|icecc|xcrun|(?:io)?nice|nohup|stdbuf|sudo|srun|jsrun|aprun|taskset|numactl|perf|gdb|lldb"
)
# For these, a compiler's name is only a word.
_NO_LAUNCHER = re.compile(
    r"echo|printf|cat|cp|mv|rm|ls|ln|cd|grep|diff|git|c?make|ninja|export|alias|for|while|if|[{(#].*|llvm-.*"
)


def without_prefix(statement: str) -> str:
    """From the program on, without variables and the likes of `time`."""
    return _PREFIX.sub("", statement, count=1)


def without_time_limit(statement: str) -> str:
    return re.sub(rf"^{_TIME_LIMIT} +", "", statement)


def with_compiler_first(statement: str) -> str:
    """`ccache cc -c a.c` becomes `clang -c a.c`. Any other statement stays as it is."""
    command = without_prefix(statement)
    typed = list(takewhile(lambda word: word[0] not in "|;&>", words(command.partition("\n")[0])))
    for at, word in enumerate(typed[:_MAX_LAUNCHER_WORDS]):
        if (compiler := _compiler(word)) and (at == 0 or _launches(typed[:at], typed[at + 1 :])):
            start = re.match(r"\s*" + r"\s+".join(map(re.escape, typed[: at + 1])), command)
            assert start
            return statement.removesuffix(command) + compiler + command[start.end() :]
    return statement


def has_unknown_launcher(statement: str) -> bool:
    """Whether it has one that may change what the compiler does, such as a script or valgrind."""
    launcher = list(takewhile(lambda word: not _compiler(word), words(without_prefix(statement))))
    programs = (word for before, word in zip(["", *launcher], launcher, strict=False) if before[:1] != "-")
    return with_compiler_first(statement) != statement and not all(
        _TRANSPARENT.fullmatch(word.rpartition("/")[2]) or re.fullmatch(r"[-\d].*|\w+=.*|stat|record", word)
        for word in programs
    )


def _compiler(word: str) -> str | None:
    if word in TOOLS:
        return word
    name = word if word.startswith("./") and word.count("/") == 1 else word.rpartition("/")[2]
    if cross := _WITH_TRIPLE.fullmatch(word.rpartition("/")[2]):
        return f"{cross[2]} --target={cross[1]}"
    return next((tool for tool, names in _OTHER_NAMES.items() if re.fullmatch(names, name)), None)


def _launches(launcher: list[str], arguments: list[str]) -> bool:
    name = launcher[0].rpartition("/")[2]
    if launcher[-1] in ("-x", "-o") or any(word in OTHER_COMPILERS or language_of(word) for word in launcher):
        return False
    if _TRANSPARENT.fullmatch(name):
        return any(word[0] == "-" or "." in word for word in arguments) and "install" not in launcher
    return not _NO_LAUNCHER.fullmatch(name) and any(map(language_of, arguments))
