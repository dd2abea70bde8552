"""The IR, assembly and PTX that a report shows as the compiler's output, wrong or expected."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from bot.extract.blocks import Block
from bot.llvm.alive2 import wrong_half
from bot.llvm.instructions import is_from_gcc, language_of_code, read_functions
from bot.model.facts import Versions
from bot.model.rerun_facts import ShownCode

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


def read_shown_code(blocks: Sequence[Block], versions: Versions) -> Iterator[ShownCode]:
    for block in blocks:
        is_candidate = block.kind == "code" and block.source == "body" and len(block.text) < _MAX_CHARACTERS
        if not (is_candidate and (language := language_of_code(block.text))):
            continue
        if made := wrong_half(block.text):
            yield ShownCode(role="wrong", language="llvm", text=made.replace("@tgt", "@src"))
            continue
        names = [name for name, _ in read_functions(block.text, language)]
        target = _TARGET_FUNCTION.search(block.text)
        # A block that repeats a name holds two compilers' output.
        if target or len(names) == len(set(names)):
            yield ShownCode(
                role=role_of(block, versions),
                language=language,
                text=block.text,
                target_function=target[0].replace("@tgt", "@src") if target else None,
            )


def role_of(block: Block, versions: Versions) -> Role | None:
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
