"""Telling that a hash belongs to a project other than LLVM."""

import re
from collections.abc import Sequence

from bot.extract.applications import KNOWN_APPLICATIONS
from bot.extract.blocks import Block
from bot.extract.context import Context
from bot.extract.hashes import is_llvm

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


def names_another_project(context: Context) -> bool:
    """As in "scipy at commit …" or "Kokkos, the develop branch, sha …"."""
    is_field = context.before in ("commit", "commit :") and "version" in context.lead  # as Julia prints it
    words = (context.lead if is_field else context.before).replace("linux kernel", "linux").split()[-10:]
    while words and _BETWEEN.fullmatch(words[-1]):
        words.pop()
    if not words or words[-1].removesuffix("'s").partition("-")[0] not in PROJECTS:
        return False
    # "Regression in Eigen from …" and "breaks Linux at …" still speak of LLVM's commits.
    return not re.search(r"regress|slow|br[eo]a?k|fail|crash|llvm|[cf]lang", " ".join(words[-5:]))


def versions_another_project(before: str) -> bool:
    """Whether the last name before a version string on its line is another project's."""
    for word in reversed(re.findall(r"[a-z][\w+]*", before)):
        if _LLVM_WORD.search(word) or word in PROJECTS:
            return word in PROJECTS and not _LLVM_WORD.search(before[-60:].rpartition(". ")[2])
    return False


def continues_the_subject(block: Block, start: int, end: int) -> bool:
    """Whether the text between two hashes stays in one sentence and brings no compiler into it."""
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
