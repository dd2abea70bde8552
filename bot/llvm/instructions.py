"""IR, assembly and PTX as instructions that can be compared between a report and a rerun.

An instruction keeps its operation, flags and constants, and loses its registers, names and labels.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

CodeLanguage = Literal["llvm", "assembly"]
# Each function's name, "" for what stands outside any, with its instructions.
Functions = list[tuple[str, list[str]]]

_IR_MARK = re.compile(r"^\s*(?:define .*@|%[\w.#-]+ = (?!type )[a-z])", re.MULTILINE)
_IR_FUNCTION = re.compile(r"\s*define [^@]*@\"?([\w.$-]+)")
_IR_INSTRUCTION = re.compile(
    r"\s*(?:%\S+ = (?!type )|(?=(?:store|ret|br|switch|call|(?:must)?tail|invoke"
    r"|unreachable|fence|assume)\b))"
    r"(?P<tail>(?:must)?tail )?(?P<operation>[a-z_]+)(?P<rest>.*)"
)
_IR_NOISE = re.compile(r"%\"[^\"]*\"|[%@#][\w.$#-]+|![\w.]+(?: !\d+)?|align \d+|\d+ x |(?<=\w)\([^()]*\)")
_IR_FLAG = re.compile(
    r"\b(?:n[su]w|nusw|exact|disjoint|nneg|samesign|inbounds|volatile|atomic|fast|nnan|ninf|nsz|reassoc"
    r"|[osu]?(?:eq|ne|[gl][te])|ord|uno|range|nofpclass|nonnull)\b"
)
_IR_TYPE = re.compile(r"\b(?:i\d+|half|bfloat|float|double)\b")
_IR_CONSTANT = re.compile(
    r"(?<![\w.])(?:-?\d[\d.e+-]*|0x[0-9A-F]+|true|false|undef|poison|zeroinitializer)\b"
)
_SAME_CONSTANTS = {"true": "1", "false": "0", "zeroinitializer": "0"}

_COMMENT = re.compile(r"//.*|;.*|(?:^|\s)(?:#(?![-\d:])|@(?![!%])).*")
_LABEL = re.compile(
    r"\"?([A-Za-z_][^\s:(\"]*(?:::[^\s:(\"]+)*)[^;]*:$|.*\.(?:entry|func) (?:\(.*?\) )?([\w$]+)"
)
_LOCAL_LABEL = re.compile(r"L_?BB|Ltmp|Lfunc|Lloh|BB\d")
_INSTRUCTION = re.compile(r"(?:@!?%\w+\s+)?([a-z][\w.:]*)(?:\s+([^=]*))?")
_OPERAND = re.compile(r"(?:\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|[^,])+")
_NUMBER = re.compile(r"[$#]?(-?(?:0x[0-9a-f]+|[1-9]\d*|0))", re.IGNORECASE)
# Each target's registers and operations. The first match wins.
_TARGETS = {
    "nvptx64-nvidia-cuda": r"%r[ds]?\d+,.*;|\b(?:ld|st)\.(?:param|global)",
    "amdgcn-amd-amdhsa": r"^\s*(?:[vs]_\w+|(?:global|buffer|flat|ds)_\w+) +[vs]",
    "s390x-linux-gnu": r"^\s*(?:stmg|lmg|lghi|aghi|lgr|brasl|br)\s+%r\d",
    "loongarch64-linux-gnu": r"\s\$(?:f?a|[vx]r)\d, \$",
    "powerpc64le-linux-gnu": r"^\s*blr\s*$",
    "x86_64": r"\b(?:[re](?:[abcd]x|[sd]i|[sb]p)|rip|[xyz]mm\d+)\b",
    "aarch64": r"\s[wx]\d+, (?:[wx](?:\d+|zr)|#|\[)|\bv\d+\.\d+[bhsd]\b|\s[sdq]\d+, \[x",
    "riscv64": r"\sf?a[0-7], |\svseti?vli\s",
    "armv7a-linux-gnueabihf": r"\sr\d+, [r#\[]|\bbx\s+lr",
}
_INTEL = re.compile(r"(?<![%\w])(?:[re](?:[abcd]x|[sd]i|[sb]p)|rip|[xyz]mm\d+)\b")
_OF_GCC = re.compile(r"\b(?:BYTE|[DQ]?WORD|[XY]MMWORD) PTR|^\.L\d+:|OFFSET FLAT", re.MULTILINE)


def language_of_code(text: str) -> CodeLanguage | None:
    if _IR_MARK.search(text):
        return "llvm"
    lines = [line for line in map(_without_comment, text.splitlines()) if line]
    code = [line for line in lines if not (line[0] in ".{}()" or line.endswith(":"))]
    fitting = sum(bool(_INSTRUCTION.fullmatch(line)) for line in code)
    return "assembly" if code and fitting >= 0.8 * len(code) and target_of(text) else None


def target_of(assembly: str) -> str | None:
    return next((name for name, mark in _TARGETS.items() if re.search(mark, assembly, re.MULTILINE)), None)


def is_intel_syntax(assembly: str) -> bool:
    return bool(_INTEL.search(assembly))


def is_from_gcc(assembly: str) -> bool:
    return bool(_OF_GCC.search(assembly))


def operation_of(instruction: str) -> str:
    return instruction.partition(" ")[0]


def read_functions(text: str, language: CodeLanguage) -> Functions:
    functions: Functions = [("", [])]
    for line in text.splitlines():
        name, instruction = (_ir_line if language == "llvm" else _assembly_line)(line[:2000])
        if name:
            functions.append((name, []))
        elif instruction:
            functions[-1][1].append(instruction)
    return [function for function in functions if function[1]]


def _ir_line(line: str) -> tuple[str | None, str | None]:
    """In LLVM's syntax or in Alive2's, where an intrinsic is an operation."""
    if function := _IR_FUNCTION.match(line):
        return function[1], None
    if not (found := _IR_INSTRUCTION.match(line.partition(";")[0])):
        return None, None
    operation, rest = found["operation"].replace("getelementptr", "gep"), found["rest"]
    flags = _IR_FLAG.findall(re.sub(r"[%@][\w.$#-]+", "", rest))
    if callee := operation == "call" and re.search(r"@([\w.$]+)\(", rest):
        intrinsic = re.fullmatch(r"llvm\.(.+?)(?:\.(?:n?x?v\d+)?(?:[ifp]|bf)\d+)*", callee[1])
        operation = intrinsic[1].replace(".", "_") if intrinsic else f"call:{callee[1]}"
        rest = rest[callee.end() :]
        flags += ["tail"] if found["tail"] and not intrinsic else []
    if operation.startswith(("dbg_", "lifetime_")):
        return None, None
    rest = "" if operation == "gep" else _IR_NOISE.sub("", rest)
    # A mask's unused lane is `undef` before LLVM 17.
    rest = rest.replace("undef", "poison") if operation == "shufflevector" else rest
    # A splat is written once in some releases, and for each lane in others.
    constants = [constant for constant, _ in groupby(_constants(rest))]
    types = _IR_TYPE.findall(rest)[:1]
    return None, " ".join([operation, *sorted(flags), *types, *(_signed(one, rest) for one in constants)])


def _signed(constant: str, operands: str) -> str:
    """Alive2 prints -1 as 4294967295."""
    for bits in map(int, re.findall(r"\bi(\d{1,3})\b", operands)):
        if (
            bits > 1
            and constant.isdigit()
            and len(constant) < 40
            and 2 ** (bits - 1) <= int(constant) < 2**bits
        ):
            return str(int(constant) - 2**bits)
    return constant


def _constants(text: str) -> Iterator[str]:
    for constant in _IR_CONSTANT.findall(text):
        yield _SAME_CONSTANTS.get(constant) or re.sub(r"\.?0*e\+00$|\.0+$", "", constant)


def _assembly_line(line: str) -> tuple[str | None, str | None]:
    line = _without_comment(line)
    if label := _LABEL.match(line):
        name = label[1] or label[2]
        return None if _LOCAL_LABEL.match(name) else name, None
    if not (found := _INSTRUCTION.fullmatch(line)) or found[1].startswith(("endbr", "nop", "amdhsa")):
        return None, None
    return None, " ".join([found[1], *(_operand(one.strip()) for one in _OPERAND.findall(found[2] or ""))])


def _without_comment(line: str) -> str:
    return _COMMENT.sub("", line).strip()


def _operand(text: str) -> str:
    if number := _NUMBER.fullmatch(text):
        return str(int(number[1], 0))
    return "memory" if re.search(r"(?<![vsa])\[|\(|ptr ", text, re.IGNORECASE) else "_"
