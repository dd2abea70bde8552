"""Processors, spelled as `-mcpu` takes them. `make processors` writes the table from LLVM's own lists."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from bot.model.plan import Vendor

# A pattern and not the table, because reports name new GPUs before a release has them.
GPU_TARGET = re.compile(
    r"(?:gfx(?:9|1\d)(?:-\d)?-generic|gfx(?:[6-9]\d[\da-f]|1[0-3]\d[\da-f])|sm_?(?:[2-9]\d|1[0-2]\d)[af]?)"
    r"(?![0-9a-z])"
)
# A triple that holds the processor: amdgpu9.0a is gfx90a, and amdgpu12.50 is gfx1250.
GPU_IN_TRIPLE = re.compile(r"\bamdgpu(\d{1,2})\.(\d[\da-f])\b")
# Baseline instruction sets. Every crash dump names one, so they are not reported.
_BASELINE = re.compile(
    r"generic.*|x86-64.*|i[3-6]86|ppc(?:32|64|64le)?|powerpc.*|mips\d*|v[789]|future|.*-latest"
)
# Families whose names are not also English words, unlike "rocket", "grace" and "swift".
_SPOKEN = re.compile(
    r"(?:cortex|neoverse|apple|sifive|spacemit|xiangshan|exynos|oryon|veyron)-.+|[a-z]{2,3}ver\d|pwr\d+|a64fx"
    r"|.{3,}(?:lake|bridge|well|rapids|forest|mont)(?:-.+)?|nehalem|westmere|ampere1.?|thunderx.*|tsv110"
    r"|tahiti|pitcairn|bonaire|kaveri|hawaii|tonga|fiji|carrizo|cayman|polaris1\d"
)
_NICKNAMES = (
    ("^znver", "zen"),
    ("^pwr", "power"),
    ("server$", ""),
    (r"^sifive(?=p\d{3})|^spacemit(?=x60)", ""),
)


@cache
def processors() -> dict[str, str]:
    """The architecture of each processor that LLVM knows, such as "x86_64" for "znver4"."""
    rows = Path(__file__).with_suffix(".txt").read_text(encoding="ascii").splitlines()[1:]
    return {name: architecture for architecture, name in map(str.split, rows)}


def is_processor(name: str) -> bool:
    return name in processors() and not _BASELINE.fullmatch(name)


def spoken_processor(words: str) -> str | None:
    """The processor that people call "zen 4", "sapphire rapids" or "cortex a53"."""
    return _spoken().get(words.replace(" ", "").replace("-", ""))


@cache
def _spoken() -> dict[str, str]:
    names = {name.replace("-", ""): name for name in processors() if _SPOKEN.fullmatch(name)}
    nicknames = {
        re.sub(formal, usual, key): name for key, name in names.items() for formal, usual in _NICKNAMES
    }
    return names | nicknames


def first_target(texts: Sequence[str]) -> str | None:
    """The first GPU that these commands name. A generic target is a family, which no runner has."""
    for text in texts:
        for found in GPU_TARGET.finditer(text):
            is_word = not text[: found.start()][-1:].isalpha() and found[0].startswith(("gfx", "sm_"))
            if is_word and not found[0].endswith("generic"):
                return found[0]
        if triple := GPU_IN_TRIPLE.search(text):
            return f"gfx{triple[1]}{triple[2]}"
    return None


def vendor_of(target: str) -> Vendor:
    return "amdgpu" if target.startswith("gfx") else "nvptx"
