"""Flags for a report that gives no usable command: from its crash dump, or else from its words."""

import re
import shlex
from collections.abc import Sequence

from bot.llvm.passes import pass_named
from bot.model.facts import Source
from bot.model.plan import Plan

_FLAG_IN_WORDS = re.compile(
    r"""(?<![\w-])(?: -mllvm\ -[\w=-]+ | -Ofast
                    | -(?!mllvm|m(?:arch|cpu|tune|abi)(?![\w=-]))[fmW][a-z][\w=,+-]*\w
                    | --(?:target|offload-arch)=[\w.-]*\w )""",
    re.VERBOSE,
)
_LEVEL = re.compile(r"(?<![\w-])(?<!than )(?<!above )-O[1-3sz]\b")
_STANDARD = re.compile(r"(?<![\w-])-?(-std=(?:c|gnu)(?:\+\+)?\d\w)\b")
# In the spellings that old releases know too.
_STANDARD_NAMES = {"C++20": "-std=c++20", "C++23": "-std=c++2b", "C++26": "-std=c++2c"}
# What only these standards, the newest first, can compile.
_STANDARD_FEATURES = {
    "-std=c++2b": re.compile(r"\(\s*this (?:const )?\w+[ &]|\bif !?consteval\b"),
    "-std=c++20": re.compile(
        r"\bconcept \w+\s*=|\brequires\s*(?:[({]|[\w:]+<)|<=>|\bconst(?:eval|init) "
        r"|\bco_(?:await|yield|return)\b|#include <(?:compare|concepts|coroutine|ranges|span)>"
    ),
}
_C_STANDARD = re.compile(r"\bC(?:23|2[xy])\b")
_FLAGS_IN_A_SPAN = re.compile(r"(?:with|w/|using|flags?:?|options?:?|under|at) +`(-[^`\n]{1,300})`", re.I)
_PASSES = re.compile(r"""(?<![\w-])--?(?:passes[= ]|p )["']?([a-z][\w,;=<>()-]*)""")
_EXCEPTION = re.compile(r"without|\bnot?\b|n't|\bfine\b|\bworks?\b|goes away|disappears|avoid", re.I)
# A sentence's flags count when it tells of the problem, and not of what makes it go away.
_CURE = re.compile(
    r"work-? ?around|\bgone\b|\bcorrect|succe|clean|\bfix|\bpass(?:es)?\b|\bok\b|suppress", re.I
)
_PROBLEM = re.compile(
    r"fail|crash|miscompil|hang|wrong|incorrect|assert|error|segf|reject|produc|result|output|generat", re.I
)
_NOT_CODE = re.compile(r'//.*|/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*"')


def standard_and_level(text: str) -> list[str]:
    """The first `-std` and the first optimizing `-O` that are written anywhere."""
    return [*_STANDARD.findall(text)[:1], *_LEVEL.findall(text)[:1]]


def with_needed_standard(flags: Sequence[str], sources: Sequence[Source]) -> list[str]:
    """Where the report names no standard, and its C++ could not even be parsed without one."""
    if _STANDARD.search(" ".join(flags)):
        return list(flags)
    code = "\n".join(_NOT_CODE.sub("", one.text) for one in sources if one.language in ("c++", "cuda", "hip"))
    return [*flags, *[flag for flag, feature in _STANDARD_FEATURES.items() if feature.search(code)][:1]]


def flags_in_words(title: str, prose: str, body: str) -> list[str]:
    """Those in the title, and those that the text says it happens with."""
    flags = standard_and_level(f"{title}\n{body}")
    if not _STANDARD.search(" ".join(flags)) and (of_c := _C_STANDARD.search(title)):
        flags.append(f"-std={of_c[0].lower()}")
    if not _STANDARD.search(" ".join(flags)):
        flags += [flag for name, flag in _STANDARD_NAMES.items() if name in f"{title}\n{prose}".upper()][-1:]
    sentences = filter(_PROBLEM.search, re.split(r"\.\s|\n|, but |; ", prose))
    telling = (one for one in sentences if not (_EXCEPTION.search(one) or _CURE.search(one)))
    spans = [span for sentence in telling for span in _FLAGS_IN_A_SPAN.findall(sentence)]
    others = _FLAG_IN_WORDS.findall(" ".join(spans if _EXCEPTION.search(title) else [title, *spans]))
    return flags + [word for flag in dict.fromkeys(others) for word in flag.split()]


def commands_in_words(language: str | None, plan: Plan, title: str, body: str) -> list[str]:
    """For IR or MLIR whose report gives the tool's options, and no command."""
    text = f"{title}\n{body}"
    if language == "mlir":
        options = re.findall(r"(?<![\w-])--?(?:convert|test|gpu|lower|pass-pipeline=)[\w=,.()-]*[\w)]", text)
        return [shlex.join(["mlir-opt", *dict.fromkeys(options)])] if options else []
    named = re.findall(r"(?<![\w-])-?(-m(?:triple|cpu|attr)=[\w+,.-]*\w)", text)
    target = list({flag.partition("=")[0]: flag for flag in reversed(named)}.values())
    if passes := _PASSES.search(text):
        return [shlex.join(["opt", f"-passes={passes[1].rstrip('.,')}", *target, "-disable-output"])]
    if re.search(r"\bllc\b", text):
        return [shlex.join(["llc", *re.findall(r"(?<![\w-])-O[0-3]\b", text)[:1], *target])]
    if (name := pass_named(title)) and plan.kind in ("crash", "hang") and plan.kind_is_known:
        return [
            shlex.join(["opt", passes, *target, "-disable-output"]) for passes in (f"-passes={name}", "-O2")
        ]
    return []
