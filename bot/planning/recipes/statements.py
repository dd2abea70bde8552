"""What each statement of a report's steps is for, and which of them are worth running."""

import re
from typing import Literal

from bot.llvm.shell import words
from bot.llvm.tools import TOOLS
from bot.planning.recipes.launchers import with_compiler_first, without_prefix

Purpose = Literal["tool", "build", "program", "other"]

# These come with the toolchain too, but only look at what it made.
_UTILITIES = [f"llvm-{name}" for name in ("objdump", "readelf", "readobj", "nm", "size", "dwarfdump")]
_TOOL_NAMES = "|".join(sorted(map(re.escape, (*TOOLS, *_UTILITIES)), key=len, reverse=True))
_TYPED_TOOL = re.compile(
    rf"""(?<![^\s=(|;&])(?P<quote>["']?)
        (?:(?:<[\w .-]{{1,60}}>)?[\w.~$+{{}}:\\/@-]{{0,300}}[\\/]|%)?  # the reporter's folder, or lit's sign
        (?P<tool>{_TOOL_NAMES})
        (?:-\d[\d.]*|-?(?:trunk|tk|good|bad|old|new|dev|main|head|debug|release))?
        (?:\.exe)?(?P=quote)(?![^\s;)|])""",
    re.VERBOSE,
)
_TAKES_A_PATH = re.compile(
    r"(?:^|\s)(?:cd|mkdir(?: -p)?|-o|-I|-L|-B|-S|-C|--build) +$|(?:DIR|PREFIX|PATH|ROOT)=$"
)
_LAUNCHERS = re.compile(
    r"rocprof(v[23])?|nvprof|nsys|ncu|perf|hyperfine|mpirun|mpiexec|numactl|taskset|ctest|lli"
)
_BUILDS = re.compile(r"c?make|ninja|meson|(\S*/)?(configure|autogen\.sh|\w*(build|compile)\w*\.sh)")
_NOISE = re.compile(
    r"""(?:\S*/)?(?:sudo|apt|apt-get|pip3?|module|spack|conda|docker|gdb|lldb|which|uname|lscpu|ls|vim?|less|wget|curl
        |tar|unzip|gunzip|nvidia-smi|rocminfo|rocm-smi|git|FileCheck|alive-tv
        |(?:[\w.]+-)*(?:gcc|g\+\+|gfortran)(?:-\d+)?|nvcc|nvc\+\+|icp?x|ifx|rustc)""",
    re.VERBOSE,
)
_ASKS_THE_VERSION = re.compile(r"\S+ +(?:--?version|-v)(?: *\|.*)?")


def with_tools_under_test(text: str) -> str:
    """`~/llvm/build/bin/clang-17` becomes `clang`, which is always the toolchain under test."""

    def plain(found: re.Match[str]) -> str:
        before = text[max(0, found.start() - 40) : found.start()]
        is_a_folder = _TAKES_A_PATH.search(before) or found[0] == "/opt"
        return found[0] if is_a_folder else found["tool"]

    return _TYPED_TOOL.sub(plain, text.replace("%clang_cc1", "clang -cc1").replace("%clangxx", "clang++"))


def program_of(statement: str) -> str:
    """Its first word, after variables, the likes of `time`, and a compiler's launcher."""
    return next(iter(words(without_prefix(with_compiler_first(statement)))), "")


def purpose_of(statement: str) -> Purpose:
    program = program_of(statement)
    if _LAUNCHERS.fullmatch(program.rpartition("/")[2]) or re.match(r"make (\S+ )*(run|bench)$", statement):
        return "program"
    if program in TOOLS:
        return "tool"
    if _BUILDS.fullmatch(program):
        return "build"
    if "/" in program or re.fullmatch(r"python3?|bash|sh|a\.out", program):
        return "program"
    if program in ("for", "while", "if", "{") or program.startswith("("):
        if set(words(statement)) & set(TOOLS):
            return "tool"
        return "program" if "./" in statement else "other"
    return "other"


def is_noise(statement: str) -> bool:
    """Whether it runs another compiler, inspects the reporter's machine or needs the network."""
    return bool(
        _NOISE.fullmatch(program_of(statement)) or _ASKS_THE_VERSION.fullmatch(with_compiler_first(statement))
    )
