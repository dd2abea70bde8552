"""Readable names for kernels' symbols, which compare between builds and with a report's."""

import re

from bot.llvm.demangler import demangle

_OFFLOAD = re.compile(
    r"_*omp_offloading_(?:[0-9a-f]+_[0-9a-f]+|\.\.\.|…)_(.+?)_l\d+(?:_\d+)?(?:_debug__\w*|_omp_outlined\w*"
    r"|_kernel_environment)?"
)
_FORTRAN = re.compile(r"_Q(?:M(?P<module>[a-z0-9_]+))?(?:F[a-z0-9_]*)*P(?P<name>[a-z0-9_]+)")
_OPERATOR = re.compile(r"operator(?:\(\)|<<=?|>>=?|->|<=>|[<>]=?)")
_ANONYMOUS = "(anonymous namespace)::"
_MAX_SYMBOL = 4000
_OPENMP_LINE = re.compile(r"omp_offloading_.*_l(\d+)")


def kernel_name(symbol: str) -> str:
    """Demangled, with no parameters, return type, `.kd` suffix or OpenMP file id and line."""
    name = symbol.strip().removesuffix(" [clone .kd]").removesuffix(".kd")[:_MAX_SYMBOL]
    if offload := _OFFLOAD.fullmatch(name):
        name = offload[1]
    if name == "_QQmain":
        return "main"
    if fortran := _FORTRAN.fullmatch(name):
        return "::".join(filter(None, fortran.groups()))
    # The demangler would read a bare `f` as `float`.
    if re.fullmatch(r"_Z[\w$.]+", name, re.ASCII):
        name = demangle(name.partition(".")[0])
    return bare_function(name.replace("__device_stub__", "").removeprefix("typeinfo name for ")) or symbol


def bare_function(signature: str) -> str:
    """`void ns::f<int>(int*) const` is `ns::f<int>`."""
    text = signature.replace(_ANONYMOUS, "")
    masked = _OPERATOR.sub(lambda match: "o" * len(match[0]), text).replace("operator ", "operator_")
    depth, start, end = 0, 0, len(text)
    for mark in re.finditer(r"[<>(){} ]", masked):
        if depth == 0 and mark[0] == "(" and mark.start() > start:
            end = mark.start()
            break
        if depth == 0 and mark[0] == " ":
            start = mark.end()
        depth += (mark[0] in "<({") - (mark[0] in ">)}")
    return text[start:end].lstrip("*&")


def readable_name(symbol: str) -> str:
    """One function may hold several OpenMP regions, so each keeps its line."""
    region = _OPENMP_LINE.search(symbol)
    return f"{kernel_name(symbol)}:{region[1]}" if region else kernel_name(symbol)
