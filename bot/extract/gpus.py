"""GPU products, and the architecture of each."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.found import Found, distinct
from bot.extract.lines import line_around
from bot.llvm.gpu_products import PRODUCT, product_key, spelling_of

_VENDOR_BEFORE = re.compile(r"(?:nvidia|tesla|geforce|radeon(?: pro)?|instinct|gpu:?|\bmy)\W{1,3}$")
_HARDWARE = (" gpu", " card", " node")
_IN_A_PATH = re.compile(r"(?:^|\s|:/)/\S*$|[a-z]{4}(?<!nvidia)(?<!tesla)-$")
_GPU_LINE = re.compile(r"nvidia|tesla|geforce|quadro|radeon|instinct|\bgpu\b|marketing name")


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
