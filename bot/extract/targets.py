"""The processors, GPU products and target triples that a report names."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.lines import line_around
from bot.extract.spans import Found, distinct
from bot.llvm.gpu_products import PRODUCT, product_key, spelling_of
from bot.llvm.processors import GPU_IN_TRIPLE, GPU_TARGET, is_processor, spoken_processor

_CPU_FLAG = re.compile(
    r"(?:-m(?:cpu|arch)[= ]|(?<!aux-)target-cpu\"?[= ](?:-xclang )?|--offload-arch=)[\"']?(\w[\w.-]*\w\+?)"
)
# Candidates for a processor's name in prose. `spoken_processor` checks each.
_CPU_NAME = re.compile(
    r"""\b(?: (?:zen|power|cortex|neoverse|apple|sifive|spacemit)[ -]?[a-z]{0,2}\d\w*
            | [a-z]+[ -]?(?:lake|bridge|rapids|forest)(?:-(?:avx512|client|server))?
            | [a-z]+(?:-[a-z]*\d)?\w* )(?![\w-])""",
    re.VERBOSE,
)
_TRIPLE_LINE = re.compile(r"triple|target")
_VENDOR_BEFORE = re.compile(r"(?:nvidia|tesla|geforce|radeon(?: pro)?|instinct|gpu:?|\bmy)\W{1,3}$")
_HARDWARE = (" gpu", " card", " node")
_IN_A_PATH = re.compile(r"(?:^|\s|:/)/\S*$|[a-z]{4}(?<!nvidia)(?<!tesla)-$")
_GPU_LINE = re.compile(r"nvidia|tesla|geforce|quadro|radeon|instinct|\bgpu\b|marketing name")
TRIPLE = re.compile(
    r"""(?<![a-z0-9_])
    (?:amdgcn|amdgpu(?:\d{1,2}(?:\.\w{1,2})?)?|r600|nvptx(?:64)?|spirv?(?:32|64)?|x86_64|i[3-6]86|aarch64(?:_be)?|arm64e?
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


def read_targets(blocks: Sequence[Block]) -> list[Found[str]]:
    return distinct(found for block in blocks for found in _targets(block))


def read_triples(blocks: Sequence[Block]) -> list[Found[str]]:
    """Triples in options and prose, but not those in paths."""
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
    if "amdgpu" in text:
        found += [Found.at(f"gfx{m[1]}{m[2]}", block, m) for m in GPU_IN_TRIPLE.finditer(text)]
    if "cpu" in text or "arch" in text:
        flags = ((block.text[slice(*flag.span(1))], flag) for flag in _CPU_FLAG.finditer(text))
        found += [Found.at(name, block, flag, 1) for name, flag in flags if is_processor(name)]
    if block.kind != "code":
        found += [
            Found.at(name, block, m) for m in _CPU_NAME.finditer(text) if (name := spoken_processor(m[0]))
        ]
    yield from sorted(found, key=lambda item: item.start)


def _is_part_of_a_name(block: Block, match: re.Match[str]) -> bool:
    before, after = line_around(block.lower, *match.span(), reach=16)
    if before[-1:].isalnum():
        return True
    # A feature such as +gfx90a-insts, or an opcode such as V_ADD_gfx940, is not the processor.
    return after.startswith("-insts") or (block.kind == "code" and "_" not in match[0] and match[0][0] == "s")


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


def read_gpus(blocks: Sequence[Block]) -> list[Found[str]]:
    return distinct(_products(blocks), key=product_key)


def _products(blocks: Sequence[Block]) -> Iterator[Found[str]]:
    for block in blocks:
        text = block.lower
        # In code, `v100` and `a100` are variables, so there a product needs a vendor on its line.
        if block.kind == "code" and not _GPU_LINE.search(text):
            continue
        for match in PRODUCT.finditer(text):
            before, after = line_around(text, *match.span(), reach=80)
            if match["short"] and not (_VENDOR_BEFORE.search(before) or after.startswith(_HARDWARE)):
                continue
            if before.endswith(("/", "-")) and _IN_A_PATH.search(before):
                continue
            if block.kind != "code" or _GPU_LINE.search(before + after):
                yield Found.at(spelling_of(match[0], before), block, match)
