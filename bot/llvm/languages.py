"""The language of a source file, from its name, its fence and its text."""

import re

_SUFFIXES_OF = {
    "c": "c i h",
    "c++": "cc cpp cxx ii hpp cppm",
    "cuda": "cu cuh",
    "hip": "hip",
    "opencl": "cl",
    "fortran": "f f90 f95 f03 f08",
    "llvm": "ll",
    "mir": "mir",
    "mlir": "mlir",
    "hlsl": "hlsl",
    "objective-c": "m",
    "objective-c++": "mm",
    "rust": "rs",
    "julia": "jl",
    "python": "py",
}
SUFFIXES = {suffix: language for language, suffixes in _SUFFIXES_OF.items() for suffix in suffixes.split()}
FENCE_WORDS = (
    SUFFIXES
    | {name: name for name in SUFFIXES.values()}
    | {"llvm-ir": "llvm", "llvmir": "llvm", "ir": "llvm", "objc": "objective-c"}
)
_MARKS = {
    "mir": r"^body: +\|",
    "mlir": r"^ *(?:func\.func|llvm\.func|gpu\.module|module(?: attributes| @\w+)? \{|\"builtin\.module\")",
    "llvm": r"^ *define [^\n]{0,400}@",
    "fortran": r"(?i)^ *(?:end(?: ?(?:program|subroutine|module|function)\b.*)?$|implicit none|!\$omp )",
    "hlsl": (
        r"\[(?:numthreads|shader) ?\(|: *SV_[A-Z]|^ *cbuffer \w|: *register\([btus]\d|\bgroupshared \w"
        r"|\b(?:RW(?:Buffer|Texture\dD)|(?:RW)?StructuredBuffer|Texture[123]D) ?<"
        r"|\b(?:RW)?ByteAddressBuffer \w|^export (?:float|half|u?int|bool)[234](?:x[234])? \w+\("
        r"|\b(?:ConstantBuffer|(?:Append|Consume)StructuredBuffer|RasterizerOrdered\w+) ?<|\bSamplerState \w"
        r"|\b(?:Wave(?:Active|Read|Prefix|Get)[A-Z]\w+|GroupMemoryBarrier\w*)\(|\[\[vk::|\[RootSignature\("
        r"|[(,] *inout \w+ \w|\b(?:float|half|u?int|bool)[1-4]x[1-4] \w+[(,)]"
    ),
    "objective-c": (
        r"^ *@(?:interface|implementation|protocol|class) \w|@(?:autoreleasepool|try) *\{"
        r"|@(?:selector|encode|synchronized) ?\(|^ *#import <\w+/|^[-+] ?\([\w *]+\) ?\w+ *[:{;]|^@end\b"
        r"|\bNS(?:String|Object|Array|Dictionary) ?\*|\[\[\w+ alloc\]|[=(,] ?@\""
    ),
    "hip": r"hip/hip_runtime|\bhip(?:Malloc|LaunchKernel|Memcpy)",
    "cuda": r"__(?:global|device)__",
    "opencl": r"\b(?:__)?kernel void ",
    "c++": (
        r"\btemplate ?<|\w::[\w~]|\b(?:namespace|class|constexpr|consteval|decltype|typename|nullptr|using"
        r"|operator|virtual|concept|requires|static_cast)\b|\bauto[ &]|#include <[a-z_]+>"
    ),
    "c": (
        r"^ *# ?(?:include|define|pragma) |\b(?:int|void|char|float|double|long|short|unsigned|struct"
        r"|typedef|enum|union|bool|_Bool|\w{1,40}_t)\b[^\n]{0,200}[;{)]"
    ),
}
_LANGUAGES = {language: re.compile(mark, re.MULTILINE) for language, mark in _MARKS.items()}
C_FAMILY = ("c", "c++", "cuda", "hip", "opencl")
_UNMARKED = ("rust", "julia", "python", "hlsl", "objective-c", "objective-c++")
_SAMPLE = 6000
_NOT_CODE = re.compile(r'//.*|/\*(?s:.*?)(?:\*/|\Z)|"[^"\n]*"')
# `constexpr`, `auto` and `nullptr` do not count, since C23 has them too.
_ONLY_CXX = re.compile(
    r"""(?<!\[\[omp)(?<!\[\[gnu)(?<!\[\[clang)::\ ?[A-Za-z_~*] | \#include\ <\w+> | \b(?:public|private):
      | \b(?:template|class|namespace|using|typename|decltype|virtual|operator|noexcept|\w+_cast(?=<))\b
      | \b(?:int|char|float|double|long|auto)\ ?&&?\ ?\w+\ ?[,)=:] | [=(,]\ ?\[[&=]?\]\ ?[({] | =\ new\ \w
      | \bstruct\ \w+\ ?:\ ?\w | \btry\ ?\{""",
    re.VERBOSE,
)


def without_comments(text: str) -> str:
    """For C and its kin. Strings go too."""
    return _NOT_CODE.sub("", text)


def is_surely_cxx(text: str) -> bool:
    return bool(_ONLY_CXX.search(without_comments(text)))


def language_of_source(text: str, declared: str | None, *, trusted: bool) -> str | None:
    """Reporters mark any block as C++, so the text has a say."""
    if declared in _UNMARKED:
        return declared
    sample = text if len(text) <= _SAMPLE else f"{text[: _SAMPLE // 2]}\n{text[-_SAMPLE // 2 :]}"
    seen = next((language for language, mark in _LANGUAGES.items() if mark.search(sample)), None)
    if seen in C_FAMILY and not (";" in sample or "{" in sample or "#" in sample):
        seen = None
    if seen == "c" and not declared and is_surely_cxx(sample):
        return "c++"
    if seen == "objective-c" and re.search(
        r"\btemplate ?<|\w::\w|^ *(?:namespace|class) \w", sample, re.MULTILINE
    ):
        return "objective-c++"
    if seen is None:
        return (
            declared if trusted or (declared in ("c", "c++") and text.rstrip().endswith((";", "}"))) else None
        )
    if declared in C_FAMILY and seen in C_FAMILY:
        more_specific = C_FAMILY.index(seen) > C_FAMILY.index(declared) and not trusted
        return (
            seen if more_specific and (seen != "c++" or "::" in sample or "template" in sample) else declared
        )
    return seen


def language_of_name(name: str) -> str:
    suffix = name.rpartition(".")[2]
    return "c++" if suffix == "C" else SUFFIXES[suffix.lower()]
