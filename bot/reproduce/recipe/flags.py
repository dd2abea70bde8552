"""Flags for a report that gives no usable command: from its crash dump, or else from its words."""

import re
from collections.abc import Iterator

from bot.reproduce.recipe.shell import words

_OF_THE_MACHINE = re.compile(
    r"""-f(no-)?( color-diagnostics | crash-diagnostics.* | diagnostics-.* | verbose-asm | module-.*
                | modules-cache.* | (pass-)?plugin.* | profile-.*use.* | use-ld.*
                | \w+-(prefix-map|compilation-dir).* )
      | -Werror.* | -W[lap],.* | -D__GCC_HAVE.*""",
    re.VERBOSE,
)
_DRIVER_FLAG = re.compile(
    r"--?std=.*|-O.*|-[DUWfm].+|-w|-pedantic.*|--analyze|--(offload|cuda-gpu)-arch=.*|-nogpu\w+"
)
# Most of the front end's flags are the driver's defaults, and change with every release.
_FRONT_END_FLAG = re.compile(
    r"""-std=.* | -O.* | -[DW].+ | -w | -pedantic
      | -f( openmp(-simd|-version=\d+)? | openacc | sanitize=.* | blocks | ms-extensions | ms-compatibility
          | declspec | fast-math | experimental-(new-constant-interpreter|late-parse-attributes)
          | syntax-only | coroutines | enable-matrix | objc-arc | wrapv | fixed-point | no-builtin
          | delayed-template-parsing )""",
    re.VERBOSE,
)
_TAKES_A_VALUE = ("-mllvm", "-Xclang", "-triple", "-target", "-target-cpu", "-target-feature", "-D", "-x")
_FLAG_IN_WORDS = re.compile(
    r"""(?<![\w-])(?: -mllvm\ -[\w=-]+ | -Ofast | -(?!mllvm)[fmW][a-z][\w=,+-]*\w
                    | --(?:target|offload-arch)=[\w.-]*\w )""",
    re.VERBOSE,
)
_LEVEL = re.compile(r"(?<![\w-])-O[1-3sz]\b")
_STANDARD = re.compile(r"(?<![\w-])-?(-std=(?:c|gnu)(?:\+\+)?\d\w)\b")
# In the spellings that old releases know too.
_STANDARD_NAMES = {"C++20": "-std=c++20", "C++23": "-std=c++2b", "C++26": "-std=c++2c"}
_FLAGS_IN_A_SPAN = re.compile(r"(?:with|using|flags?:?|options?:?|under|at) +`(-[^`\n]{1,300})`", re.I)
_EXCEPTION = re.compile(r"without|\bnot?\b|n't|\bfine\b|\bworks?\b|goes away|disappears|avoid", re.I)


def flags_of_command(command: str, *, any_target: bool) -> list[str]:
    """What bears on the code, and not on the reporter's machine. `any_target`: no system header is needed."""
    typed = [word.strip("\"'") for word in words(command)[1:]]
    wanted = _FRONT_END_FLAG if "-cc1" in typed or "-fc1" in typed else _DRIVER_FLAG
    flags: list[str] = []
    triple, processor = "", []
    for flag, value in _with_values(typed):
        if flag in ("-triple", "-target", "--target"):
            triple = value
        elif flag in ("-target-cpu", "-target-feature"):
            processor += [] if value in ("x86-64", "generic") else ["-Xclang", flag, "-Xclang", value]
        elif flag in _TAKES_A_VALUE:
            flags += [] if flag == "-x" or re.search(r"asm-syntax|/|__GCC_HAVE", value) else [flag, value]
        elif wanted.fullmatch(flag) and not _OF_THE_MACHINE.fullmatch(flag):
            flags.append(flag)
    if not triple or re.match(r"x86_64.*linux", triple):
        return processor + flags
    if any_target:
        return [f"--target={triple}", *processor, *flags]
    return [flag for flag in flags if flag == "-mllvm" or not flag.startswith("-m")]


def _with_values(typed: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(typed)
    for flag in rest:
        if flag.startswith("--target="):
            yield "--target", flag.partition("=")[2]
        else:
            yield flag, next(rest, "") if flag in _TAKES_A_VALUE else ""


def standard_and_level(text: str) -> list[str]:
    """The first `-std` and the first optimizing `-O` that are written anywhere."""
    return [*_STANDARD.findall(text)[:1], *_LEVEL.findall(text)[:1]]


def flags_in_words(title: str, prose: str, body: str) -> list[str]:
    """Those in the title, and those that the text says it happens with."""
    flags = standard_and_level(f"{title}\n{body}")
    if not _STANDARD.search(" ".join(flags)):
        flags += [flag for name, flag in _STANDARD_NAMES.items() if name in f"{title}\n{prose}".upper()][-1:]
    sentences = (one for one in re.split(r"\.\s|\n|, but |; ", prose) if not _EXCEPTION.search(one))
    spans = [span for sentence in sentences for span in _FLAGS_IN_A_SPAN.findall(sentence)]
    others = _FLAG_IN_WORDS.findall(" ".join(spans if _EXCEPTION.search(title) else [title, *spans]))
    return flags + [word for flag in dict.fromkeys(others) for word in flag.split()]
