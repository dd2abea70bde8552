"""How GPU languages and tools mark a name as a kernel's."""

import re
from collections.abc import Iterator

SYMBOL = r"[A-Za-z_][\w$.]{0,2000}"
_ATTRIBUTES = (
    r"(?:(?:__launch_bounds__|__attribute__) ?\([^\n{;]{0,120}?\)\s+|(?:static|inline|__\w+__)\s+){0,4}"
)
_OFFLOAD = (
    r"_{0,2}omp_offloading_(?:[0-9a-f]+_[0-9a-f]+|\.\.\.|…)_\w{1,2000}?_l\d+"
    r"(?:_\d+\b|_kernel_environment|\.kd)?"
)
# Each pattern is compiled and tried only where its literal occurs.
_MARKS = (
    ("omp_offloading_", rf"(?<![\w])({_OFFLOAD})"),
    (".kd", rf"(?<![\w$.])({SYMBOL}\.kd)\b"),
    ("__global__", rf"__global__\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}([A-Za-z_][\w:]*)\s*[(<]"),
    ("__global__", r"void\s+__global__\s+([A-Za-z_][\w:]*)\s*\("),
    ("((global))", rf"\(\(global\)\)\s+{_ATTRIBUTES}void\s+(\w+)\s*\("),
    ("_kernel))", rf"_kernel\)\)\s+{_ATTRIBUTES}void\s+(\w+)\s*\("),
    ("kernel", rf"\b(?:__)?kernel\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}(\w+)\s*\("),
    ("_kernel ", rf"\b(?:amdgpu|ptx|spir)_kernel void @\"?({SYMBOL})"),
    ('!"kernel"', rf"@\"?({SYMBOL})\"?, !\"kernel\""),
    ("<<<", r"\b([A-Za-z_]\w{0,200})(?:<[^<>\n]{0,80}>)? ?<<<[^<]"),
    ("hipLaunchKernelGGL", r"hipLaunchKernelGGL\(\s*\(?(?:HIP_KERNEL_NAME\()?(\w+)"),
    (".entry", rf"\.entry\s+({SYMBOL})\s*\("),
    (".amdhsa_kernel", rf"\.amdhsa_kernel\s+({SYMBOL})"),
    ("entry function", rf"[Ee]ntry function '({SYMBOL})'"),
    ("local memory (", rf"local memory \(\d+\) exceeds limit \(\d+\) in (?:function )?'({SYMBOL})'"),
    ("Function Name:", rf"Function Name: ({SYMBOL})"),
    ("aunching kernel", rf"[Ll]aunching kernel '?({SYMBOL})'? with"),
    ("Kernel:", r"(?m)^[^\w\n]{0,8}Kernel:[ *`]{0,8}([a-z][^\W_]{0,200}_\w{1,300})`? *$"),
    ("ame", rf"\b(?:ShaderN|Kernel[ _]?[Nn])ame ?: *`?(?:void )?({SYMBOL}(?:::\w{{1,200}}){{0,8}})"),
    ("_fused", r"\b(triton_[a-z]{3}_fused\w{0,300})"),
    ("[SIMD", r"\"(\w{1,300})\[SIMD\d"),
    ("<class ", r"(?:parallel_for|single_task)<class (\w+)>"),
    (".func @", r"\b(?:gpu|llvm)\.func @(\w+)\([^\n]{0,600}(?: kernel\b|(?:nvvm|rocdl|gpu)\.kernel)"),
    ("=========", r"(?m)^========= +at (?:0x[0-9a-f]+ in (?:\S+:\d+:)?)?(?:void )?([A-Za-z_][\w:]*)"),
    ("@cuda", r"@cuda (?:\w+ ?= ?\S+ ){0,5}(\w+!?)\("),
    ("@roc", r"@roc (?:\w+ ?= ?\S+ ){0,5}(\w+!?)\("),
    ("@kernel", r"@kernel function (\w+!?)\("),
    (".jit", r"@(?:triton|cuda|gluon)\.jit\b.{0,200}\s+def (\w+)"),
    ("attributes(global)", r"attributes\(global\) +subroutine +(\w+)"),
)


def marked_kernels(text: str) -> Iterator[re.Match[str]]:
    """Each match has the symbol as its first group."""
    for literal, pattern in _MARKS:
        if literal in text:
            yield from re.finditer(pattern, text, re.ASCII)
