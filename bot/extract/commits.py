"""The commits that a report names, each with its role."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.extract.blocks import Block
from bot.extract.context import Context, context_of, line_around
from bot.extract.facts import Commit
from bot.extract.found import Found, capped
from bot.extract.hashes import Hash, find_hashes, is_llvm
from bot.extract.links import widen_to_link
from bot.extract.roles import (
    BOUNDED,
    CERTAIN,
    GUESSED,
    IMPLIED,
    NO_CLAIM,
    STATED,
    Claim,
    build_claim,
    claim_of,
)
from bot.extract.sides import side_of

_REPOSITORY_URL = re.compile(
    r"(?:github|gitlab)\.com[/:]([\w.-]+/[\w-]+(?:\.(?!git\b)[\w-]+)*)(?:\.git)?/?(?![\w/-])"
)
_CHECKED_OUT = re.compile(
    r"(?:\b(?:at|on|commit|checkout|revision|rev|sha|hash|branch|develop|master|main|--hard)|[@(])[\s:`*(]*$"
)
_LLVM_WORD = re.compile(
    r"llvm|[cf]lang|\blld|mlir|compiler|toolchain|bisect|libc\+\+|libomp|\bopt\b|\bllc\b|trunk|upstream"
)
_OTHER_PROJECT = re.compile(
    r"\b(?:rustc?|cargo|gcc|g\+\+|linux|kernel|pytorch|torch|triton|iree|julia|swift|zig|mesa|chromium|firefox|kokkos|raja|eigen"
    r"|scipy|numpy|tensorflow|xla|jax|halide|tvm|qemu|glibc|musl|binutils|emscripten|emcc|ispc|hip|rocm|miopen|boost|cmake|v8"
    r"|\w*qmc\w*|gromacs|lammps|llama\.cpp|alive2|csmith|yarpgen|circt|ldc|godot|blender|ffmpeg|python|cpython)\b"
    r"(?:'s)?(?: (?:version|commit|revision|rev|sha|hash|git|at|main|master|develop|branch|source|tree|is|[:(=]|[\d.]+\S*))*$"
)
_COMPILER_VERSION = re.compile(r"llvm|[cf]lang|\blld|\d\.0\.0git|\+\+20\d{12}\+")
_RANGE_URL_START = re.compile(r"(?:/compare/|[?&]from=)$")
_RANGE_URL_END = re.compile(r"(?:\.\.|[?&]to=)$")


@dataclass(frozen=True)
class _Mention:
    sha: str
    claim: Claim
    repository: str | None = None


def read_commits(blocks: Sequence[Block]) -> list[Found[Commit]]:
    """In order of first mention, except that the most firmly blamed commits come first."""
    mentions: dict[str, list[Found[_Mention]]] = {}
    for found in capped(_mentions(blocks)):
        mentions.setdefault(found.value.sha[:7], []).append(found)
    commits = []
    for same in mentions.values():
        best = max(reversed(same), key=lambda found: _rank(found.value.claim))
        sha = max((found.value.sha for found in same), key=len)
        role, firmness = best.value.claim
        commit = Commit(sha=sha, role=role, repository=best.value.repository)
        commits.append(
            (firmness if role == "culprit" else 0, Found(commit, best.block, best.start, best.end))
        )
    return [found for _, found in sorted(commits, key=lambda pair: -pair[0])]


def _rank(claim: Claim) -> tuple[int, bool]:
    return claim.firmness, claim != NO_CLAIM


def _mentions(blocks: Sequence[Block]) -> Iterator[Found[_Mention]]:
    for block in blocks:
        for found in find_hashes(block):
            yield Found(_judge(block, found), block, found.start, found.end)


def _judge(block: Block, found: Hash) -> _Mention:
    if found.repository and not is_llvm(found.repository):
        return _Mention(found.sha, Claim("external", CERTAIN), found.repository)
    if found.names_file:
        return _Mention(found.sha, NO_CLAIM)
    before, after = line_around(block.lower, found.start, found.end)
    if _RANGE_URL_START.search(before[-10:]):
        return _Mention(found.sha, Claim("good", BOUNDED))
    if _RANGE_URL_END.search(before[-10:]):
        return _Mention(found.sha, Claim("bad", BOUNDED))
    context = context_of(block, *widen_to_link(block.text, found.outer_start, found.outer_end))
    if found.in_version:
        return _Mention(found.sha, _version_claim(block, context, before + after))
    if not found.repository:
        if repository := _checked_out_repository(block, found):
            return _Mention(found.sha, Claim("external", STATED), repository)
        if _OTHER_PROJECT.search(context.before) and not _LLVM_WORD.search(context.before[-30:]):
            return _Mention(found.sha, Claim("external", BOUNDED))
    claim = claim_of(context)
    return _Mention(found.sha, build_claim(context) if claim == NO_CLAIM else claim)


def _version_claim(block: Block, context: Context, line: str) -> Claim:
    if not _COMPILER_VERSION.search(line):
        return Claim("external", IMPLIED)
    return Claim("good", IMPLIED) if side_of(context) == "good" else Claim("bad", GUESSED)


def _checked_out_repository(block: Block, found: Hash) -> str | None:
    """The other project in "https://github.com/a/b at commit …", or in a clone followed by a checkout."""
    first = max(0, found.start - 200)
    before = block.text[first : found.start]
    urls = list(_REPOSITORY_URL.finditer(before))
    if not urls or is_llvm(urls[-1][1]):
        return None
    between = before[urls[-1].end() :].lower()
    if _LLVM_WORD.search(between) or not (_CHECKED_OUT.search(between) or len(between) < 4):
        return None
    return urls[-1][1] if len(between) < 60 or "checkout" in between else None
