"""Shell commands, without their prompts or output."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.found import Found, distinct

_PROMPT = re.compile(
    r"(?:\([\w.-]+\) )?(?:(?:\[[^\]\n]{1,80}\]|[\w.@:~/-]{0,120}) ?\$|[\w.-]+@[\w.:~/ -]{1,120}[#%>]|%|\\?>|❯|➜|(?:PS )?[A-Z]:\\[^>\n]{0,120}>) +(?=\S)"
)
_RUN_LINE = re.compile(r"(?://|;|#|!) ?(?:RUN: *)?")
_COMPILER = (
    r"(?:[\w.]+-){0,4}(?:amd)?(?:clang(?:\+\+|-cl|-tidy|-format|-repl)?|flang(?:-new)?|gcc|g\+\+|gfortran)|%clang\w*|cc|c\+\+|nvcc|nvc\+\+"
    r"|hipcc|hipfc|icp?x|ifx|mpi(?:cc|cxx|c\+\+|f90|fort)|opt|llc|lli|ld\.lld|llvm-[a-z-]+|mlir-[a-z-]+|ptxas|rustc|bbc"
)
_TOOL = (
    r"cmake|make|ninja|ctest|git|cd|mkdir|export|source|module|spack|wget|curl|tar|unzip|python3?|pip3?|julia|bash|sh|time|env|srun"
    r"|mpirun|mpiexec|jsrun|nvprof|nsys|ncu|rocprof(?:v[23])?|perf|hyperfine|numactl|taskset|cargo|bazel|meson|lit|cat|docker"
)
_ASSIGNMENTS = r"(?:[A-Z_][A-Z0-9_]*=(?:\"[^\"]*\"|\S*) +){0,12}"
_FOLDER = r"\"?(?:[\w.~$+{}:\\/-]{0,300}[\\/])?"
_COMPILE = re.compile(
    rf"{_ASSIGNMENTS}{_FOLDER}(?:{_COMPILER})(?:-\d+|-trunk|-tk)?(?:\.exe)?\"? +(?=(?:\S+ +){{0,3}}?(?:--?[A-Za-z]|[\w./-]+\.[A-Za-z]\w{{0,3}}\b|<))(?!version |is |and |with )"
)
_OTHER = re.compile(
    rf"{_ASSIGNMENTS}(?:{_FOLDER}(?:{_TOOL})(?: +(?![=:(]|version |is |error)|$)|\.\.?/[\w./+-]+(?: |$))"
)
_INLINE = re.compile(r"`([^`\n]{6,2000})`")
_DUMPED = re.compile(r"Program arguments: *(\S.*)")
_SHELL_LANGUAGES = (
    None,
    "sh",
    "bash",
    "shell",
    "console",
    "zsh",
    "text",
    "txt",
    "shell-session",
    "cmd",
    "powershell",
)
_MAX_LENGTH = 20_000


def read_commands(blocks: Sequence[Block]) -> list[Found[str]]:
    return distinct(found for block in blocks if block.source != "title" for found in _commands(block))


def read_crash_command(blocks: Sequence[Block]) -> Found[str] | None:
    for block in blocks:
        if match := _DUMPED.search(block.text):
            return Found.at(match[1].strip()[:_MAX_LENGTH], block, match, 1)
    return None


def command_in(line: str) -> str | None:
    """The command on a line of a terminal session or a script."""
    line = line.strip()
    if prompt := _PROMPT.match(line):
        command = line[prompt.end() :]
        # `>` also starts quotes, and `%` starts values in LLVM IR.
        if "$" in prompt[0] or _COMPILE.match(command) or _OTHER.match(command):
            return command
        return None
    if _COMPILE.match(line) or (_OTHER.match(line) and not line.endswith((";", "{", ":"))):
        return line
    return None


def is_compile_command(command: str) -> bool:
    return bool(_COMPILE.match(command))


def _commands(block: Block) -> Iterator[Found[str]]:
    if block.kind == "code":
        for line in _joined_lines(block):
            if command := command_in(line.value) or _in_comment(line.value):
                if (
                    block.language in _SHELL_LANGUAGES
                    or line.value.lstrip()[0] == "$"
                    or not command.endswith(")")
                ):
                    yield Found(command[:_MAX_LENGTH], block, line.start, line.end)
        return
    for match in _INLINE.finditer(block.text):
        command = command_in(match[1])
        if command and " " in command:
            yield Found.at(command, block, match, 1)
    for line in _joined_lines(block):
        command = command_in(line.value)
        if (
            command
            and is_compile_command(command)
            and " -" in command
            and not command.endswith((".", ":"))
            and "`" not in command
        ):
            yield Found(command[:_MAX_LENGTH], block, line.start, line.end)


def _in_comment(line: str) -> str | None:
    """A lit `RUN:` line, or a compile command in a source file's comment."""
    line = line.strip()
    if not (comment := _RUN_LINE.match(line)):
        return None
    command = line[comment.end() :].removeprefix("$ ").removeprefix("not --crash ").removeprefix("not ")
    return command.partition("| FileCheck")[0].strip() if _COMPILE.match(command) else None


def _joined_lines(block: Block) -> Iterator[Found[str]]:
    """Lines, with those that end in a backslash continued."""
    start = at = 0
    parts: list[str] = []
    for line in [*block.text.split("\n"), ""]:
        at += len(line) + 1
        line = line.strip()
        parts.append(line.removesuffix("\\").rstrip())
        if not line.endswith("\\"):
            if any(parts):
                yield Found(" ".join(parts).strip(), block, start, min(at - 1, len(block.text)))
            start, parts = at, []
