"""The flags and options that a report names outside any command."""

import re
import shlex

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
_C_STANDARD = re.compile(r"\bC(?:23|2[xy])\b")
_FLAGS_IN_A_SPAN = re.compile(r"(?:with|w/|using|flags?:?|options?:?|under|at) +`(-[^`\n]{1,300})`", re.I)
_PASSES = re.compile(r"""(?<![\w-])--?(?:passes[= ]|p )["']?([a-z][\w,;=<>()-]*)""")
_MLIR_OPTION = re.compile(
    r"""(?<![\w-])(?: --?(?:convert|test|gpu|lower|pass-pipeline=)
                    | --(?:acc|affine|amdgpu|arith|linalg|nvgpu|nvvm|omp|rocdl|scf|spirv|xegpu)-
                    | --(?=canonicalize\b|inline\b|cse\b|sccp\b) )[\w=,.()-]*[\w)]""",
    re.VERBOSE,
)
_IN_THE_BACK_END = re.compile(r"Cannot select|DAG->DAG|MachineFunctionPass|llvm/lib/CodeGen/")
_EXCEPTION = re.compile(r"without|\bnot?\b|n't|\bfine\b|\bworks?\b|goes away|disappears|avoid", re.I)
# A sentence's flags count when it tells of the problem, and not of what makes it go away.
_CURE = re.compile(
    r"work-? ?around|\bgone\b|\bcorrect|succe|clean|\bfix|\bpass(?:es)?\b|\bok\b|suppress", re.I
)
_PROBLEM = re.compile(
    r"fail|crash|miscompil|hang|wrong|incorrect|assert|error|segf|reject|produc|result|output|generat", re.I
)


def standard_and_level(text: str) -> list[str]:
    """The first `-std` and the first optimizing `-O` that are written anywhere."""
    return [*_STANDARD.findall(text)[:1], *_LEVEL.findall(text)[:1]]


def flags_in_words(title: str, prose: str, usual: list[str]) -> list[str]:
    """`usual`, then the flags in the title, and those that the text says the problem happens with."""
    flags = list(usual)
    if not _STANDARD.search(" ".join(flags)) and (of_c := _C_STANDARD.search(title)):
        flags.append(f"-std={of_c[0].lower()}")
    if not _STANDARD.search(" ".join(flags)):
        flags += [flag for name, flag in _STANDARD_NAMES.items() if name in f"{title}\n{prose}".upper()][-1:]
    if not _STANDARD.search(" ".join(flags)) and (of_c := _C_STANDARD.search(prose)):
        flags.append(f"-std={of_c[0].lower()}")
    sentences = filter(_PROBLEM.search, re.split(r"\.\s|\n|, but |; ", prose))
    telling = (one for one in sentences if not (_EXCEPTION.search(one) or _CURE.search(one)))
    spans = [span for sentence in telling for span in _FLAGS_IN_A_SPAN.findall(sentence)]
    others = _FLAG_IN_WORDS.findall(" ".join(spans if _EXCEPTION.search(title) else [title, *spans]))
    return flags + [word for flag in dict.fromkeys(others) for word in flag.split()]


def mlir_commands(text: str) -> list[str]:
    """For a report that gives the tool's options, and no command."""
    options = _MLIR_OPTION.findall(text)
    return [shlex.join(["mlir-opt", *dict.fromkeys(options)])] if options else []


def ir_commands(text: str, failing_pass: str | None) -> list[str]:
    """For a report that gives the options of `opt` or `llc`, or only the pass that crashes or hangs."""
    named = re.findall(r"(?<![\w-])-?(-m(?:triple|cpu|attr)=[\w+,.-]*\w)", text)
    target = list({flag.partition("=")[0]: flag for flag in reversed(named)}.values())
    if passes := _PASSES.search(text):
        return [shlex.join(["opt", f"-passes={passes[1].rstrip('.,')}", *target, "-disable-output"])]
    if re.search(r"\bllc\b", text) or (_IN_THE_BACK_END.search(text) and "Program arguments" not in text):
        return [shlex.join(["llc", *re.findall(r"(?<![\w-])-O[0-3]\b", text)[:1], *target])]
    pipelines = (f"-passes={failing_pass}", "-O2") if failing_pass else ()
    return [shlex.join(["opt", pipeline, *target, "-disable-output"]) for pipeline in pipelines]
