"""GPU products: their names, who makes each, and which processor it has."""

import re
from typing import Literal

# Over lower-case text. A `short` name is a product only beside its vendor.
PRODUCT = re.compile(
    r"""(?<![\w.%$])(?:
      mi[ -]?(?:25|50|60|100|[234][0-5][058][ax]?) | (?:rx\ ?)?vega\ ?(?:56|64|20) | radeon\ (?:pro\ )?vii
    | r9\ (?:fury|nano) | r[579]\ m?[2-4]\d[05]x? | hd\ ?[5-8]\d[1-9]0m? | vega\ ?(?:[368]|1[012])
    | navi\ ?[1-4]\d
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
# Each pattern is matched against a product's name without spaces. The first match wins.
_ARCHITECTURES = {
    "gfx702": r"R9[23]90X?",
    "gfx802": r"R9(?:285|380X?)",
    "gfx803": r"MI[68]|RX[45][5-9]0|R9(?:FURY|NANO)X?",
    "gfx900": r"MI25|(?:RX)?VEGA(?:56|64|10)|WX9100",
    "gfx906": r"MI[56]0|RADEONVII|VEGA20",
    "gfx908": r"MI100",
    "gfx90a": r"MI2[015]0X?",
    "gfx942": r"MI3(?:00|08|25)[AX]?",
    "gfx950": r"MI35[05]X?",
    "gfx1010": r"RX5[67]00.*|W5700|NAVI10",
    "gfx1012": r"RX5[35]00.*|W5500",
    "gfx1030": r"RX6[89][05]0.*|W6800|V620|NAVI21",
    "gfx1031": r"RX67[05]0.*",
    "gfx1032": r"RX66[05]0.*|W6600",
    "gfx1034": r"RX6[45]00.*",
    "gfx1035": r"6[68]0M",
    "gfx1100": r"RX7900.*|W7[89]00|NAVI31",
    "gfx1101": r"RX7(?!700S)[78]00.*|W7700|V710",
    "gfx1102": r"RX7600.*|RX7700S|NAVI33|W7[56]00",
    "gfx1103": r"7[68]0M",
    "gfx1150": r"8[89]0M|STRIXPOINT",
    "gfx1151": r"80[56]0S|STRIXHALO",
    "gfx1200": r"RX9060.*",
    "gfx1201": r"RX9070.*|R9700",
    "sm_35": r"K[24]0[CMX]?",
    "sm_37": r"K80",
    "sm_50": r"GTX750.*",
    "sm_52": r"M[46]0|GTX9[5-8]0.*",
    "sm_60": r"G?P100",
    "sm_61": r"P40?|GTX10[5-8]0.*|TITANXP|QUADROP\d+",
    "sm_70": r"G?V100S?|TITANV",
    "sm_75": r"T4|RTX20[678]0.*|GTX16[56]0.*|TITANRTX|QUADRORTX\d+|QUADROT\d+",
    "sm_80": r"A100|A30|A800",
    "sm_86": r"A10G?|A40|A16|RTX30[5-9]0.*|(?:RTX)?A[2-6][05]00",
    "sm_87": r"JETSON(?:AGX)?ORIN",
    "sm_89": r"L4|L40S?|L20|RTX40[5-9]0.*|RTX\d000ADA",
    "sm_90": r"G?H[12]00|H800|H20",
    "sm_100": r"G?B[12]00",
    "sm_103": r"G?B300",
    "sm_120": r"RTX50[5-9]0.*|RTXPRO\d000",
    "sm_121": r"GB10",
}
_AMD = re.compile(r"MI|RX|R[579]|HD|VEGA|NAVI|RADEON|STRIX|W")
_INTEL = re.compile(r"ARC|MAX|PONTE|PVC|A[357][1578]0|B5[78]0|B[56]0")


def architecture_of(product: str) -> str | None:
    """ "MI250X" is "gfx90a"."""
    key = product_key(product)
    return next((target for target, pattern in _ARCHITECTURES.items() if re.fullmatch(pattern, key)), None)


def maker_of(product: str) -> Literal["amd", "intel", "nvidia"]:
    if _INTEL.match(product_key(product)):
        return "intel"
    return (
        "amd"
        if _AMD.match(product_key(product)) or (architecture_of(product) or "").startswith("gfx")
        else "nvidia"
    )


def product_key(product: str) -> str:
    return product.upper().replace(" ", "").replace("RADEONPRO", "RADEON")


def spelling_of(name: str, before: str) -> str:
    """The usual spelling of a match of `PRODUCT`, which follows the text `before`."""
    name = re.sub(r"^mi[ -]", "mi", name).replace("-", " ").removeprefix("gpu ")
    if re.match(r"\d{4}(?!s)", name):
        is_radeon = "radeon" in before[-12:] or name.endswith(("xt", "xtx", "gre")) or name[0] > "5"
        name = f"{'rx' if is_radeon else 'gtx' if name[0] == '1' else 'rtx'} {name}"
    name = re.sub(r"(quadro|[rg]tx|rx|vega|navi|hd)(?=\w)|(?<=\d)(?=xt|ti|gre)", r"\1 ", name)
    words = name.split()
    return " ".join(
        word.title() if re.fullmatch(r"ti|ada|max|arc|pro|[a-z]{4,}", word) else word.upper()
        for word in words
    )
