"""Processors, spelled as `-mcpu` takes them, and target triples."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.context import line_around
from bot.extract.found import Found, distinct

_GPU_TARGET = re.compile(
    r"gfx(?:[6-9]\d[\da-f]|1[0-3]\d\d)(?![0-9a-z])|sm_?(?:[2-9]\d|1[0-2]\d)[af]?(?![0-9a-z])"
)
_CPU_FLAG = re.compile(
    r"(?:-mcpu[= ]|-march=|(?<!aux-)target-cpu\"?[= ]\"?(?:-xclang )?|-ctarget-cpu=)([a-z][\w.-]*\w)"
)
_PROCESSOR = re.compile(
    r"""
      znver\d | b[dt]ver\d | (?:sandy|ivy)bridge | (?:has|broad)well | skylake(?:-avx512)? | nehalem
    | westmere | penryn | (?:cascade|cooper|cannon|tiger|rocket|alder|raptor|meteor|arrow|lunar|panther)lake
    | icelake-(?:client|server) | (?:sapphire|emerald|granite|diamond)rapids | sierraforest
    | (?:silver|gold|tre|grace)mont | kn[lm] | skx | core2 | corei7(?:-avx)? | core-avx2 | pentium[\w-]* | k8
    | atom | nocona | prescott | cortex-[amrx]\d+\w* | neoverse-\w+ | apple-[ams]\d+ | a64fx | ampere1\w?
    | thunderx\w* | tsv110 | exynos-m\d | grace | oryon-1 | cyclone | carmel | kryo | falkor
    | arm\d+\w*(?:-s)? | (?:pwr|power)\d+ | z1[0-7] | z196 | zec12 | arch\d+ | sifive-\w+ | spacemit-\w+
    | xiangshan-\w+ | veyron-v1 | rocket-rv\d+ | syntacore-[\w-]+ | tt-ascalon[\w-]* | hexagonv\d+
    | atmega\w+ | attiny\w+ | la[46]64 | mips(?:32|64)r\d | tahiti | pitcairn | verde | bonaire | kaveri
    | hawaii | tonga | fiji | carrizo | polaris1[01] | cayman | cypress | juniper | redwood | cedar | barts
    | turks | caicos | rv7[137]0
    """,
    re.VERBOSE,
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
_TRIPLE = re.compile(
    r"""(?<![a-z0-9_])
    (?:amdgcn|r600|nvptx(?:64)?|spirv?(?:32|64)?|x86_64|i[3-6]86|aarch64(?:_be)?|arm64e?
    |(?:arm|thumb)(?:v\d[\w.]{0,8})?
      |riscv(?:32|64)|(?:powerpc|ppc)(?:64)?(?:le)?|s390x|wasm(?:32|64)|mips(?:64)?(?:el)?|loongarch64
        |sparc(?:v9|64)?|hexagon)
    (?:--?(?:amd|nvidia|unknown|pc|apple|ibm|none|w64|redhat|suse|alpine|linux|windows|amdhsa|amdpal|mesa3d
    |cuda|nvcl|elf
      |(?:gnu|musl|android)?eabi(?:hf)?|gnu|musl|msvc|android\d*|mingw32|wasi|emscripten
        |(?:darwin|macosx?|ios|freebsd|aix))){1,3}
    (?![a-z])""",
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
            for match in _GPU_TARGET.finditer(text)
            if not _is_part_of_a_name(block, match)
        ]
    if "cpu" in text or "-march" in text:
        found += [Found.at(m[1], block, m, 1) for m in _CPU_FLAG.finditer(text) if _PROCESSOR.fullmatch(m[1])]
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
        matches = _TRIPLE.finditer(text)
    else:
        starts = (cue.end() for cue in _TRIPLE_LINE.finditer(text))
        matches = (match for start in starts for match in _TRIPLE.finditer(text, start, start + 60))
    for match in matches:
        if (
            text[match.start() - 1 : match.start()] != "/"
            and text[match.end() : match.end() + 1] in " \n\"'`,.);:"
        ):
            yield Found.at(match[0], block, match)
