"""The languages that can be rerun, and how to compile each when the report does not say."""

import re
import shlex
from collections.abc import Sequence

from bot.llvm.diagnostics import is_link_error
from bot.llvm.languages import is_surely_cxx, without_comments
from bot.llvm.processors import vendor_of
from bot.model.expectation import Expectation
from bot.model.facts import Source
from bot.planning.recipes.directives import enabling_flags, has_target_region
from bot.planning.recipes.fragments import is_statements

# The first suffix of each is the one that a nameless source gets.
SUFFIXES = {
    "c": ("c", "i"),
    "c++": ("cpp", "cc", "cxx", "C", "ii", "cppm"),
    "cuda": ("cu",),
    "hip": ("hip",),
    "opencl": ("cl",),
    "objective-c": ("m",),
    "objective-c++": ("mm",),
    "fortran": ("f90", "F90", "f", "F", "f95", "f03", "f08"),
    "llvm": ("ll", "bc"),
    "mir": ("mir",),
    "mlir": ("mlir",),
}
_LANGUAGES = {suffix: language for language, suffixes in SUFFIXES.items() for suffix in suffixes}
_MAIN = re.compile(
    r"\bmain\s*\([^()]*\)\s*(?:->\s*int\s*)?(?:#\d+\s*)?\{|^\s*program\s+\w", re.MULTILINE | re.IGNORECASE
)
_IR_TRIPLE = re.compile(r'^target triple = "([\w.-]+)"', re.MULTILINE)
# What only these standards, the newest first, can compile.
_STANDARD_FEATURES = {
    "-std=c++2b": re.compile(r"\(\s*this (?:const )?\w+[ &]|\bif !?consteval\b"),
    "-std=c++20": re.compile(
        r"\bconcept \w+\s*=|\brequires\s*(?:[({]|[\w:]+<)|<=>|\bconst(?:eval|init) "
        r"|\bco_(?:await|yield|return)\b|#include <(?:compare|concepts|coroutine|ranges|span)>"
    ),
}
_MAX_SEPARATE_SOURCES = 3


def language_of(name: str) -> str | None:
    return _LANGUAGES.get(name.rpartition(".")[2]) if "." in name else None


def family_of(language: str | None) -> str | None:
    """All C-like languages are one family, since reporters put C++ in .c files and CUDA in .cpp files."""
    return language if language in (None, "fortran", "llvm", "mir", "mlir") else "c"


def has_main(source: Source) -> bool:
    return bool(_MAIN.search(source.text))


def as_hip(source: Source) -> Source:
    """For a report about AMD GPUs: a kernel with no runtime call reads the same in CUDA and HIP."""
    is_neutral = source.language == "cuda" and not source.name and "cuda" not in source.text
    return source.model_copy(update={"language": "hip"}) if is_neutral else source


def as_compiled(sources: Sequence[Source], dumped: str, flags: Sequence[str]) -> list[Source]:
    """Much code reads as C and as C++. The crash dump's command, or else the standard, says which it was."""
    standard = next((flag for flag in flags if flag.startswith("-std=")), "")
    if said := re.findall(r" -x ?(c|c\+\+)(?: |$)", dumped):
        language = said[-1]
    elif re.search(r"^clang\+\+ | -x ?c\+\+|\.(?:cpp|cc|cxx)(?: |$)", dumped) or "++" in standard:
        language = "c++"
    elif re.search(r"\.c(?: |$)", dumped) or (
        # Compiler Explorer hides the file's name, but runs clang++ for C++.
        (standard or re.match("clang .*<source>", dumped)) and not any(map(_is_cxx, sources))
    ):
        language = "c"
    else:
        return list(sources)
    return [
        source.model_copy(update={"language": language})
        if source.language in ("c", "c++") and not source.name
        else source
        for source in sources
    ]


def _is_cxx(source: Source) -> bool:
    return source.language == "c++" and is_surely_cxx(source.text)


def worth_compiling(sources: Sequence[Source], expect: Expectation) -> list[Source]:
    """The sources of the first one's language. IR below a source file is usually its output."""
    units = [source for source in sources if not source.name or language_of(source.name)] or list(sources)
    alike = [source for source in units if family_of(source.language) == family_of(units[0].language)]
    # Beside a whole file, a few statements are a quotation from it, or a change to try.
    alike = [source for source in alike if not is_statements(source)] or alike
    if expect.kind in ("crash", "hang") and not expect.runs_program:
        return alike[:_MAX_SEPARATE_SOURCES]
    if fails_to_link(alike, expect):  # Half of a program lacks symbols with any compiler.
        return alike
    first = next((source for source in alike if expect.runs_program and has_main(source)), alike[0])
    return [
        first,
        *(one for one in alike if one is not first and one.name and first.name and not has_main(one)),
    ]


def fails_to_link(sources: Sequence[Source], expect: Expectation) -> bool:
    return (
        expect.kind == "error" and any(map(is_link_error, expect.errors)) and sum(map(has_main, sources)) == 1
    )


def with_needed_standard(flags: Sequence[str], sources: Sequence[Source]) -> list[str]:
    """Add the `-std` that the C++ code's syntax needs, unless the flags have one."""
    if any(flag.startswith("-std=") for flag in flags):
        return list(flags)
    code = "\n".join(without_comments(one.text) for one in sources if one.language in ("c++", "cuda", "hip"))
    return [*flags, *[flag for flag, feature in _STANDARD_FEATURES.items() if feature.search(code)][:1]]


def compile_command(
    sources: Sequence[Source], flags: Sequence[str], target: str | None, *, link: bool, add_flags: bool = True
) -> str:
    """The first source decides the compiler. `add_flags` adds those that its directives need."""
    source = sources[0]
    language, names = source.language, [one.name or "" for one in sources]
    if language in ("mir", "mlir"):
        return shlex.join(["llc" if language == "mir" else "mlir-opt", *names, "-o", "/dev/null"])
    compiler = "flang" if language == "fortran" else "clang++" if language in _LIKE_CXX else "clang"
    fitting = [flag for flag in flags if fits(flag, language) and not (link and "device-only" in flag)]
    offload = _offload_flags(source, " ".join(fitting), target, link=link)
    if add_flags and language in _WITH_DIRECTIVES:
        offload = _directive_flags(source, " ".join(fitting), target, link=link)
    libraries = ["-lcudart"] if language == "cuda" else []
    ending = ["-o", "repro", "-lm", *libraries] if link else ["-c"]
    return shlex.join([compiler, *offload, *fitting, *names, *ending])


_WITH_DIRECTIVES = ("c", "c++", "fortran")
_NAMES_A_TARGET = re.compile(r"-arch=|-targets=|--target=")
_LIKE_CXX = ("c++", "cuda", "hip", "objective-c++")


def fits(flag: str, language: str | None) -> bool:
    if not flag.startswith(("-std=", "--std=")):
        return True
    return language not in ("fortran", "llvm") and ("++" in flag) == (language in _LIKE_CXX)


def _offload_flags(source: Source, given: str, target: str | None, *, link: bool) -> list[str]:
    language, amd = source.language, bool(target and vendor_of(target) == "amdgpu")
    has_target = bool(_NAMES_A_TARGET.search(given))
    if language in ("cuda", "hip"):
        # A kernel with no runtime call reads the same in both languages, so the GPU decides.
        model = ("hip" if amd else "cuda") if target else language
        named = [] if language_of(source.name or "") == model else ["-x", model]
        return named + ([f"--offload-arch={target}"] if target and not has_target else [])
    if language in ("llvm", "opencl") and not has_target:
        found = _IR_TRIPLE.search(source.text)
        kernel = (
            "amdgcn-amd-amdhsa"
            if amd or "amdgpu_kernel" in source.text
            else "nvptx64-nvidia-cuda"
            if target
            else None
        )
        triple = found[1] if found else kernel
        if not triple or not triple.startswith(("amdgcn", "nvptx")):
            return [f"--target={triple}"] if triple and not link else []
        processor = [f"-mcpu={target}" if amd else f"-march={target}"] if target else []
        return [f"--target={triple}", *processor, "-nogpulib", "-S"]
    return []


def _directive_flags(source: Source, given: str, target: str | None, *, link: bool) -> list[str]:
    flags = enabling_flags(source, given)
    if _NAMES_A_TARGET.search(given) or not has_target_region(source):
        return flags
    return flags + (
        [f"--offload-arch={target}"] if target else ["-fopenmp-targets=x86_64-pc-linux-gnu"] if link else []
    )
