"""Finding commit hashes among the other runs of hexadecimal digits."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from bot.extract.blocks import Block
from bot.extract.lines import line_around

_HEX = re.compile(r"[0-9a-f]{7,}(?P<glued>[g-z_])?")
_URL_START = re.compile(r"(?:https?:?//|www\.|github\.com/)[^\s()<>\[\]\"'`]*$")
_URL_REST = re.compile(r"[^\s()<>\[\]\"'`]*(?<![.,;:?!*])")
_FORGE_PATH = re.compile(
    r"""
      (?<!gist\.)(?:github\.com|gitlab\.[\w.]+|bitbucket\.org
        |codeberg\.org)/(?P<repository>[\w.-]+/[\w.-]+)/(?:[\w-]+/)*?(?:commits?|blob|tree|blame|raw
        |archive|compare|pull/\d+/(?:files|changes))/(?:[\w.-]+\.\.\.?)?$
    | raw\.githubusercontent\.com/(?P<raw>[\w.-]+/[\w.-]+)/$
    """,
    re.VERBOSE,
)
_OTHER_COMMIT_URL = re.compile(r"(?:/rg|/\+/|/commit/(?:\?id=)?|commit(?:diff)?;h=|[?&](?:from|to|commit)=)$")
_SHORTHAND = re.compile(r"(?<![\w./-])((?:[\w.-]+/)?[\w.-]+)@$")
# The hash that a build appends to its version: 19.0.0git6d3cec01, ++2023…+fe9c3c78, -init-123-gabcdef0.
_VERSION_SUFFIX = re.compile(
    r"(?:\d[.~+_-]?git[.+-]?|\d[-_+.]g|\d{8}\+|\d\.\d+(?:[a-z]+\d*)?\+|(?:llvm(?:-project)?|[cf]lang|\bopt|\bllc|-trunk|-main)[-_]|\b20\d{6}-"
    r"|\d\.\d+\.\d+(?:\.\w+)?-|\bgit[-.:]|\d\.\d+\.\d+(?:-[a-z]+)? ?\()$"
)
_BANNER = re.compile(
    r"\b(?:clang|flang|flang-new|llvm|lld|lldb|clangd|clang-[a-z]+)(?:-\d+)?(?: version)? \d+\.\d+.*\("
)
_BANNER_REPOSITORY = re.compile(r"llvm[\w-]*(?:\.git)?/? (?:roc-\S+ \d+ |revision )?$")
_NOT_A_COMMIT = re.compile(
    r"(?:build[ _-]?id|md5\w*|sha-?(?:1sum|256|512)\w*|checksum|digest|uuid|guid|address|addr|offset|gist"
    r"|crc\w*"
    r"|container|key|pointer|instruction at|image id|seed|signature|fingerprint|exception code"
    r"|\bpc|bytes?|value|pattern)\b(?: is"
    r"| of)?\W{0,6}$"
)
_COMMIT_WORD = re.compile(
    r"(?:\b(?:commits?|commit[ _-](?:id|hash)|revision|rev|sha|git[ _-]hash|checkout|cherry-pick|revert\w*"
    r"|head|trunk|main|llvm(?==)"
    r"|(?:[cf]lang|llvm|opt|llc)(?= @ )"
    r"|good|bad|culprit|bisected to|--hard|git show)\b|llvm[\w -]{0,12}(?:version"
    r"|hash))\W{0,5}(?:[0-9a-f]{7,40}\W{1,3})*$"
)
_VERDICT_AFTER = re.compile(r"\W{0,3}(?:\(#\d|is (?:the )?(?:first|last|good|bad)|good\b|bad\b)")
_LOG_SUBJECT = re.compile(
    r" +(?:- )?(?:\(head|\(tag|\(origin|\[[a-z][\w+ /-]*\]|revert |reland |reapply |[\w-]+: [a-z]+ "
    r"|(?:[a-z]{2,} ){3})"
)
# What may precede a hash: Phabricator's "rG", a "#", or the start of `git describe` output.
_PREFIX = re.compile(r"(?<![\w=:#])(?:rg|(?<=[a-z] )#|`llvmorg-\S+-g`)$")
_SHORT_HASH, _AND = (
    r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,12}\b",
    r"`?(?:,|\.\.|,? (?:and|n?or|as well as)(?: \w+)?) ?`?",
)
_BESIDE_A_HASH = re.compile(f"{_SHORT_HASH}{_AND}¤|¤{_AND}{_SHORT_HASH}")
_PHABRICATOR_REVIEW = re.compile(r"d1[0-5]\d{4}")
# A hash that links to itself on a host that is neither a known forge nor LLVM's.
_LINKED_ELSEWHERE = re.compile(
    r"`?\]\(https?://(?![^\s)]*(?:llvm|github|gitlab))(?P<host>[\w.-]+)(?P<path>/[^\s)]*)"
)
_FILE_CHECKSUM = re.compile(r" [ *][\w./-]+$")


@dataclass(frozen=True)
class Hash:
    sha: str
    start: int  # of the digits
    end: int
    outer_start: int  # of the whole link or version string that holds them
    outer_end: int
    repository: str | None = None  # "owner/name", when a link tells
    in_version: bool = False
    names_file: bool = False  # a permalink to a source file, which gives the commit no role


def find_hashes(block: Block) -> Iterator[Hash]:
    text = block.lower
    for match in _HEX.finditer(text):
        start, end = match.span()
        if match["glued"] or end - start > 40 or text[start - 1 : start] == "x":
            continue
        before, after = line_around(text, start, end)
        if url := ("/" in before and _URL_START.search(before)):
            found = _in_url(block, match, url[0])
        else:
            found = _in_text(block, match, before, after)
        if found:
            yield found


def _in_url(block: Block, match: re.Match[str], prefix: str) -> Hash | None:
    start, end = match.span()
    rest = _URL_REST.match(block.text, end, end + 400)
    first, last = start - len(prefix), rest.end() if rest else end
    if match[0].isdigit() and len(match[0]) < 40 and "/commit" not in prefix:
        return None
    if forge := _FORGE_PATH.search(prefix):
        name_start, name_end = forge.span("repository" if forge["repository"] else "raw")
        repository = block.text[first + name_start : first + name_end]
        names_file = not re.search("/(?:commits?|compare)/", prefix) and block.text[end : end + 1] == "/"
        return Hash(match[0], start, end, first, last, repository, names_file=names_file)
    if _OTHER_COMMIT_URL.search(prefix):
        path = prefix.partition("//")[2].partition("/+/")[0].partition("/commit")[0]
        return Hash(
            match[0], start, end, first, last, None if "llvm" in prefix else path.partition("/")[2] or path
        )
    return None


def _in_text(block: Block, match: re.Match[str], before: str, after: str) -> Hash | None:
    sha, (start, end) = match[0], match.span()
    mixed = not sha.isdigit() and not sha.isalpha()
    if before.endswith("@") and after.startswith((":", " ~", "]")):  # a container's prompt
        return None
    if before.endswith("@") and mixed and (shorthand := _SHORTHAND.search(before)):
        first = start - len(shorthand[0])
        name = block.text[first : start - 1]
        if block.kind == "code" and "/" not in name and not re.search("llvm|lang|main|trunk|master", name):
            return None  # a prompt such as user@container
        return Hash(sha, start, end, first, end, name if "/" in name else None)
    if mixed and len(sha) not in (16, 32) and _VERSION_SUFFIX.search(before[-24:]):
        return Hash(sha, start, end, start - len(before.rpartition(" ")[2]), end, in_version=True)
    if _PHABRICATOR_REVIEW.fullmatch(sha):
        return None
    if mixed and (link := _LINKED_ELSEWHERE.match(block.text, end)) and sha[:7] in link["path"]:
        return Hash(sha, start, end, start, end, link["host"])
    if mixed and not _is_number(sha) and (prefix := _PREFIX.search(before[-40:])):
        return Hash(sha, start, end, start - len(prefix[0]), end)
    if _is_glued(before, after) or _NOT_A_COMMIT.search(before[-30:]) or before.startswith("index "):
        return None
    if mixed and (
        _BANNER_REPOSITORY.search(before[-60:]) or (_BANNER.search(before) and after[:1] in (")", ""))
    ):
        return Hash(sha, start, end, start, end, in_version=True)
    named = bool(_COMMIT_WORD.search(before[-120:]) or _VERDICT_AFTER.match(after))
    if sha.isdigit():
        named = named or (
            block.kind != "code" and bool(_BESIDE_A_HASH.search(f"{before[-32:]}¤{after[:32]}"))
        )
        is_commit = named and not re.match(r"20[012]\d[01]\d[0-3]\d|0000", sha) and len(sha) <= 12
    elif len(sha) == 40:
        is_commit = named or not (_FILE_CHECKSUM.match(after) or before.endswith(('"', "'", "=")))
    elif block.kind == "code":
        in_log = not before.strip(" *|-") and len(sha) <= 14 and bool(_LOG_SUBJECT.match(after))
        is_commit = mixed and (named or in_log) and not sha.startswith("0000")
    else:
        is_commit = mixed and (named or (len(sha) not in (16, 32) and not _is_number(sha)))
    return Hash(sha, start, end, start, end) if is_commit else None


def _is_glued(before: str, after: str) -> bool:
    """Part of a path, a temporary name, a UUID, a decimal number or WinDbg's 00007ffb`3c91d4e7."""
    if re.search(r"\b[0-9a-f]{8}`$", before[-10:]) or re.match(r"`[0-9a-f]{8}\b", after):
        return True
    if before[-1:].isalnum() or before.endswith(("_", "#", "%", "$", "\\")):
        return True
    if re.search(r"(?:\w[-.]|[\w.~]/)$", before[-2:]) and not re.search(r"[0-9a-f]{7}/$", before[-8:]):
        return True
    return bool(re.match(r"[-.]\w|/(?![0-9a-f]{7})", after))


def _is_number(digits: str) -> bool:
    """A float such as 1234567e8, or a bit pattern such as 7fffffff."""
    return bool(re.fullmatch(r"\d+e\d{1,2}|\d+f", digits) and "000" in digits) or bool(
        re.search(r"0{5}|f{5}|^0000|^0b[01]+$", digits)
    )
