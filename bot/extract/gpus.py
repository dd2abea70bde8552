"""GPU products, and the architecture of each."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.context import line_around
from bot.extract.found import Found, distinct
from bot.llvm.gpu_products import product_key

_PRODUCT = re.compile(
    r"""(?<![\w.%$])(?:
      mi[ -]?(?:25|50|60|100|[234][0-5][058][ax]?) | (?:rx\ ?)?vega\ ?(?:56|64) | radeon\ (?:pro\ )?vii
    | r9\ (?:fury|nano) | r[579]\ m?[2-4]\d[05]x? | hd\ ?[5-8]\d[1-9]0m? | vega\ (?:[368]|1[01])
    | strix[ -](?:halo|point) | rx\ ?(?:[45][5-9]0|[5679]\d[05-7]0)(?:\ ?(?:xtx|xt|gre)|[ms])?
    | [5679]\d[05-7]0\ ?(?:xtx|xt|gre) | w[567][5-9]00 | wx\ ?9100 | r9700 | 80[56]0s
    | (?:quadro\ ?)?(?:[rg]tx|gt(?=\ ))[ -]?(?:pro\ |a)?\d{3,4}m?(?:\ ?ti|\ super|\ ada)?(?:\ super)?
    | quadro\ [kmpt]\d{3,4} | titan\ (?:v|xp|x|rtx) | [1-5]0[5-9]0\ ?ti | g?[pv]100 | [ah][18]00 | g?h[12]00
    | g?b[123]00 | a[2-6][05]00 | k80 | l40s | a10g
    | (?P<short>k[24]0[cmx]?|m[46]0|p40?|t4|a(?:10|16|30|40)|l(?:4|20|40)|h20|gb10|[678][689]0m
        |[1-5]0[5-9]0|[5679]\d[05]0|mx\d{3}|v620|v710|mi[68])
    | arc\ (?:pro\ )?[ab]\d{2,3} | (?<=[\ /])(?:a3[18]0|a580|a7[57]0|b5[78]0|b[56]0)
    | (?:jetson\ )(?:agx\ )?(?:orin|xavier|nano|tx2|thor) | (?:gpu\ )?max\ 1[15][05]0 | ponte\ vecchio | pvc
    )(?=s?(?![\w+]|\.\d))""",
    re.VERBOSE,
)
_VENDOR_BEFORE = re.compile(r"(?:nvidia|tesla|geforce|radeon(?: pro)?|instinct|gpu:?|\bmy)\W{1,3}$")
_IN_A_PATH = re.compile(r"(?:^|\s|:/)/\S*$|[a-z]{4}(?<!nvidia)(?<!tesla)-$")
_GPU_LINE = re.compile(r"nvidia|tesla|geforce|quadro|radeon|instinct|\bgpu\b|marketing name")


def read_gpus(blocks: Sequence[Block]) -> list[Found[str]]:
    return distinct(_products(blocks), key=product_key)


def _products(blocks: Sequence[Block]) -> Iterator[Found[str]]:
    for block in blocks:
        text = block.lower
        # In code, `v100` and `a100` are variables, so there a product needs a vendor on its line.
        if block.kind == "code" and not any(
            word in text for word in ("nvidia", "tesla", "radeon", "instinct", "gpu")
        ):
            continue
        for match in _PRODUCT.finditer(text):
            before, after = line_around(text, *match.span(), reach=80)
            if match["short"] and not (_VENDOR_BEFORE.search(before) or after.startswith(" gpu")):
                continue
            if before.endswith(("/", "-")) and _IN_A_PATH.search(before):
                continue
            if block.kind != "code" or _GPU_LINE.search(before + after):
                yield Found.at(_spelling(match[0], before), block, match)


def _spelling(name: str, before: str) -> str:
    name = re.sub(r"^mi[ -]", "mi", name).replace("-", " ").removeprefix("gpu ")
    if re.match(r"\d{4}(?!s)", name):
        is_radeon = "radeon" in before[-12:] or name.endswith(("xt", "xtx", "gre")) or name[0] > "5"
        name = f"{'rx' if is_radeon else 'gtx' if name[0] == '1' else 'rtx'} {name}"
    name = re.sub(r"(quadro|[rg]tx|rx|vega|hd)(?=\w)|(?<=\d)(?=xt|ti|gre)", r"\1 ", name)
    words = name.split()
    return " ".join(
        word.title() if re.fullmatch(r"ti|ada|max|arc|pro|[a-z]{4,}", word) else word.upper()
        for word in words
    )
