"""Flags for a report that gives no usable command: from its crash dump, or else from its words."""

import re
from collections.abc import Iterator

from bot.reproduce.recipe.shell import words

_OF_THE_MACHINE = re.compile(
    r"""-f(no-)?(color-diagnostics|crash-diagnostics.*|diagnostics-.*|verbose-asm|module-.*|modules-cache.*|plugin.*
        |pass-plugin.*|profile-.*use.*|use-ld.*|(debug|file|macro|coverage)-(prefix-map|compilation-dir).*)
      | -Werror.* | -W[lap],.* | -mllvm""",
    re.VERBOSE,
)
_DRIVER_FLAG = re.compile(
    r"--?std=.*|-O.*|-[DUWfm].+|-w|-pedantic.*|--analyze|--(offload|cuda-gpu)-arch=.*|-nogpu\w+"
)
# Most of the front end's flags are the driver's defaults, and change with every release.
_FRONT_END_FLAG = re.compile(
    r"""-std=.* | -O.* | -[DW].+ | -w | -pedantic
      | -f(openmp(-simd|-version=\d+)?|openacc|sanitize=.*|blocks|ms-extensions|ms-compatibility|declspec|fast-math
          |experimental-(new-constant-interpreter|late-parse-attributes)|syntax-only|coroutines|enable-matrix|objc-arc
          |wrapv|fixed-point|no-builtin|delayed-template-parsing)""",
    re.VERBOSE,
)
_TAKES_A_VALUE = ("-mllvm", "-Xclang", "-triple", "-target", "-target-cpu", "-target-feature", "-D", "-x")
_FLAG_IN_WORDS = r"(?<![\w-])(?:--?std=[\w+:]+|-O[0-3sz]\b|-Ofast|-[fmW][a-z][\w=,+-]*\w|--(?:target|offload-arch)=[\w.-]*\w)"
_FLAGS_IN_A_SPAN = re.compile(
    r"(?:with|using|flags?:?|options?:?|under|at) +`(-[^`\n]{1,300})`", re.IGNORECASE
)
_EXCEPTION = re.compile(r"without|\bnot?\b|n't|\bfine\b|\bworks?\b|goes away|disappears|avoid", re.IGNORECASE)


def flags_of_command(command: str, *, any_target: bool) -> list[str]:
    """What bears on the code, and not on the reporter's machine. `any_target`: no system header is needed."""
    typed = [word.strip("\"'") for word in words(command)[1:]]
    wanted = _FRONT_END_FLAG if "-cc1" in typed or "-fc1" in typed else _DRIVER_FLAG
    flags: list[str] = []
    target: list[str] = []
    for flag, value in _with_values(typed):
        if flag in ("-triple", "-target", "--target"):
            any_target = any_target and not re.match(r"x86_64.*linux", value)
            target = [f"--target={value}"] if any_target else []
        elif flag in ("-target-cpu", "-target-feature"):
            if value not in ("x86-64", "generic") and (target or wanted is _DRIVER_FLAG or any_target):
                target += ["-Xclang", flag, "-Xclang", value]
        elif flag in ("-mllvm", "-Xclang", "-D"):
            flags += [] if "asm-syntax" in value or "/" in value else [flag, value]
        elif wanted.fullmatch(flag) and not _OF_THE_MACHINE.fullmatch(flag):
            flags.append(flag)
    return target + flags


def _with_values(typed: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(typed)
    for flag in rest:
        if flag.startswith("--target="):
            yield "--target", flag.partition("=")[2]
        else:
            yield flag, next(rest, "") if flag in _TAKES_A_VALUE else ""


def flags_in_words(title: str, prose: str, body: str) -> list[str]:
    """Those in the title, and those that the text says it happens with."""
    flags = [] if _EXCEPTION.search(title) else re.findall(_FLAG_IN_WORDS, title)
    for sentence in re.split(r"\.\s|\n|, but |; ", prose):
        if not _EXCEPTION.search(sentence):
            flags += [
                flag
                for span in _FLAGS_IN_A_SPAN.findall(sentence)
                for flag in re.findall(_FLAG_IN_WORDS, span)
            ]
    text = f"{title}\n{body}"
    levels = re.findall(r"(?<![\w-])-O[1-3sz]\b", title) or re.findall(r"(?<![\w-])-O[1-3sz]\b", body)
    standards = re.findall(r"(?<![\w-])-?(-std=(?:c|gnu)(?:\+\+)?\d\w)\b", text)
    standards += [f"-std=c++{year}" for year in re.findall(r"(?i)\bc\+\+ ?(2[036])\b", f"{title}\n{prose}")]
    others = [flag for flag in flags if not re.match(r"--?std=|-O[0-3sz]", flag)]
    return list(dict.fromkeys([*standards[:1], *levels[:1], *others]))
