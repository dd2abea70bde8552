"""The IR, assembly and PTX that a report shows as the compiler's output, wrong or expected."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.extract.blocks import Block
from bot.llvm.alive import wrong_half
from bot.llvm.instructions import CodeLanguage, is_from_gcc, language_of_code, read_functions
from bot.model.facts import Versions

Role = Literal["wrong", "expected"]

_CUES: dict[Role, str] = {
    "expected": r"""expect | should | could | would | ideal | optimal | better | \bcorrect | prefer
        | \b(?:gcc|g\+\+|msvc|icc|nvcc|dxc|gfortran)\b | instead\ of | used\ to | previous
        | want | without | \bgood\b | \bbefore\b | can\ be | \bold\b | \bworks\b | \bfix""",
    "wrong": r"""incorrect | wrong | \bbug | mis-?(?:compil|optimi) | actual | current | \bbad\b
        | instead(?!\ of) | trunk | \bafter\b | \bnow\b | \bbut\b | however | \bclang\b
        | \bllvm\b | \bllc\b | \bopt\b | back-?end""",
}
_OUTPUT = re.compile(
    r"output|result|produce|generate|emit|give|\bget|\bgot\b|become|yield|lower|assembly"
    r"|\b(?:in)?to(?: this)?\W*$"
)
_RELEASE = re.compile(r"(?:clang|llvm|llc|opt)[- ]?(?:version )?(\d+)")
_TARGET_FUNCTION = re.compile(r"^define [^@\n]*@tgt\b.*?^\}", re.MULTILINE | re.DOTALL)
_MAX_CHARACTERS = 40_000


@dataclass(frozen=True)
class ShownCode:
    role: Role
    language: CodeLanguage
    text: str


def read_listings(
    blocks: Sequence[Block], source: str, versions: Versions, *, miscompiles: bool
) -> list[ShownCode]:
    """`source` is the input's text. A listing whose role the words leave open is left out."""
    found: list[tuple[Role | None, CodeLanguage, str]] = []
    for block in blocks:
        if block.kind == "code" and block.source == "body" and len(block.text) < _MAX_CHARACTERS:
            found += _in_block(block, source, versions, miscompiles=miscompiles)
    listings = []
    for role, language, text in found:
        others = [other for other, same, another in found if same == language and another is not text]
        # Output that nothing contrasts with, or only what was expected, is what the report complains of.
        if role or (all(other == "expected" for other in others) and (miscompiles or language == "assembly")):
            listings.append(ShownCode(role or "wrong", language, text))
    return listings


def _in_block(
    block: Block, source: str, versions: Versions, *, miscompiles: bool
) -> Iterator[tuple[Role | None, CodeLanguage, str]]:
    if not (language := language_of_code(block.text)):
        return
    if made := wrong_half(block.text):
        yield "wrong", "llvm", made.replace("@tgt", "@src")
    elif "@src" in source and (target := _TARGET_FUNCTION.search(block.text)):
        yield "wrong" if miscompiles else "expected", "llvm", target[0].replace("@tgt", "@src")
    elif not _is_the_source(block.text, source):
        names = [name for name, _ in read_functions(block.text, language)]
        if len(names) == len(set(names)):  # otherwise it holds two compilers' output
            yield _role(block, versions), language, block.text


def _is_the_source(text: str, source: str) -> bool:
    return "".join(source.split()) in "".join(text.split())


def _role(block: Block, versions: Versions) -> Role | None:
    if is_from_gcc(block.text):
        return "expected"
    comment = re.match(r"\s*(?:[;#]|//) (?!ModuleID|Function|%bb)(.*)", block.text)
    lead = re.sub(r"https?://\S+|`[^`]* [^`]*`", "", f"{block.lead} {comment[1] if comment else ''}".lower())
    clause = re.split(r"\. (?=\S)|(?=\bbut\b|\bwhile\b|\bwhereas\b)", lead)[-1]
    releases = set(_RELEASE.findall(clause))
    if releases and releases <= set(versions.good):
        return "expected"
    expected, wrong = (re.search(cue, clause, re.VERBOSE) for cue in _CUES.values())
    if expected:
        return None if re.search(r"incorrect|wrong|\bbug|\bnot\b|n't", clause) else "expected"
    return "wrong" if wrong or _OUTPUT.search(clause) else None
