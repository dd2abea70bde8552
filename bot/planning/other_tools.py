"""Reports about a tool or a mode that a plain compilation never enters."""

import re
import shlex
from collections.abc import Sequence

from bot.model.facts import Facts, Source
from bot.model.plan import Plan, Step
from bot.model.report import Report
from bot.planning.recipes.binding import Binder
from bot.planning.recipes.languages import family_of, fits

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


def with_reported_tool(plan: Plan, report: Report, facts: Facts, sources: Sequence[Source]) -> Plan:
    """Runs that tool where we know how. A pass still proves nothing, for want of the reporter's set-up."""
    if plan.scripted or plan.repository or plan.kind not in ("crash", "hang", "error"):
        return plan
    tool = _reported_tool(report, facts)
    if not tool or re.search(_TOOLS[tool][2], " ".join(step.command for step in plan.steps)):
        return plan
    source = next((one for one in sources if family_of(one.language) == "c"), None)
    binder = Binder(sources)
    command = source and _command(tool, binder.named(source), plan, f"{report.title}\n{report.body}")
    plan = plan.model_copy(update={"other_tool": tool, "kind_is_known": False})
    if not command:
        return plan
    return plan.model_copy(
        update={"files": binder.files, "steps": (Step(command=command),), "plain_steps": ()}
    )


def _reported_tool(report: Report, facts: Facts) -> str | None:
    dump = report.body.partition("Stack dump:")[2][:3000]
    evidence = " ".join([dump, *(facts.crash.frames if facts.crash else ())])
    in_dump = (name for name, (_, mark, _) in _TOOLS.items() if re.search(mark, evidence))
    in_title = (name for name, (mark, _, _) in _TOOLS.items() if re.search(mark, report.title, re.IGNORECASE))
    return next(in_dump, None) or next(in_title, None)


def _command(tool: str, source: Source, plan: Plan, text: str) -> str | None:
    name, flags = source.name or "", [flag for flag in plan.flags if fits(flag, source.language)]
    if tool == "clang-tidy" and (checks := list(dict.fromkeys(re.findall(_CHECK, text)))[:5]):
        return shlex.join(["clang-tidy", f"--checks=-*,{','.join(checks)}", name, "--", *flags])
    if tool == "clangd":
        return shlex.join(["clangd", f"--check={name}"])
    if tool == "clang-format":
        return shlex.join(["clang-format", name])
    return shlex.join(["clang", "--analyze", *flags, name]) if tool == "the static analyzer" else None
