"""The GPU kernels that a report names."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.facts import Kernel
from bot.extract.found import Found, distinct
from bot.extract.symbols import kernel_name

_SYMBOL = r"[A-Za-z_][\w$.]{0,2000}"
_ATTRIBUTES = (
    r"(?:(?:__launch_bounds__|__attribute__) ?\([^\n{;]{0,120}?\)\s+|(?:static|inline|__\w+__)\s+){0,4}"
)
# Each pattern is tried only where its literal occurs.
_MARKED = [
    (literal, re.compile(pattern, re.ASCII))
    for literal, pattern in (
        (
            "omp_offloading_",
            r"(_{0,2}omp_offloading_[0-9a-f]+_[0-9a-f]+_\w{1,2000}?_l\d+(?:_\d+\b)?(?:\.kd)?)",
        ),
        (".kd", rf"(?<![\w$.])({_SYMBOL}\.kd)\b"),
        ("__global__", rf"__global__\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}([A-Za-z_][\w:]*)\s*[(<]"),
        ("__global__", r"void\s+__global__\s+([A-Za-z_][\w:]*)\s*\("),
        ("kernel", rf"\b(?:__)?kernel\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}(\w+)\s*\("),
        ("_kernel ", rf"\b(?:amdgpu|ptx|spir)_kernel void @\"?({_SYMBOL})"),
        ("<<<", r"\b([A-Za-z_]\w{0,200})(?:<[^<>\n]{0,80}>)? ?<<<[^<]"),
        ("hipLaunchKernelGGL", r"hipLaunchKernelGGL\(\s*\(?(?:HIP_KERNEL_NAME\()?(\w+)"),
        (".entry", rf"\.entry\s+({_SYMBOL})\s*\("),
        (".amdhsa_kernel", rf"\.amdhsa_kernel\s+({_SYMBOL})"),
        ("entry function", rf"entry function '({_SYMBOL})'"),
        ("Function Name:", rf"remark: .{{0,200}}Function Name: ({_SYMBOL})"),
        ("Launching kernel", rf"Launching kernel ({_SYMBOL}) with"),
        ("ShaderName", rf"ShaderName ?: ({_SYMBOL})"),
        ("gpu.func", r"gpu\.func @(\w+)\([^\n]{0,600}\bkernel\b"),
        ("@cuda", r"@cuda (?:\w+=\S+ ){0,5}(\w+!?)\("),
        ("@roc", r"@roc (?:\w+=\S+ ){0,5}(\w+!?)\("),
        ("@triton.jit", r"@triton\.jit\s+def (\w+)"),
        ("attributes(global)", r"attributes\(global\) +subroutine +(\w+)"),
    )
]
_IDENTIFIER = r"[A-Za-z_][\w:]{1,200}"
_IN_PROSE = re.compile(
    rf"""
      \b[Kk]ernels?:?\ (?:named\ |called\ |function\ |is\ )?(?:`({_IDENTIFIER})(?:<[^`]{{0,200}}>)?(?:\(\))?`|(_Z\w+|[A-Za-z]\w*_\w+)\b(?![./]\w))
    | (?:`({_IDENTIFIER})(?:<[^`]{{0,200}}>)?(?:\(\))?`|(?<![\w./-])([A-Za-z]\w{{0,80}}_\w{{1,80}}))\ (?:GPU\ )?kernel\b(?!\ (?:arg|attr|param|call))
    | `(\w{{1,100}}_kernel(?:_\w{{1,100}})?)`
    """,
    re.VERBOSE | re.ASCII,
)
_KEYWORD = re.compile(
    r"__\w+__|_*(?:amdgpu|ptx|spir|sycl|opencl|device)?_?kernel|gfx\w+|sm_\d+|x86_64|parallel_for|omp_\w+"
)
_GPU_WORD = re.compile(
    r"gpu|cuda|\bhip|rocm|gfx\d|sm_\d|ptx|amdgcn|offload|opencl|sycl|triton|nvidia|\bmi\d\d|[avh]100|omp target"
)


def read_kernels(blocks: Sequence[Block]) -> list[Found[Kernel]]:
    """One for each name. A CPU benchmark's "kernel" and the Linux kernel are not meant."""
    symbols = [found for block in blocks for found in _marked(block)]
    speaking = [block for block in blocks if block.kind != "code" and "kernel" in block.lower]
    if speaking and (symbols or any(_GPU_WORD.search(block.lower) for block in blocks)):
        symbols += [found for block in speaking for found in _spoken_of(block)]
    kernels = (
        Found(Kernel(symbol=found.value, name=kernel_name(found.value)), found.block, found.start, found.end)
        for found in distinct(symbols)
    )
    return distinct(kernels, key=lambda kernel: kernel.name)


def _marked(block: Block) -> Iterator[Found[str]]:
    for literal, pattern in _MARKED:
        if literal in block.text:
            for match in pattern.finditer(block.text):
                yield Found.at(match[1].rstrip("."), block, match, 1)


def _spoken_of(block: Block) -> Iterator[Found[str]]:
    for match in _IN_PROSE.finditer(block.text):
        group = match.lastindex or 0
        if not _KEYWORD.fullmatch(match[group]):
            yield Found.at(match[group], block, match, group)
