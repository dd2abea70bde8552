"""Processors, spelled as `-mcpu` takes them, and target triples."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.context import line_around
from bot.extract.found import Found, distinct
from bot.llvm.processors import CPU_TARGET, GPU_TARGET
from bot.llvm.triples import TRIPLE

_CPU_FLAG = re.compile(
    r"(?:-mcpu[= ]|-march=|(?<!aux-)target-cpu\"?[= ]\"?(?:-xclang )?|-ctarget-cpu=)([a-z][\w.-]*\w)"
)
# Names that are safe to read in a sentence, as people write them.
_CPU_NAME = re.compile(
    r"""\b(?:
      (?:zen[ -]?|znver)(?P<zen>[1-6]) | (?:sandy|ivy)\ ?bridge | (?:has|broad)well | skylake(?:-avx512)?
    | (?:cascade|cooper|cannon|tiger|rocket|alder|raptor|meteor|arrow|lunar|panther)\ ?lake
    | ice\ ?lake(?:-client|-server)? | (?:sapphire|emerald|granite|diamond)\ ?rapids
    | cortex[ -][amrx]\d{1,3}(?:ae|plus)? | neoverse[ -]?[nve]\d | a64fx | apple[ -][am]\d{1,2}
    | (?:pwr|power)(?P<power>[7-9]|1[01]) | sifive-[a-z]\d+ | (?:spacemit[ -])?x60
    | (?:sifive\ )?p(?:470|550|670) | tahiti | pitcairn | bonaire | kaveri | hawaii | tonga | fiji | carrizo
    | cayman | polaris1[01]
    )(?![\w-])""",
    re.VERBOSE,
)
_TRIPLE_LINE = re.compile(r"triple|target")


def read_targets(blocks: Sequence[Block]) -> list[Found[str]]:
    return distinct(found for block in blocks for found in _targets(block))


def read_triples(blocks: Sequence[Block]) -> list[Found[str]]:
    """Those that are asked for or spoken of, and not those in the paths of a dump."""
    return distinct(found for block in blocks for found in _triples(block))


def _targets(block: Block) -> Iterator[Found[str]]:
    text = block.lower
    found = []
    if "gfx" in text or "sm" in text:
        found += [
            Found.at(re.sub(r"^sm_?", "sm_", match[0]), block, match)
            for match in GPU_TARGET.finditer(text)
            if not _is_part_of_a_name(block, match)
        ]
    if "cpu" in text or "-march" in text:
        found += [Found.at(m[1], block, m, 1) for m in _CPU_FLAG.finditer(text) if CPU_TARGET.fullmatch(m[1])]
    if block.kind != "code":
        found += [Found.at(_cpu_spelling(match), block, match) for match in _CPU_NAME.finditer(text)]
    yield from sorted(found, key=lambda item: item.start)


def _is_part_of_a_name(block: Block, match: re.Match[str]) -> bool:
    before, after = line_around(block.lower, *match.span(), reach=16)
    if before[-1:].isalnum():
        return True
    # A feature such as +gfx90a-insts, or an opcode such as V_ADD_gfx940, is not the processor.
    return after.startswith("-insts") or (block.kind == "code" and "_" not in match[0] and match[0][0] == "s")


def _cpu_spelling(match: re.Match[str]) -> str:
    if match["zen"]:
        return f"znver{match['zen']}"
    if match["power"]:
        return f"pwr{match['power']}"
    if board := re.fullmatch(r"(?:sifive )?(p\d+)|(?:spacemit )?x60", match[0]):
        return f"sifive-{board[1]}" if board[1] else "spacemit-x60"
    name = re.sub(r"^(cortex|neoverse|apple)[ -]?", r"\1-", match[0]).replace(" ", "")
    return "icelake-server" if name == "icelake" else name


def _triples(block: Block) -> Iterator[Found[str]]:
    text = block.lower
    if block.kind != "code":
        matches = TRIPLE.finditer(text)
    else:
        starts = (cue.end() for cue in _TRIPLE_LINE.finditer(text))
        matches = (match for start in starts for match in TRIPLE.finditer(text, start, start + 60))
    for match in matches:
        if (
            text[match.start() - 1 : match.start()] != "/"
            and text[match.end() : match.end() + 1] in " \n\"'`,.);:"
        ):
            yield Found.at(match[0], block, match)
