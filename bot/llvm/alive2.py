"""Alive2's counterexamples, which are all that many reports of a miscompilation contain."""

import re

_AFTER = re.compile(r"^=>$(.*?)^Transformation doesn't verify", re.MULTILINE | re.DOTALL)
_BEFORE = re.compile(r"\A\s*(?:-{10,}\n)?(.*?)^=>$", re.MULTILINE | re.DOTALL)
_TYPE = r"(?:<\d+ x \w+>|i\d+|half|float|double)"
_INTRINSIC = re.compile(
    rf"= (?P<name>[su]m(?:in|ax)|abs|ct(?:pop|[lt]z)|fsh[lr]|bswap|bitreverse|[su](?:add|sub)_sat|fabs|sqrt)"
    rf" (?P<flags>(?:[a-z]+ )*?)(?P<type>{_TYPE}) (?P<operands>.*)"
)
_OPERAND = re.compile(r"(?:<[^>]*>|[^,])+")


def wrong_half(text: str) -> str | None:
    """The IR after `=>`, which is the compiler's output, in Alive2's syntax."""
    return found[1] if (found := _AFTER.search(text)) else None


def input_as_ir(text: str) -> str:
    """The half before `=>` in LLVM's syntax, as far as it is integers, floats and vectors.

    Any other text stays as it is. What this gets wrong is refused by the parser, so it decides nothing.
    """
    if not (found := _BEFORE.search(text)):
        return text
    declarations: set[str] = set()
    lines = []
    for line in re.sub(r"%#|^#", lambda mark: mark[0].replace("#", "v."), found[1], flags=re.M).splitlines():
        if "assume_welldefined" not in line:
            plain = line if line.startswith("define") else _constants(line.replace("noundef ", ""))
            lines.append(_INTRINSIC.sub(lambda call: _call(call, declarations), plain))
    return "\n".join([*lines, *sorted(declarations), ""])


def _constants(line: str) -> str:
    """Rewrites constants for LLVM, which needs a type on each vector lane and `0xH` on a half."""
    if "half" in line:
        line = re.sub(r"\b0x([0-9a-f]{4})\b", r"0xH\1", line)

    def vector(found: re.Match[str]) -> str:
        lane = re.findall(r"<\d+ x (\w+)>", line[: found.start()])[-1:]
        return f"<{', '.join(' '.join([*lane, value]) for value in found[1].split(', '))}>"

    return re.sub(r"\{ ([^{}]*) \}", vector, line)


def _call(found: re.Match[str], declarations: set[str]) -> str:
    kind, name = found["type"], found["name"].replace("_", ".")
    operands = [re.sub(rf"^{_TYPE} ", "", one.strip()) for one in _OPERAND.findall(found["operands"])]
    types = [kind, "i1"] if name in ("abs", "ctlz", "cttz") else [kind] * len(operands)
    suffix = re.sub(r"<(\d+) x (\w+)>", r"v\1\2", kind)
    callee = f"@llvm.{name}.{suffix}".replace("half", "f16").replace("float", "f32").replace("double", "f64")
    declarations.add(f"declare {kind} {callee}({', '.join(types)})")
    arguments = ", ".join(map(" ".join, zip(types, operands, strict=False)))
    return f"= call {found['flags']}{kind} {callee}({arguments})"
