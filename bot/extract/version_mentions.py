"""Finding LLVM's version numbers among those of ROCm, CUDA, GCC and the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.extract.blocks import Block
from bot.extract.lines import line_around
from bot.extract.other_projects import PROJECTS
from bot.extract.spans import Found, capped

_NUMBER = r"""(?P<number>
    (?:[12]\d|[4-9]|[23](?=\.\d)|3\d(?=\.[01]\.\d))(?:\.(?:\d{1,2}|x)){0,2}(?:git|svn|-?rc\d?)?
    )(?:(?<=git)|(?![\d%×a-z]|_<|\.\d|-bit|:\d|\ (?:times|sec|[mnuµ]?s|cycles|min|hours?|[kmg]b|bits?|threads
    |cores)\b))"""
_TOOL = r"""(?:
      llvm(?:org|-project|-toolchain(?:-snapshot)?|-(?!test)[a-z]{2,10})? | clangd?(?:\+\+|-[a-z]{2,10})?
    | flang(?:-new)? | lldb? | llc | opt(?=-\d|\ \d+\.\d) | mlir(?:-opt)? | libc\+\+ | libomp(?:target)?
    | release(?=/) | llvm[a-z0-9]{3,30}(?=\.so\.\d)
)"""
_NAMED = re.compile(
    rf"""{_TOOL}(?:\.exe|\.so)?[*`]{{0,2}}
    (?:\ ?\(?(?:versions?|releases?|up\ to|trunk|main|nightly|compiler|toolchain|tag)[*`]{{0,2}}){{0,2}}
    (?:[-_/@]|(?<=so)\.|\ ?[:=]?\*{{0,2}}\ {{0,3}}[(`*\[]{{0,2}}(?:[<>]=?\ ?)?)v?{_NUMBER}""",
    re.VERBOSE,
)
_TOOL_WORDS = ("llvm", "lang", "lld", "llc", "opt", "mlir", "libc++", "libomp", "release/")
# With no tool's name, only LLVM's own ways of numbering count: 17.x, 16.0.6, 18.1.8, 21.0.0git.
_BARE = re.compile(
    r"""(?<![\w./+@:=-])v?(?P<number>
    (?:[12]\d\.(?:x|(?:[01]\.)?\\?\*) | (?:(?<=since\ )[4-8]|9|1[0-7])\.0\.[0-7*]
      | (?:1[1789]|2\d)\.(?:1\.\d|0\.0))(?:git|-?rc\d)?)(?!\w|\.\d)""",
    re.VERBOSE,
)
_BARE_MAJOR = re.compile(
    r"""(?:\b(?:in|on|with|since|versions?:?|(?<!,\ )releases?|so\ (?:is|does)|under|starting\ with
             |(?:pin|downgrad)\w*\ to|from|until|than|not|and|but|the|back\ (?:to|as)|vs\.?|versus)\ `?
         | regression:?\ (?=\d\d\ (?:->|→|vs|to)\W)
         | (?<=[a-z]\ )(?=\d\d\ (?:never|did)\b)
         | ^\[ | (?<=[,;]\ )(?=\d\d\ [a-z]) | \((?=\d\d\ (?:vs|versus|->|to)\b)
         | \b(?=\d\d\ vs\.?\ (?:trunk|main)))
    v?(?P<number>[12]\d(?:\.[01])?|(?<=since\ )3\.\d)
    (?=[,;)\]`–]|\.?$|\.\ |\ (?:and|but|or|to|it|is|has|does|did|never|still|→
      |on\b(?!\ \w)|onward|works
      |fails|crashes|releases?|regression|branch|vs|versus|through|->|\()
      | (?<=(?:version|release|ding\ to)\ \d\d)\ (?:[a-z]+s\b|of\ (?:llvm|[cf]lang)))""",
    re.VERBOSE | re.MULTILINE,
)
# Without one of these, a bare number needs a named release earlier in the report.
_SPEAKS_OF_RELEASES = re.compile(r"release|regress|trunk|[cf]lang|since|onward|back to|affected|perf")
_FIELD = re.compile(
    r"(?:\| version \| |version of (?:[cf]lang|llvm)\S{0,8} ?: ?)(?P<number>[12]?\d\.\d(?:\.\d)?)(?![\d.])"
)
_NEXT = re.compile(
    rf"""[`*]{{0,2}}(?P<joint>,?\ (?:and|n?or|&|to|with|through|vs\.?|versus|against|as\ well\ as)[ ]
      |\ ?(?:[,/–]|-+>|=>|→|\.\.)\ ?|-|\ -\ )
    [`*]{{0,2}}(?:{_TOOL}[-\ ]?)?v?{_NUMBER}""",
    re.VERBOSE,
)
_OWN_NUMBERING = re.compile(r"apple[ -]?$|rocm-$")  # after Xcode or ROCm
_NAME_BEFORE = re.compile(r"([a-z][\w+.-]*)(?:'s)?\W{0,4}(?:versions?\W{0,5})?$")
_SUBJECT_BEFORE = re.compile(r"(\w+) (?:version )?(?:is|was|at|from|to) $")
_PLAIN_WORDS = frozenset(
    """
    in on with since from to and or but not than of at as is was be for by versus vs until till before after
    between using use used tried tested try only both also even the version versions release releases trunk
    main nightly tag least latest stable including through against under while whereas however though
    although fail fails failed failing work works worked working good bad ok broken crash crashes affected
    affects compiler e.g. i.e. currently current that where regression
    """.split()  # noqa: SIM905
)
_VERB = re.compile(r"[`*]*(?: (?:and|or) \d[\d.]{0,6})? (?!and |or )[a-z]")
_SINGULAR = re.compile(r"[`*]* (?:does|is|has|was|works|fails|crashes)(?:n't)?\b")
_MAX_LISTED = 12


@dataclass(frozen=True)
class ReleaseList:
    """One version, or a list such as "clang 15, 16 and 17"."""

    block: Block
    start: int
    numbers: tuple[Found[str], ...]
    joints: tuple[str, ...]


def find_release_lists(blocks: Sequence[Block]) -> Iterator[ReleaseList]:
    any_named = False
    for block in blocks:
        done = 0
        for match in _first_numbers(block, any_named=any_named):
            if match.start("number") < done:
                continue
            mention = _list_from(block, match)
            done = mention.numbers[-1].end
            if _is_llvm(block, match):
                any_named = True
                yield mention


def _first_numbers(block: Block, *, any_named: bool) -> list[re.Match[str]]:
    text = block.lower
    matches = list(capped(_named(text))) if any(word in text for word in _TOOL_WORDS) else []
    if block.kind == "code":  # A dump repeats one path on every line.
        matches = list({match[0]: match for match in reversed(matches)}.values())
    else:
        matches += capped(_BARE.finditer(text))
        if matches or any_named or _SPEAKS_OF_RELEASES.search(text):
            matches += capped(_BARE_MAJOR.finditer(text))
    if "version" in text:
        matches += capped(_FIELD.finditer(text))
    return sorted(matches, key=lambda match: match.start("number"))


def _named(text: str) -> Iterator[re.Match[str]]:
    """Not in a mangled name such as _ZN4llvm3sys, nor a file name such as test.mlir."""
    for match in _NAMED.finditer(text):
        previous = text[match.start() - 1 : match.start()]
        if not (previous.isdigit() or previous == "."):
            yield match


def _is_llvm(block: Block, match: re.Match[str]) -> bool:
    before = line_around(block.lower, *match.span(), reach=40)[0]
    if match.re is _NAMED or match.re is _FIELD:
        return not _OWN_NUMBERING.search(before)
    if match.re is _BARE_MAJOR and not match[0].startswith(("version", "release")):
        return not re.search(
            r"(?:gcc|cuda|rocm|ubuntu|c\+\+|line)\W*\d*\W*$|\d(?: [a-z]+s\b\W*(?:and )?| )$", before
        )
    name = _NAME_BEFORE.search(before)
    if (subject := _SUBJECT_BEFORE.search(before)) and subject[1] in PROJECTS:
        return False
    if name is None or before.rstrip().endswith("]") or match[0].endswith("git"):
        return True
    if before.endswith((", ", "; ")) and name[1] not in PROJECTS:  # a new clause
        return True
    return name[1] in _PLAIN_WORDS or "llvm" in name[1] or "lang" in name[1]


def _list_from(block: Block, first: re.Match[str]) -> ReleaseList:
    numbers, joints = [Found.at(first["number"], block, first, "number")], list[str]()
    digits = len(first["number"].partition(".")[0])
    while len(numbers) < _MAX_LISTED and (following := _NEXT.match(block.lower, numbers[-1].end)):
        is_package_revision = following["joint"] == "-" and ("." in first["number"] or block.kind == "code")
        if is_package_revision or len(following["number"].partition(".")[0]) < digits:
            break
        # "Unlike clang 15, clang 16 rejects it" is two clauses.
        is_new_subject = following["joint"] in (", ", ", and ") and len(numbers) == 1
        is_new_subject &= block.lower[following.end("joint") : following.end()].lstrip("`*")[:2].isalpha()
        is_singular = following["joint"] == " and " and _SINGULAR.match(block.lower, following.end())
        is_apart = following["joint"] == " with " and "compar" not in block.lower[: first.start()][-20:]
        if is_singular or is_apart or (is_new_subject and _VERB.match(block.lower, following.end())):
            break
        numbers.append(Found.at(following["number"], block, following, "number"))
        joints.append(following["joint"].strip(", "))
    start = first.start("number") if first.re is _BARE_MAJOR else first.start()
    return ReleaseList(block, start, tuple(numbers), tuple(joints))
