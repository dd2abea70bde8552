"""The one function that runs this package's readers."""

import re

from bot.extract.document import Document
from bot.extract.rerun.flags import flags_in_words, ir_commands, mlir_commands, standard_and_level
from bot.extract.rerun.kernels import read_reported_kernels
from bot.extract.rerun.listings import read_shown_code
from bot.extract.rerun.problem import (
    blames_the_compiler,
    crash_of,
    is_assertion,
    read_complaints,
    reported_kind,
)
from bot.extract.rerun.program_output import read_program_output
from bot.extract.rerun.tools import read_back_end, read_tidy_checks, read_tool
from bot.llvm.diagnostics import errors_in_title, read_errors
from bot.llvm.passes import pass_named
from bot.llvm.program_output import RUNTIME_FAILS
from bot.model.facts import Facts
from bot.model.report import Report
from bot.model.rerun_facts import RerunFacts

_AT_RUN_TIME = re.compile(
    r"run-?time|at run|when (?:run|execut)|executable|\bbinary\b|program (?:crash|segf|abort)", re.I
)
_COMPARES = re.compile(
    r"\b(?:more|higher|lower|than|since|after|gr[eo]ws?|(?:in|de)creas\w+|drop\w*)\b", re.I
)
_DEBUG_INFO = re.compile(r"Debug(?:Info|Loc)|Dwarf|DIBuilder|debug[ -]?info|(?<!\S)-g\b", re.IGNORECASE)
_BANNER_TARGET = re.compile(r"^Target: ((?!x86_64\S*linux)\w+-[\w.-]+)", re.MULTILINE)


def read_rerun_facts(report: Report, facts: Facts) -> RerunFacts:
    """`facts` has the maintainers' corrections, which can change the kind of problem."""
    document, title, text = Document.of(report), report.title, f"{report.title}\n{report.body}"
    errors, pass_name = read_errors(report.body) or errors_in_title(title), pass_named(title)
    kind, tool = reported_kind(report, facts, document.prose, errors), read_tool(report, facts)
    # As typed, since `document.prose` has lost the marks around inline code.
    typed = "\n".join(block.text for block in document.of_kind("prose") if block.source == "body")
    normalized, commands = f"{title}\n{document.texts['body']}", {}
    languages = {source.language for source in facts.reproducer.sources}
    if "llvm" in languages:
        commands["llvm"] = tuple(ir_commands(normalized, pass_name if kind in ("crash", "hang") else None))
    if "mlir" in languages:
        commands["mlir"] = tuple(mlir_commands(normalized))
    usual_flags = standard_and_level(text)
    frames = facts.crash.frames if facts.crash else ()
    banner = _BANNER_TARGET.search(report.body)
    return RerunFacts(
        kind=kind,
        errors=errors,
        crash=crash_of(title, facts),
        is_assertion=kind == "crash" and is_assertion(title, report.body),
        blames_the_compiler=blames_the_compiler(report, facts),
        is_at_run_time=bool(_AT_RUN_TIME.search(title) or RUNTIME_FAILS.search(report.body)),
        printed=read_program_output(document, facts),
        complaints=read_complaints(title, document.prose, facts.resources),
        kernels=read_reported_kernels(document, facts),
        shown_code=tuple(read_shown_code(document.blocks, facts.llvm_versions)) if languages else (),
        flags=tuple(flags_in_words(title, typed, usual_flags)),
        standard_and_level=tuple(usual_flags),
        banner_target=banner[1] if banner and facts.crash else None,
        commands=commands,
        tool=tool,
        tidy_checks=tuple(read_tidy_checks(text)) if tool else (),
        back_end=read_back_end(title),
        pass_name=pass_name,
        title_compares=bool(_COMPARES.search(title)),
        names_amd=bool(re.search(r"\b(?:HIP|AMDGPU|ROCm)\b", title, re.IGNORECASE)),
        names_global_isel=bool(re.search(r"global ?isel|gisel", title, re.IGNORECASE)),
        names_no_optimization="-O0" in title,
        names_debug_info=bool(_DEBUG_INFO.search(" ".join([title, *frames]))),
    )
