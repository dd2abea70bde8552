"""The compiler flags that affect the generated code."""

import re
from collections.abc import Iterator

from bot.llvm.shell import words

_OF_THE_MACHINE = re.compile(
    r"""-f(no-)?( color-diagnostics | crash-diagnostics.* | diagnostics-.* | verbose-asm | module-.*
                | modules-cache.* | (pass-)?plugin.* | profile-.*use.* | use-ld.*
                | \w+-(prefix-map|compilation-dir).* )
      | -Werror.* | -W[lap],.* | -D__GCC_HAVE.*""",
    re.VERBOSE,
)
_DRIVER_FLAG = re.compile(
    r"--?std(lib)?=.*|-O.*|-[DUWfm].+|-w|-pedantic.*|--analyze|--(offload|cuda-gpu)-arch=.*|-nogpu\w+"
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
# The triple of such a command is the GPU's, which the driver takes only as an offload target.
_FOR_A_DEVICE = {"-fopenmp-is-target-device", "-fopenmp-is-device", "-fcuda-is-device"}
_CROSS_TARGETS = {
    "rv64|sifive": "riscv64",
    "rv32": "riscv32",
    r"z\d+\b|arch\d+": "s390x",
    r"armv[89](?:\.\d)?-a|neoverse": "aarch64",
    "pwr|power": "powerpc64le",
}
_TAKES_A_VALUE = (
    "-mllvm",
    "-mmlir",
    "-Xclang",
    "-triple",
    "-target",
    "-target-cpu",
    "-target-feature",
    "-D",
    "-x",
)


def flags_of_command(command: str, *, any_target: bool) -> list[str]:
    """The flags that affect code on any machine. `any_target` means that no system header is needed."""
    typed = [word.strip("\"'") for word in words(command)[1:]]
    wanted = _FRONT_END_FLAG if "-cc1" in typed or "-fc1" in typed else _DRIVER_FLAG
    kept: list[tuple[str, ...]] = []
    triple, processor = "", []
    for flag, value in _with_values(typed):
        if flag in ("-triple", "-target", "--target"):
            triple = value
        elif flag in ("-target-cpu", "-target-feature"):
            processor += [] if value in ("x86-64", "generic") else ["-Xclang", flag, "-Xclang", value]
        elif flag in _TAKES_A_VALUE:
            kept += [] if flag == "-x" or re.search(r"asm-syntax|/|__GCC_HAVE", value) else [(flag, value)]
        elif wanted.fullmatch(flag) and not _OF_THE_MACHINE.fullmatch(flag):
            kept.append((flag,))
    flags = [word for one in kept for word in one]
    if _FOR_A_DEVICE & set(typed) and (gpu := re.search(r"-target-cpu\W+((?:gfx|sm_)\w+)", command)):
        return [f"--offload-arch={gpu[1]}", *flags]
    if not triple or re.match(r"x86_64.*linux", triple):
        return processor + flags
    if any_target:
        return [f"--target={triple}", *processor, *flags]
    return [word for one in kept if len(one) > 1 or not one[0].startswith("-m") for word in one]


def _with_values(typed: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(typed)
    for flag in rest:
        if flag.startswith("--target="):
            yield "--target", flag.partition("=")[2]
        else:
            yield flag, next(rest, "") if flag in _TAKES_A_VALUE else ""


def for_old_releases_too(command: str) -> str:
    """Rewrites `-std=c++23` as `-std=c++2b` and so on, which old and new releases both accept."""
    return re.sub(r"(?<=-std=)((?:c|gnu)(?:\+\+)?)(2[36])\b", _working_name, command)


def _working_name(standard: re.Match[str]) -> str:
    is_cxx = standard[1].endswith("++")
    return standard[1] + ({"23": "2b", "26": "2c"} if is_cxx else {"23": "2x"}).get(standard[2], standard[2])


def target_of_processor(command: str) -> list[str]:
    """The `--target` that a command lacks because the reporter's compiler had it as its default."""
    named = (
        target
        for start, target in _CROSS_TARGETS.items()
        if re.search(f" -m(?:arch|cpu)=(?:{start})", command)
    )
    return [f"--target={target}-linux-gnu" for target in named][:1]
