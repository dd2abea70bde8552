"""Splits text into the words that the lexical match compares."""

import re
from functools import lru_cache

IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]+")
TITLE_TAGS = re.compile(r"^(?:\s*\[[^\[\]]{1,40}\])+")

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(r"(?<=...)(?:ations?|at(?:e[sd]?|ing)|ing|e[ds]?|[eo]rs?|(?<!s)s)$")
_LONGEST = 60

# Rarity would discount these in a large history, but in a small one every word is rare.
_EMPTY_WORDS = """
    about after all also an and any are as at be because been before being both but by can could did do does
    each for from get gets got had has have here hi how however if in into is it its just like may me more my
    no not now of on one only or other our out please same see seems should so some still such than thank
    thanks that the their them then there these they this those to too up us use used uses using very was we
    were what when where whether which while who why will with would you your
    actual behavior behaviour below bug description environment example expected following happens issue llvm
    observed occurs problem report repro reproduce reproducer reproduction steps summary version
"""
STOP_WORDS = frozenset(_EMPTY_WORDS.split())


# These name a report's area or its kind of trouble, or fill its title, and so name no construct.
_GENERAL_WORDS = """
    amd amdgcn amdgpu backend clang compiler cuda gpu hip kernel llc nvidia nvptx offload omp openmp ptx rocm
    target assert assertion broken crash crashes error fail failure incorrect miscompile miscompilation
    result wrong drop dropped fast faster perf performance regressed regression slow slowdown slower speed
    bisected build caused code commit compile gives led main new old program run running since take test
    time took trunk update went work
    aarch64 arm arm64 flang mlir opt risc riscv riscv64 x86 x86_64 windows macos compilation executed failed
    fatal fault frontend hang ice internal segfault segmentation sigsegv unreachable accepts cannot causes
    due during generated generation incorrectly invalid level missed missing pass rejects support trigger
    unexpected valid backport release benchmark suite need fix aborted answer bad badly dominate found
    infinite init instruction llvmorg related under within without
    command exception exit invocation null dereference sycl again another breaks dag involving isel yet
    argument class function parameter template
"""


def stem(word: str) -> str:
    """`vectorizer`, `vectorized` and `vectorization` are one word."""
    return _ENDING.sub("", word.lower())


GENERAL_STEMS = frozenset(map(stem, _GENERAL_WORDS.split()))


@lru_cache(maxsize=1 << 15)
def _stems(identifier: str) -> tuple[str, ...]:
    parts = [part for part in _PART.findall(identifier) if len(part) > 2 and part != identifier]
    return tuple(stem(word) for word in (identifier, *parts) if word.lower() not in STOP_WORDS)


def stems(text: str) -> list[str]:
    """An identifier counts whole and in parts, so `LoopVectorize` meets "the loop vectorizer"."""
    return [found for identifier in IDENTIFIER.findall(text) for found in _stems(identifier[:_LONGEST])]


def initials(text: str) -> list[str]:
    """Passes go by their initials as often as not: `LoopStrengthReduce` is LSR."""
    names = (_PART.findall(name[:_LONGEST]) for name in IDENTIFIER.findall(text) if "_" not in name)
    return [stem("".join(part[0] for part in parts)) for parts in names if 3 <= len(parts) <= 4]
