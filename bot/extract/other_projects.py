"""Whether a hash belongs to a project other than LLVM."""

import re
from collections.abc import Sequence

from bot.extract.applications import KNOWN_APPLICATIONS
from bot.extract.blocks import Block
from bot.extract.lines import line_around

PROJECTS = {*KNOWN_APPLICATIONS} | set(
    """
    alive2 binutils boost cargo circt cmake cpython csmith emcc emscripten gcc ghc glibc godot halide hip
    hipcc ispc julia ldc linux mesa musl numba numpy onednn pocl python qemu rocm rust rustc swift taichi
    tinygo torch tvm v8 wasmtime xla yarpgen zig
    """.split()  # noqa: SIM905
)
# What may stand between a project's name and its hash.
_BETWEEN = re.compile(
    r"version|commit|commit-hash|revision|rev|sha|hash|id|git|git-sha|at|on|main|master|develop|dev|nightly"
    r"|branch|tag|tip"
    r"|head|build|release|source|sources|tree|repo|repository|is|was|the|from|of|[:(=,|]|v?\d[\w.+-]*"
)
_LLVM_WORD = re.compile(r"llvm|[cf]lang|\blld|mlir|libc\+\+|libomp|\bopt\b|\bllc\b|\bbisect")
_LLVM_PART = re.compile(r"openmp|aarch|power|github|tot\b|instcomb|tablegen")
_LLVM_VERSION = re.compile(r"llvm|[cf]lang|\bll[cd]|\bopt-|\d\.0\.0git|\+\+20\d{12}\+")
_COMPILER_WORD = re.compile(rf"{_LLVM_WORD.pattern}|compiler|toolchain|trunk|upstream")
_REPOSITORY_URL = re.compile(
    r"(?:github|gitlab)\.com[/:]([\w.-]+/[\w-]+(?:\.(?!git\b)[\w-]+)*)(?:\.git)?/?(?![\w/-])"
)
_OF_REPOSITORY = re.compile(rf"\w+`? (?:of|from|in) (?:\[[^\]]*\]\()?https://{_REPOSITORY_URL.pattern}")
_OWN_TRACKER = re.compile(r"github\.com/[\w.-]+/[\w.-]+/(?:pull|issues)/\d")
_CHECKED_OUT = re.compile(
    r"(?:\b(?:at|on|commit|checkout|revision|rev|sha|hash|branch|develop|master|main|hard)|[@(])[\s:`*(]*$"
)
_REACH = 200
_LLVM_REPOSITORY = re.compile(r"(?:.*/)?(?:llvm|llvm-project[\w-]*|clang|[\w-]*-llvm(?:-project)?)(?:\.git)?")
_OWN_CODE = (
    r"\b(?:(?:our|my|the) (?:own )?(?:app|application|project|library|benchmark|program|solver)"
    r"|(?:our|my) (?:own )?(?:fork|code|codebase|repo|repository|engine|reproducer|test suite))\b"
)
_PROPER_NAME = re.compile(r"\w+\.jl|[A-Z]?[a-z]+[A-Z]\w*|[A-Z]{2,}[a-z]{2}\w*")
_PINS = re.compile(r"\b(?:commit|version|revision|rev|sha|hash|repo|repository|is at)\b|@", re.IGNORECASE)


def is_llvm(repository: str) -> bool:
    """True for llvm-project and its forks, which share its hashes."""
    return bool(_LLVM_REPOSITORY.fullmatch(repository.lower()))


def names_another_project(block: Block, at: int, *, is_blamed: bool) -> bool:
    """As in "scipy at commit …", "our solver (commit …)" or "Kokkos, the develop branch, sha …"."""
    before, after = line_around(block.text, at, at)
    if re.match(rf"\w+`? (?:of {_OWN_CODE}|in our (?:own )?repo)", after):
        return True
    before = before.rpartition(". ")[2]
    if before.strip() == "Commit":  # as Julia prints it, under its version
        before = block.text[max(0, at - 60) : at]
    words = re.findall(r"\w[\w+.'-]*", re.sub(r"(?i)linux kernel", "linux", before))[-12:]
    while words and _BETWEEN.fullmatch(words[-1].lower()):
        words.pop()
    # "Regression in Eigen from …" and "breaks Linux at …" still speak of LLVM's commits.
    near = " ".join(words[-5:]).lower()
    if not words or re.search(r"regress|slow|br[eo]a?k|fail|crash|llvm|[cf]lang|mlir", near):
        return False
    if words[-1].lower().removesuffix("'s").partition("-")[0] in PROJECTS:
        return True
    between = before.rpartition(words[-1])[2]
    is_own = re.search(f"{_OWN_CODE}$", near)
    if is_own and between == " at " and not is_blamed:
        return True
    is_named = is_own or _PROPER_NAME.fullmatch(words[-1])
    # In "our solver (revision X) triggers it", X is the solver's commit although it is blamed.
    is_pinned = _PINS.search(between) and (not is_blamed or ("(" in between and near.endswith(words[-1])))
    return bool(is_pinned and is_named and not _LLVM_PART.match(words[-1].lower()))


def versions_another_project(before: str, after: str) -> bool:
    """Whether a version string's line names another project last, or LLVM not at all."""
    if not _LLVM_VERSION.search(before + after):
        return True
    for word in reversed(re.findall(r"[a-z][\w+]*", before)):
        if _LLVM_WORD.search(word) or word in PROJECTS:
            return word in PROJECTS and not _LLVM_WORD.search(before[-60:].rpartition(". ")[2])
    return False


def continues_the_subject(block: Block, start: int, end: int) -> bool:
    """Whether two hashes are in one sentence, with no compiler named between them."""
    between = block.lower[start : min(end, start + _REACH)]
    return end - start < _REACH and not _COMPILER_WORD.search(between) and not re.search(r"\. |\n", between)


def checked_out_repository(block: Block, at: int) -> str | None:
    """The project in "https://github.com/a/b at commit …", or in a clone followed by a checkout."""
    if (after := _OF_REPOSITORY.match(block.text, at, at + _REACH)) and not is_llvm(after[1]):
        return after[1]
    before = block.text[max(0, at - _REACH) : at]
    if at < 20 and block.kind != "code":
        before = f"{block.lead}\n{before}"
    urls = list(_REPOSITORY_URL.finditer(before))
    if not urls or is_llvm(urls[-1][1]):
        return None
    between = before[urls[-1].end() :].lower()
    if _COMPILER_WORD.search(between) or not (_CHECKED_OUT.search(between) or len(between) < 4):
        return None
    if re.search(r"cause|since|after|introduc|regress|good|bad", between):
        return None
    return urls[-1][1] if len(between) < 60 or "checkout" in between else None


def is_about_another_project(blocks: Sequence[Block]) -> bool:
    """A report copied from a downstream tracker: it links there and never names a part of LLVM."""
    texts = [block.lower for block in blocks]
    return any(map(_OWN_TRACKER.search, texts)) and not any(map(_LLVM_WORD.search, texts))
