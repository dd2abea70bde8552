"""The GPU kernels that a report names: by a symbol, a definition, a profile's row or a name set as code."""

import re
from collections.abc import Iterator

from bot.extract.blocks import Block
from bot.extract.document import Document
from bot.extract.lines import Line
from bot.extract.other_projects import PROJECTS
from bot.extract.performance.grids import find_grids
from bot.extract.spans import Found, capped, distinct
from bot.llvm.profiles import read_profile
from bot.llvm.profiles.quantities import find_quantities
from bot.llvm.symbols import kernel_name
from bot.llvm.tools import TOOLS
from bot.model.facts import Kernel

_SYMBOL = r"[A-Za-z_][\w$.]{0,2000}"
# A back end's error names the function that it was compiling, which counts if "kernel" is in its name.
_COMPILED = re.compile(
    rf"(?:[Ii]n function:? '?|referenced by \S{{1,200}}:\(|on function '@"
    rf"|Function properties for '?)({_SYMBOL})",
    re.ASCII,
)
_WORD = r"[A-Za-z_]\w{0,2000}(?:(?:::|\$)\w{1,200}){0,8}!?"
_NAME = re.compile(
    rf"(?<![\w/.-])(?P<quote>[`\"'*]{{0,2}})(?P<name>{_WORD})(?:<[^`\n]{{0,200}}>)?(?:\(\))?(?P=quote)(?![./-]?\w)",
    re.ASCII,
)
# Spellings that no word has. Products such as rocBLAS and DeviceRTL end in an acronym, and do not match.
_IDENTIFIER = re.compile(
    r"_Z\w+|\w*[A-Za-z0-9](?:_|::)\w.*|[A-Za-z][a-z0-9]{2,40}(?:[A-Z]{1,3}[a-z]\w*|[A-Z]\d*)"
)
_NAMED_SO = re.compile(r"_Z\w{4,}|(?!(?:launch|run|call|get|load|is|per)_?[Kk])\w+(?:_k|[a-z]K)ernel\d*")
_KERNELS_BEFORE = re.compile(
    r"(?:(?:\b|amdgpu_|ptx_)kernels?|__global__`? function)"
    r"(?:,? (?:that \w+ (?:is|are)|named|called|namely|function|name"
    r"|is|are|like|such as|affected|in question))*"
    r":? \(?@?$",
    re.IGNORECASE,
)
_KERNELS_AFTER = re.compile(
    r"\)? (?:(?:is |are |\()(?:the|an?|our) )?(?:(?:device|compute|offload|SYCL|GPU|CUDA|HIP"
    r"|OpenCL|Triton|\w+est|hot|main) )?kernels?\b(?! (?:arg|attr|param|call|driver|module))"
)
_PLAIN_WORD = re.compile(r"\b(?:[Tt]he|[Oo]ur|[Mm]y|'s|and) ([A-Za-z]\w{2,40}) kernels?\b")
_GIVES_A_NAME = re.compile(
    r"(?:\bkernel,? (?:called|named) |_kernel,? @|__global__`? function )"
    r"(?!(?:by|from|in|with|is|that|the|after)\b)(\w+)(?=[ ,.]|$)"
)
_TOLD_AFTER = re.compile(
    r"(?: is| as|,) the (?:\w+ )?kernel\b|[;.:] (?:[Tt]h[eo]se|[Bb]oth)(?: two)? kernels"
)
_IN_A_LIST = re.compile(r"(?: \([^()]{1,40}\))?(?:,|,? and|,? or| ?/) ?(?:the )?")
_NOT_A_NAME = re.compile(
    r"__\w+|_*(?:amdgpu|ptx|nvptx|spir|sycl|opencl|device|amdhsa|composable|liger|sgl)_kernel|_*kernels?"
    r"|gfx\w+|(?:sm|compute)_\d\w+|[A-Z]\d+|x86_64|operator|parallel_for|omp_\w+|_*kmpc_\w+|_*(?:hip|cuda|cu|cl)\w*Kernel"
    r"|[A-Z_]+_[A-Z_]+|total|\w{1,2}|\w*kernel_(?:lib|library|size|args?|name|launch|time)|(?:hip|cuda|roc)[A-Z]\w+"
    r"|half|float|double|u?int(?:\d+(?:_t)?)?|b?fp?\d+|printf|target|teams|lib\w+"
    r"|static|\w*inline|wave\d+|(?i:generic|spmd)"
    r"|(?i:fortran|vulkan|metal|windows|darwin|macos|intel|nvidia|open(?:cl|mp|acc|gl)|sycl|cuda|[cg]pu)"
)
_ANOTHER_THING = re.compile(
    r" (?:library|project|package|module|submodule|repo|folder|directory|flag|option|attribute)"
)
_OF_KERNELS = re.compile("kernel|__global__|calls")
_KERNEL_HEADING = re.compile(r"(?:gpu )?kernels?(?:[ _]?name)?")
_INTRODUCES_KERNELS = re.compile(r"\bkernels\b[^.]{0,60}:$|kernel tim|per.kernel", re.IGNORECASE)
_NAME_AND_FIGURE = re.compile(r"\s*(?:[-*] )?[a-z]\w+:? +\d[\d.,]* ?(?:%|[mnuµ]?s\b)")
_GPU_WORD = re.compile(
    r"gpu|cuda|\bhip|rocm|gfx\d|sm_\d|ptx|amdgcn|offload|opencl|sycl|triton|nvidia|radeon|\bmi\d\d"
    r"|\bg?[abhpv][12]00|\brtx|tesla|[sv]gpr|omp target"
)
_GPU_PROFILERS = ("rocprof", "nvprof", "nsys", "ncu", "libomptarget")
_A_PROFILE = re.compile(
    "DurationNs|GPU activities|Profiling result|Instances|Metric Value|, Context |traceEvents"
)
# How GPU languages and tools mark a name as a kernel's.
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
    (".kd", rf"(?<![\w$.])({_SYMBOL}\.kd)\b"),
    ("__global__", rf"__global__\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}([A-Za-z_][\w:]*)\s*[(<]"),
    ("__global__", r"void\s+__global__\s+([A-Za-z_][\w:]*)\s*\("),
    ("((global))", rf"\(\(global\)\)\s+{_ATTRIBUTES}void\s+(\w+)\s*\("),
    ("_kernel))", rf"_kernel\)\)\s+{_ATTRIBUTES}void\s+(\w+)\s*\("),
    ("kernel", rf"\b(?:__)?kernel\s+{_ATTRIBUTES}void\s+{_ATTRIBUTES}(\w+)\s*\("),
    ("_kernel ", rf"\b(?:amdgpu|ptx|spir)_kernel void @\"?({_SYMBOL})"),
    ('!"kernel"', rf"@\"?({_SYMBOL})\"?, !\"kernel\""),
    ("<<<", r"\b(?!operator\b)([A-Za-z_]\w{0,200})(?:<[^<>\n]{0,80}>)? ?<<<[^<]"),
    ("hipLaunchKernelGGL", r"hipLaunchKernelGGL\(\s*\(?(?:HIP_KERNEL_NAME\()?(\w+)"),
    (".entry", rf"\.entry\s+({_SYMBOL})\s*\("),
    (".amdhsa_kernel", rf"\.amdhsa_kernel\s+({_SYMBOL})"),
    ("entry function", rf"[Ee]ntry function '({_SYMBOL})'"),
    ("local memory (", rf"local memory \(\d+\) exceeds limit \(\d+\) in (?:function )?'({_SYMBOL})'"),
    ("Function Name:", rf"Function Name: ({_SYMBOL})"),
    ("aunching kernel", rf"[Ll]aunching kernel '?({_SYMBOL})'? with"),
    ("Kernel:", r"(?m)^[^\w\n]{0,8}Kernel:[ *`]{0,8}([a-z][^\W_]{0,200}_\w{1,300})`? *$"),
    ("ame", rf"\b(?:ShaderN|Kernel[ _]?[Nn])ame ?: *`?(?:void )?({_SYMBOL}(?:::\w{{1,200}}){{0,8}})"),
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


def read_kernels(document: Document) -> list[Found[Kernel]]:
    """A name may repeat, because an OpenMP kernel's symbol differs between builds."""
    blocks = document.abridged
    marked = ((block, mark) for block in blocks for mark in capped(_marked_kernels(block.text)))
    symbols = [Found.at(mark[1].rstrip("."), block, mark, 1) for block, mark in marked]
    symbols += [found for block in blocks for found in capped(_profiled(block))]
    speaking = [block for block in blocks if _OF_KERNELS.search(f"{block.lead.lower()} {block.lower}")]
    # A CPU benchmark's "kernel" and the Linux kernel are not meant.
    if speaking and (symbols or any(_GPU_WORD.search(block.lower) for block in blocks)):
        named = [found for block in speaking for found in capped(_spoken_of(block, document))]
        named += capped(_listed(document, speaking))
        symbols += [found for found in named if _may_be_a_name(found.value)]
    kernels: list[Found[Kernel]] = []
    for found in distinct(
        symbols, key=lambda symbol: symbol.removesuffix(".kd").removesuffix("_kernel_environment")
    ):
        kernel = Kernel(symbol=found.value, name=kernel_name(found.value))
        if not any(_is_short_for(kernel, known.value) for known in kernels):
            kernels.append(found.to(kernel))
    return kernels


def _may_be_a_name(word: str) -> bool:
    return not _NOT_A_NAME.fullmatch(word) and word.lower() not in (*PROJECTS, *TOOLS)


def _is_short_for(kernel: Kernel, known: Kernel) -> bool:
    return kernel.symbol in (known.name, known.name.partition("<")[0].rpartition("::")[2])


def _profiled(block: Block) -> Iterator[Found[str]]:
    if not _A_PROFILE.search(block.text):
        return
    for measurement in read_profile(block.text):
        if measurement.scope == "kernel" and measurement.tool.startswith(_GPU_PROFILERS):
            start = block.text.find(measurement.name)
            if start >= 0:
                yield Found(measurement.name, block, start, start + len(measurement.name))


def _spoken_of(block: Block, document: Document) -> Iterator[Found[str]]:
    """Names that stand beside the word "kernel", alone or in a list, and names that end in it."""
    text = block.text
    if block.kind == "code":
        yield from (Found.at(m[1], block, m, 1) for m in _COMPILED.finditer(text) if "kernel" in m[1].lower())
        return
    names = [name for name in _NAME.finditer(text) if _is_code(name)]
    lists: list[list[re.Match[str]]] = []
    for name in capped(names):
        if lists and _IN_A_LIST.fullmatch(text, lists[-1][-1].end(), name.start()):
            lists[-1].append(name)
        else:
            lists.append([name])
    for items in lists:
        before = text[max(0, items[0].start() - 40) : items[0].start()]
        is_marked = items[0]["quote"] or items[1:] or before.lower().endswith(("the ", "our ", "my "))
        is_apposed = before.endswith("kernel, ") and text.startswith((",", "."), items[-1].end())
        is_told = (
            is_apposed
            or _KERNELS_BEFORE.search(before)
            or (is_marked and _KERNELS_AFTER.match(text, items[-1].end()))
        )
        if _ANOTHER_THING.match(text, items[-1].end()):
            continue
        is_told = is_told or _TOLD_AFTER.match(text, items[-1].end())
        yield from (
            Found.at(m["name"], block, m, "name") for m in items if is_told or _NAMED_SO.fullmatch(m["name"])
        )
    yield from (Found.at(told[1], block, told, 1) for told in capped(_GIVES_A_NAME.finditer(text)))
    # A plain word may only describe a kernel, unless code or output has it as a name.
    for plain in capped(_PLAIN_WORD.finditer(text)):
        called = re.compile(rf"(?m)(?:^[^\w\n]{{0,40}}|void |@){plain[1]}(?: ?\(|:? +\d)")
        if any(called.search(one.text) for one in document.of_kind("code", "table")):
            yield Found.at(plain[1], block, plain, 1)


def _is_code(name: re.Match[str]) -> bool:
    """Quotation marks and emphasis also stand around plain words, as in 'the kernel is "correct"'."""
    is_quoted_name = name["quote"] == '"' and name.string.endswith("kernel ", 0, name.start())
    return "`" in name["quote"] or is_quoted_name or bool(_IDENTIFIER.fullmatch(name["name"]))


def _listed(document: Document, speaking: list[Block]) -> Iterator[Found[str]]:
    """Names in a table's kernel column, in a list under "These kernels are slow:", or beside a time."""
    for grid in find_grids(document.lines):
        cells = [cell.lower() for cell in grid.header.cells]
        is_a_profile = "calls" in cells and "time" in "".join(cells) and "self" not in "".join(cells)
        headings = ["kernel" if is_a_profile and cell == "name" else cell for cell in cells]
        for column in (at for at, cell in enumerate(headings) if _KERNEL_HEADING.fullmatch(cell)):
            for row in (
                row for row in grid.rows if " " not in row.cells[column].partition("(")[0].partition("<")[0]
            ):
                yield from _first_name(
                    row.line, row.line.raw.find(row.cells[column]), is_told=True, is_plain=True
                )
    offsets, caption = {(block.source, block.offset) for block in speaking}, ""
    for line in (line for line in document.lines if (line.source, line.block.offset) in offsets):
        caption = line.block.lead if line.start == line.block.offset else caption
        is_told = bool(_INTRODUCES_KERNELS.search(caption[-80:]))
        caption = line.raw if line.raw.endswith(":") else caption
        is_timed = (
            len(line.raw) < 300 and line.kind in ("prose", "source", "log") and find_quantities(line.text)
        )
        is_a_row = bool(_NAME_AND_FIGURE.match(line.raw))
        if is_timed or (is_told and (is_a_row or re.match(r"\s*(?:[-*]|\d+[.)]) ", line.raw))):
            yield from _first_name(line, 0, is_told=is_told, is_plain=is_a_row)


def _first_name(line: Line, start: int, *, is_told: bool, is_plain: bool) -> Iterator[Found[str]]:
    offset = line.start - line.block.offset
    for position, match in enumerate(_NAME.finditer(line.raw, max(0, start))):
        is_name = is_plain or _is_code(match)
        if _NAMED_SO.fullmatch(match["name"]) or (is_told and position == 0 and is_name):
            yield Found(match["name"], line.block, offset + match.start("name"), offset + match.end("name"))
            return


def _marked_kernels(text: str) -> Iterator[re.Match[str]]:
    """Each match has the symbol as its first group."""
    for literal, pattern in _MARKS:
        if literal in text:
            yield from re.finditer(pattern, text, re.ASCII)
