"""The tool or back end that a report is about, where a plain compilation would never enter it."""

import re

from bot.model.facts import Facts
from bot.model.report import Report

_CHECK = (
    r"\b(?:bugprone|modernize|readability|performance|cppcoreguidelines|misc|cert|hicpp|google)-[a-z][\w-]*\w"
)
_BINARY_TOOLS = [f"llvm-{name}" for name in ("ar", "lib", "cov", "profdata", "objcopy", "objdump", "strip")]
# For each: what shows it in a title, what shows it in a dump or a stack, and what shows that steps use it.
_TOOLS = {
    "clang-tidy": (
        rf"clang[- ]tidy|{_CHECK} check",
        r"ASTMatcher: Processing|clang::tidy::|\bclang-tidy\S* ",
        "clang-tidy|clangd",
    ),
    "clangd": (r"clangd", r"Signalled (?:during|while)|clang::clangd::", "clangd"),
    "clang-format": (r"clang[- ]format", r"clang::format::|\bclang-format\S* ", "clang-format"),
    "the static analyzer": (r"analy[sz]er|\bCSA\b", r"clang::ento::", "-analyze|clang-tidy"),
    "HLSL": (r"hlsl|directx|dxil", r"\.hlsl\b|clang-dxc|driver-mode=dxc", "hlsl|dxc|dxil|spirv"),
    "clang-repl": (r"clang-repl", r"clang::Interpreter::", "clang-repl"),
    "clang-doc": (r"clang-doc", r"clang::doc::", "clang-doc"),
    "libclang": (r"libclang|c-index-test", r"\bclang_(?:parse|visit|get)\w+", "c-index-test"),
    "lldb": (r"\blldb\b", r"lldb_private::", "lldb"),
    "lld": (r"\blld\b", r"\blld::", "lld"),
    **{name: (rf"\b{name}\b", rf"/{name} ", name) for name in _BINARY_TOOLS},
    "ClangIR": (r"\bCIR\b|clangir", r"clang::CIRGen::", "clangir|emit-cir"),
}
_TRIPLES = {
    r"aarch64|arm64": "aarch64-linux-gnu",
    r"arm64ec": "arm64ec-pc-windows-msvc",
    r"risc-?v32|rv32": "riscv32-linux-gnu",
    r"risc-?v(?:64)?|rv64": "riscv64-linux-gnu",
    r"systemz|s390x": "s390x-linux-gnu",
    r"powerpc\w*|ppc\w*": "powerpc64le-linux-gnu",
    r"loongarch(?:64)?": "loongarch64-linux-gnu",
    r"webassembly|wasm(?:32)?": "wasm32",
    r"mips(?:el)?": "mipsel-linux-gnu",
    r"arm": "armv7a-linux-gnueabihf",
    r"hexagon": "hexagon",
    r"avr": "avr",
    r"e?bpf": "bpf",
    r"amdgpu|amdgcn": "amdgcn-amd-amdhsa",
    r"nvptx(?:64)?": "nvptx64-nvidia-cuda",
}


def read_tool(report: Report, facts: Facts) -> str | None:
    dump = report.body.partition("Stack dump:")[2][:3000]
    evidence = " ".join([dump, *(facts.crash.frames if facts.crash else ())])
    in_dump = (name for name, (_, mark, _) in _TOOLS.items() if re.search(mark, evidence))
    in_title = (name for name, (mark, _, _) in _TOOLS.items() if re.search(mark, report.title, re.IGNORECASE))
    return next(in_dump, None) or next(in_title, None)


def uses_tool(commands: str, tool: str) -> bool:
    return bool(re.search(_TOOLS[tool][2], commands))


def read_tidy_checks(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(_CHECK, text)))[:5]


def read_back_end(title: str) -> tuple[str, str] | None:
    """Its name as written, and its triple."""
    named = (
        (found[0], triple)
        for words, triple in _TRIPLES.items()
        if (found := re.search(rf"(?<![\w-])(?:{words})\b", title, re.IGNORECASE))
    )
    return None if "x86" in title.lower() else next(named, None)
