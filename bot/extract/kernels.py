"""The GPU kernels that a report names."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.found import Found, capped, distinct
from bot.llvm.profiles import read_profile
from bot.llvm.symbols import kernel_name
from bot.model.facts import Kernel

_SYMBOL = r"[A-Za-z_][\w$.]{0,2000}"
_ATTRIBUTES = (
    r"(?:(?:__launch_bounds__|__attribute__) ?\([^\n{;]{0,120}?\)\s+|(?:static|inline|__\w+__)\s+){0,4}"
)
_OFFLOAD = (
    r"_{0,2}omp_offloading_(?:[0-9a-f]+_[0-9a-f]+|\.\.\.|…)_\w{1,2000}?_l\d+"
    r"(?:_\d+\b|_kernel_environment|\.kd)?"
)
# Each pattern is tried only where its literal occurs.
_MARKED = [
    (literal, re.compile(pattern, re.ASCII))
    for literal, pattern in (
        ("omp_offloading_", rf"(?<![\w])({_OFFLOAD})"),
        (".kd", rf"(?<![\w$.])({_SYMBOL}\.kd)\b"),
        ("__global__", rf"__global__\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}([A-Za-z_][\w:]*)\s*[(<]"),
        ("__global__", r"void\s+__global__\s+([A-Za-z_][\w:]*)\s*\("),
        ("((global))", rf"\(\(global\)\)\s+{_ATTRIBUTES}void\s+(\w+)\s*\("),
        ("_kernel))", rf"_kernel\)\)\s+{_ATTRIBUTES}void\s+(\w+)\s*\("),
        ("kernel", rf"\b(?:__)?kernel\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}(\w+)\s*\("),
        ("_kernel ", rf"\b(?:amdgpu|ptx|spir)_kernel void @\"?({_SYMBOL})"),
        ('!"kernel"', rf"@\"?({_SYMBOL})\"?, !\"kernel\""),
        ("<<<", r"\b([A-Za-z_]\w{0,200})(?:<[^<>\n]{0,80}>)? ?<<<[^<]"),
        ("hipLaunchKernelGGL", r"hipLaunchKernelGGL\(\s*\(?(?:HIP_KERNEL_NAME\()?(\w+)"),
        (".entry", rf"\.entry\s+({_SYMBOL})\s*\("),
        (".amdhsa_kernel", rf"\.amdhsa_kernel\s+({_SYMBOL})"),
        ("entry function", rf"[Ee]ntry function '({_SYMBOL})'"),
        ("Function Name:", rf"Function Name: ({_SYMBOL})"),
        ("aunching kernel", rf"[Ll]aunching kernel '?({_SYMBOL})'? with"),
        ("Name", rf"\b(?:Shader|Kernel[ _]?)Name ?: *(?:void )?({_SYMBOL}(?:::\w{{1,200}}){{0,8}})"),
        ("_fused", r"\b(triton_[a-z]{3}_fused\w{0,300})"),
        ("<class ", r"(?:parallel_for|single_task)<class (\w+)>"),
        (".func @", r"\b(?:gpu|llvm)\.func @(\w+)\([^\n]{0,600}(?: kernel\b|(?:nvvm|rocdl|gpu)\.kernel)"),
        ("=========", r"(?m)^========= +at (?:0x[0-9a-f]+ in (?:\S+:\d+:)?)?(?:void )?([A-Za-z_][\w:]*)"),
        ("@cuda", r"@cuda (?:\w+ ?= ?\S+ ){0,5}(\w+!?)\("),
        ("@roc", r"@roc (?:\w+ ?= ?\S+ ){0,5}(\w+!?)\("),
        ("@kernel", r"@kernel function (\w+!?)\("),
        (".jit", r"@(?:triton|cuda|gluon)\.jit\b.{0,200}\s+def (\w+)"),
        ("attributes(global)", r"attributes\(global\) +subroutine +(\w+)"),
    )
]
# A back end's error names the function that it was compiling, which may be a kernel by its name.
_COMPILED = re.compile(
    rf"(?:In function: |in function |referenced by \S{{1,200}}:\(|on function '@"
    rf"|Function properties for '?)({_SYMBOL})",
    re.ASCII,
)
_QUOTED = r"[`\"']([A-Za-z_][\w:$.]{1,2000}!?)(?:<[^`\n]{0,200}>)?(?:\(\))?[`\"']"
_COMPOUND = r"(_Z\w+|_?[A-Za-z][A-Za-z0-9]{0,60}_\w{1,200}|[A-Za-z][a-z0-9]{2,40}[A-Z]{1,4}[a-z]{2}\w{0,80})"
_IN_PROSE = re.compile(
    rf"""
      \b[Kk]ernels?:?\ (?:named\ |called\ |function\ |name\ |is\ )?\(?(?:{_QUOTED}|{_COMPOUND}\b(?![./]\w))
    | (?:{_QUOTED}|(?<=[Tt]he\ ){_COMPOUND})\ (?:GPU\ |CUDA\ |HIP\ )?kernels?\b(?!\ (?:arg|attr|param|call))
    | \b{_COMPOUND}`?\ is\ the\ (?:\w+\ )?kernel\b
    | `(_Z\w{{4,2000}})`
    | `(\w{{1,100}}(?:_k|[a-z]K)ernel(?:_\w{{1,100}})?)(?:\(\))?`
    | (?<![\w/.-])(\w{{1,100}}_kernel)\b(?![./-]\w)
    | {_QUOTED}(?=(?:,\ `\w{{1,100}}`){{0,6}},?\ and\ `\w{{1,100}}`\ kernels)
    """,
    re.VERBOSE | re.ASCII,
)
_NOT_A_NAME = re.compile(
    r"__\w+__|_*(?:amdgpu|ptx|nvptx|spir|sycl|opencl|device|amdhsa)_kernel|_*kernel|gfx\w+|sm_\d+|x86_64"
    r"|parallel_for"
    r"|omp_\w+|_*kmpc_\w+|_*(?:hip|cuda|cu|cl)\w*Kernel|PyTorch|\w+\.(?:c|cc|cpp|cu|hip|cl|ll|h|py|s)"
)
_GPU_WORD = re.compile(
    r"gpu|cuda|\bhip|rocm|gfx\d|sm_\d|ptx|amdgcn|offload|opencl|sycl|triton|nvidia|radeon|\bmi\d\d|\b[avh]100"
)
_GPU_PROFILERS = ("rocprof", "nvprof", "nsys", "ncu", "libomptarget")
_PROFILE_MARKS = (
    "DurationNs",
    "GPU activities",
    "Profiling result",
    "Instances",
    "Metric Value",
    ", Context ",
    "traceEvents",
)


def read_kernels(blocks: Sequence[Block]) -> list[Found[Kernel]]:
    """Two builds give one OpenMP kernel two symbols, so a name may come twice."""
    symbols = [found for block in blocks for found in capped(_marked(block))]
    symbols += [found for block in blocks for found in capped(_profiled(block))]
    speaking = [block for block in blocks if "kernel" in block.lower]
    # A CPU benchmark's "kernel" and the Linux kernel are not meant.
    if speaking and (symbols or any(_GPU_WORD.search(block.lower) for block in blocks)):
        symbols += [found for block in speaking for found in capped(_spoken_of(block))]
    kernels: list[Found[Kernel]] = []
    for found in distinct(symbols, key=lambda symbol: symbol.removesuffix(".kd")):
        kernel = Kernel(symbol=found.value, name=kernel_name(found.value))
        if not any(_is_short_for(kernel, known.value) for known in kernels):
            kernels.append(found.to(kernel))
    return kernels


def _is_short_for(kernel: Kernel, known: Kernel) -> bool:
    return kernel.symbol in (known.name, known.name.partition("<")[0].rpartition("::")[2])


def _marked(block: Block) -> Iterator[Found[str]]:
    for literal, pattern in _MARKED:
        if literal in block.text:
            for match in pattern.finditer(block.text):
                yield Found.at(match[1].rstrip("."), block, match, 1)


def _profiled(block: Block) -> Iterator[Found[str]]:
    if not any(mark in block.text for mark in _PROFILE_MARKS):
        return
    for measurement in read_profile(block.text):
        if measurement.scope == "kernel" and measurement.tool.startswith(_GPU_PROFILERS):
            start = block.text.find(measurement.name)
            if start >= 0:
                yield Found(measurement.name, block, start, start + len(measurement.name))


def _spoken_of(block: Block) -> Iterator[Found[str]]:
    for match in (_COMPILED if block.kind == "code" else _IN_PROSE).finditer(block.text):
        group = match.lastindex or 0
        symbol = match[group]
        if "kernel" in symbol.lower() if block.kind == "code" else not _NOT_A_NAME.fullmatch(symbol):
            yield Found.at(symbol, block, match, group)
