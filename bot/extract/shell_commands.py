"""Shell commands, without their prompts or output."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.spans import Found, distinct

_PROMPT = re.compile(
    r"(?:\([\w.-]+\) )?(?:(?:\[[^\]\n]{1,80}\]|[\w.@:~/-]{0,120}) ?\$|[\w.-]+@[\w.:~/ -]{1,120}[#%>]"
    r"|(?:\[\d+\] |\w{1,20})?%|\\?>|❯|➜|(?:PS )?[A-Z]:\\[^>\n]{0,120}>) +(?=\S)"
)
_RUN_LINE = re.compile(r"(?://|;|#|!) ?(?:RUN: *)?")
_COMPILER = (
    r"(?:[\w.]+-){0,4}(?:amd)?(?:clang(?:\+\+|-cl|-tidy|-format|-repl)?|flang(?:-new)?|gcc|g\+\+|gfortran)"
    r"|%clang\w*|cc|c\+\+|nvcc|nvc\+\+"
    r"|hipcc|hipfc|icp?x|ifx|mpi(?:cc|cxx|c\+\+|f90|fort)|opt|llc|lli|ld\.lld|llvm-[a-z-]+|mlir-[a-z-]+"
    r"|ptxas|rustc|bbc|mpiCC|mpif77|ftn|clang(?:\+\+)?\d\d|\$\{?(?:CC|CXX|FC)\}?"
)
_TOOL = (
    r"cmake|make|ninja|ctest|git|cd|mkdir|export|source|module(?= (?:load|add|use|purge|unload|swap|list)\b)"
    r"|spack|wget|curl|tar|unzip|python3?|pip3?"
    r"|julia|bash|sh|time|env|srun"
    r"|mpirun|mpiexec|jsrun|nvprof|nsys|ncu|rocprof(?:v[23])?|perf|hyperfine|numactl|taskset|cargo|bazel"
    r"|meson|lit|cat|docker"
)
_ASSIGNMENTS = r"(?:[A-Z_][A-Z0-9_]*=(?:\"[^\"]*\"|\S*) +){0,12}"
_FOLDER = r"\"?(?:(?:<[\w .-]{1,60}>)?[\w.~$+{}:\\/-]{0,300}[\\/])?"
_LAUNCHER = (
    r"(?:(?:/\S{0,60}/)?"
    r"(?:s?ccache|distcc|icecc|xcrun|nice|nohup|stdbuf|sudo|timeout|valgrind|gdb|lldb)"
    r"(?: +(?:-\S+(?: +[\w.]+)??|\d\w*)){0,4} +){0,2}"
)
_COMPILE = re.compile(
    rf"{_ASSIGNMENTS}{_LAUNCHER}{_FOLDER}(?:{_COMPILER})(?:-\d+|-trunk|-tk)?(?:\.exe)?\"? +"
    rf"(?=(?:\S+ +){{0,3}}?(?:--?[A-Za-z]|[\w./-]+\.[A-Za-z]\w{{0,3}}\b|<))(?!version |is |and |with )"
)
_OTHER = re.compile(
    rf"{_ASSIGNMENTS}(?:{_FOLDER}(?:{_TOOL})(?: +(?![=:(]|version |is |error)|$)|\.\.?/[\w./+-]+(?: |$))"
)
# Any other program before the compiler, on a line that has options and names a source file.
_LAUNCHED = re.compile(
    rf"[./]{{0,3}}[a-z][\w./+-]{{0,80}}(?: +-\S+){{0,4}} +{_FOLDER}[cf]lang(?:\+\+)?(?:-\d+)?"
    r"(?=.* -\w)(?= .*\w\.[a-zA-Z])"
)
_INLINE = re.compile(r"`([^`\n]{1,2000})`+")
_LINE = re.compile(r"\S(?:.*\\ {0,4}\n)*+.*")
_SENTENCE = re.compile(r"^[^#'\"]*? (?:the|is|with|and|it|but|crashes|fails|gives|produces|line \d+;) ")
_HERE_DOCUMENT = re.compile(r"(?<!<)<<-? ?['\"]?([A-Za-z_]\w*)")
_DUMPED = re.compile(r"Program arguments: *(\S.*)")
_SHELL_LANGUAGES = (None, *"sh bash shell console zsh text txt shell-session cmd powershell".split())  # noqa: SIM905
_MAX_LENGTH = 20_000


def read_commands(blocks: Sequence[Block]) -> list[Found[str]]:
    return distinct(
        found
        for block in blocks
        if block.source != "title"
        for found in (_in_code(block) if block.kind == "code" else _in_prose(block))
    )


def read_crash_command(blocks: Sequence[Block]) -> Found[str] | None:
    for block in blocks:
        if match := _DUMPED.search(block.text):
            return Found.at(match[1].strip()[:_MAX_LENGTH], block, match, 1)
    return None


def command_in(line: str) -> str | None:
    """The command on a line of a terminal session or a script."""
    line = line.strip()
    is_statement = line.endswith((";", "{", "}")) and " -" not in line and "$" not in line
    if len(line) < 2 or is_statement:
        return None
    if prompt := _PROMPT.match(line):
        command = line[prompt.end() :]
        # `>` also starts quotes, and `%` starts values in LLVM IR.
        if "$" in prompt[0] or "] %" in prompt[0] or _COMPILE.match(command) or _OTHER.match(command):
            return command
        return None
    if _COMPILE.match(line) or (
        (_OTHER.match(line) or _LAUNCHED.match(line)) and not line.endswith((";", "{", ":"))
    ):
        return None if _SENTENCE.search(line) else line
    return None


def is_compile_command(command: str) -> bool:
    return bool(_COMPILE.match(command))


def _in_code(block: Block) -> Iterator[Found[str]]:
    taken = 0
    for line, start, end in _joined_lines(block):
        if start < taken:
            continue
        command = command_in(line) or _in_comment(line)
        if command and (body := _here_document(command, block.text, end)):
            command, end = command + body, end + len(body)
            taken = end
        # In a source file, `time (x)` and `make (y)` are calls.
        if command and (block.language in _SHELL_LANGUAGES or line[0] == "$" or not command.endswith(")")):
            yield Found(command, block, start, end)


def _here_document(command: str, text: str, at: int) -> str:
    """A command's here-document. None is returned for a script, whose lines are read as commands."""
    if not (opening := _HERE_DOCUMENT.search(command)) or ".sh" in command:
        return ""
    closing = re.compile(rf"\n\t*{opening[1]}$", re.MULTILINE).search(text, at, at + _MAX_LENGTH)
    return text[at : closing.end()] if closing else ""


def _in_prose(block: Block) -> Iterator[Found[str]]:
    for match in _INLINE.finditer(block.text):
        if (command := command_in(match[1])) and " " in command:
            yield Found.at(command, block, match, 1)
    if " -" not in block.text:
        return
    for line, start, end in _joined_lines(block):
        command = command_in(line)
        if command and is_compile_command(command) and " -" in command and "`" not in command:
            yield Found(command, block, start, end)


def _in_comment(line: str) -> str | None:
    """A lit `RUN:` line, or a compile command in a source file's comment."""
    if not (comment := _RUN_LINE.match(line)):
        return None
    command = line[comment.end() :].removeprefix("$ ").removeprefix("not --crash ").removeprefix("not ")
    return command.partition("| FileCheck")[0].strip() if _COMPILE.match(command) else None


def _joined_lines(block: Block) -> Iterator[tuple[str, int, int]]:
    """Each line with its span. One that ends in a backslash is continued."""
    for match in _LINE.finditer(block.text):
        line = match[0].rstrip()
        if "\n" in line:
            line = " ".join(part.strip().removesuffix("\\").rstrip() for part in line.split("\n"))
        yield line[:_MAX_LENGTH], *match.span()
