"""Files and statements for sources that are at hand: the report's code blocks, or what was downloaded."""

import re
import shlex
from collections.abc import Sequence
from functools import partial

from bot.llvm.diagnostics import is_link_error
from bot.llvm.flags import for_old_releases_too, target_of_processor
from bot.llvm.passes import with_pipeline
from bot.llvm.processors import vendor_of
from bot.llvm.shell import words
from bot.llvm.tools import COMPILERS
from bot.model.facts import Source
from bot.model.plan import Origin, Plan
from bot.planning.recipes.departures import (
    Departure,
    adapted,
    left_out,
    may_affect_the_compiler,
    rebuilt,
    unknowable,
    with_departures,
)
from bot.planning.recipes.directives import needed_version
from bot.planning.recipes.file_names import Binder
from bot.planning.recipes.fragments import forgotten_headers
from bot.planning.recipes.languages import (
    compile_command,
    fails_to_link,
    fits,
    has_main,
    language_of,
    worth_compiling,
)
from bot.planning.recipes.launchers import with_compiler_first, without_time_limit
from bot.planning.recipes.profilers import reads_report_of
from bot.planning.recipes.statements import program_of, purpose_of
from bot.planning.recipes.steps import with_statements

# A test's checks, options that only a build with assertions has, and places on the reporter's machine.
_UNUSABLE = re.compile(
    r""" \ *\|\ *(?:\S*/)?FileCheck.* | \ (?:-mllvm\ )?--?debug(?:-only[=\ ]\S+)?(?!\S)
      | \ --(?:gcc-toolchain|gcc-install-dir|sysroot)=\S+""",
    re.VERBOSE,
)
# Copied from a crash dump, a pipeline has lost the quotes that hide its brackets from the shell.
_BARE_PIPELINE = re.compile(r"""(?<= )--?passes=(?=[\w,-]*+[<(][^\s"'>)]*+[>)])[^\s"']*+(?!\S)""")
# It is the output that is compared or read, so it must not go to a file.
_TO_A_FILE = re.compile(r" +1?> *(?!/dev/null)[\w./-]+$")
_INSPECTS_A_PROGRAM = ("ldd", "file", "rm", "size", "nm", "objdump", "readelf", "llvm-objdump")
_CHOOSES_ITS_OUTPUT = re.compile(
    r" (?:-[cSE]|-[cf]c1|-fsyntax-only|--analyze|--precompile|-flto\S*|-shared|\S+\.o)(?: |$)"
    r"|offload|openmp-targets"
)


def arrange(plan: Plan, sources: Sequence[Source], statements: Sequence[str], flags_from: str = "") -> Plan:
    """Adds the files, and the report's commands as written and then completed.

    If none fits the sources, ordinary ones get the plan's flags, which the command `flags_from` gave.
    """
    binder = Binder(sources)
    bound, departures = _reported(binder, statements, plan)
    versions: dict[Origin, list[str]]
    if has_command := any(purpose_of(one) == "tool" or program_of(one) == "lli" for one in bound):
        if plan.expect.runs_program and purpose_of(bound[-1]) == "tool" and any(map(has_main, sources)):
            if not any(purpose_of(one) == "program" for one in bound):
                departures += [left_out(one) for one in statements if purpose_of(one) == "program"]
            bound += filter(None, [_executable(bound[-1])])
        departures += unknowable(bound)
        complete = partial(_completed, plan=plan, has_a_main=any(map(has_main, sources)))
        completed = [complete(one) if program_of(one) in COMPILERS else one for one in bound]
        completed = [_for_its_code(one, binder, plan, is_guessed=False) for one in completed]
        versions = {"reporter": bound, "completed": list(map(for_old_releases_too, completed))}
    else:
        binder = Binder(sources)
        named = [binder.named(source) for source in worth_compiling(sources, plan.expect)]
        # The front end's own command lacks the flags that only the driver has.
        is_whole = bool(flags_from) and not re.search(" -[cf]c1 ", flags_from.replace('"', ""))
        usual = list(map(for_old_releases_too, _usual_statements(named, plan, add_flags=not is_whole)))
        completed = [_for_its_code(one, binder, plan, is_guessed=not flags_from) for one in usual]
        versions = {"assumed": usual, "completed": completed}
        departures += [left_out(one) for one in statements if purpose_of(one) == "build"]
        departures += rebuilt(flags_from, versions["assumed"][0]) if flags_from else []
        departures += unknowable(versions["assumed"])
    plan = with_statements(plan.changed("sources", files=binder.files), versions)
    return with_departures(plan, departures, has_command=has_command or bool(flags_from))


def _reported(binder: Binder, statements: Sequence[str], plan: Plan) -> tuple[list[str], list[Departure]]:
    kept: list[str] = []
    departures: list[Departure] = []
    built: set[str] = set()
    for typed in statements:
        statement = _BARE_PIPELINE.sub(lambda found: shlex.quote(found[0]), with_compiler_first(typed))
        purpose, program = purpose_of(statement), program_of(statement)
        if purpose == "tool" or plan.expect.kind == "hang":  # our own limit tells a hang from a failure
            statement = without_time_limit(statement)
        run = _running_what_was_built(statement, built) if plan.expect.runs_program else None
        if re.match(r"\S+ -[cf]c1 ", statement) and any(" -v " in f"{one} " for one in kept):
            continue  # the driver printed it
        if purpose == "tool" or program == "lli":
            if bound := binder.bind(_UNUSABLE.sub("", statement)):
                kept.append(for_old_releases_too(bound) if program in COMPILERS else with_pipeline(bound))
                built.update(filter(None, [_executable(kept[-1])]))
            departures += adapted(typed, kept[-1]) if bound else [left_out(typed)]
        elif plan.expect.kind == "slowdown" and reads_report_of(statement, kept):
            kept.append(_TO_A_FILE.sub("", statement))
        elif purpose == "program" and run:
            kept.append(run)
        elif program in ("export", "") and "PATH" not in statement:
            kept.append(statement)
        elif may_affect_the_compiler(statement) or (run and program not in _INSPECTS_A_PROGRAM):
            departures.append(left_out(typed))
    # The same command for two releases is now one command twice.
    half = len(kept) // 2
    return kept[:half] if kept[:half] == kept[half:] else kept, departures


def _running_what_was_built(statement: str, built: set[str]) -> str | None:
    """The statement if it runs a program that the steps built. Reports also run what GCC built."""
    if not built:
        return None
    names = "|".join(re.escape(path.removeprefix("./")) for path in built)
    path = rf"""(?<![^\s"'(;|&])(?:[^\s"'(;|&]*/|(?=a\.out))({names})(?![^\s"');|&])"""
    local, count = re.subn(path, r"./\1", statement)
    return _TO_A_FILE.sub("", local) if count else None


def _completed(statement: str, plan: Plan, *, has_a_main: bool) -> str:
    """Add the standard and target that the report names elsewhere, and `-c` if nothing is run."""
    compiler = program_of(statement)
    languages = [language for word in words(statement) if (language := language_of(word))]
    added = []
    if "-std" not in statement and languages and not re.search(r" -x ?\w", statement):
        language = "c++" if "++" in compiler else languages[0]
        added += [flag for flag in plan.sources.flags if flag.startswith("-std=") and fits(flag, language)]
    # The dump of an offload compilation has the device's triple, which is wrong for the whole command.
    if not re.search(r"-target|-triple|-cc1|-fc1|--offload-arch|--cuda-gpu-arch", statement):
        dumped = [
            flag
            for flag in plan.sources.flags
            if flag.startswith("--target=") and plan.expect.kind == "crash"
        ]
        added += ([] if plan.expect.runs_program else dumped) or target_of_processor(statement)
    # A reported error may be the linker's, so a whole program is still linked.
    may_be_the_linkers = plan.expect.kind == "error" and (
        not plan.expect.errors or any(map(is_link_error, plan.expect.errors)) or has_a_main
    )
    if (
        not may_be_the_linkers
        and not plan.expect.runs_program
        and len(languages) == 1
        and not _CHOOSES_ITS_OUTPUT.search(statement)
    ):
        added.append("-c")
    added += _offload_without_gpu(statement, plan)
    return statement.replace(compiler, " ".join([compiler, *added]), 1)


def _for_its_code(statement: str, binder: Binder, plan: Plan, *, is_guessed: bool) -> str:
    """Add the version of OpenMP that the code needs, and the standard headers that it forgot."""
    compiler, source = program_of(statement), binder.input_of(statement)
    if compiler not in COMPILERS or not source or re.search(" -[cf]c1 ", statement):
        return statement
    added = needed_version(source) if "-fopenmp" in statement and "-fopenmp-version" not in statement else []
    if not is_guessed:  # The reporter had the default version, which only older releases lack.
        added = [flag for flag in added if flag.endswith("=51")]
    if plan.expect.kind not in ("crash", "hang", "error"):  # these may be due to the undeclared name
        added += forgotten_headers(source)
    return statement.replace(compiler, " ".join([compiler, *added]), 1)


def _offload_without_gpu(statement: str, plan: Plan) -> list[str]:
    """Flags that name a GPU. Given only a triple, the driver would look for one on this machine."""
    triple = re.search(r"-fopenmp-targets=(amdgcn|nvptx)", statement)
    if not triple or plan.expect.runs_program or re.search(r"-(?:m|offload-)arch", statement):
        return []
    vendor, usual = ("amdgpu", "gfx90a") if triple[1] == "amdgcn" else ("nvptx", "sm_80")
    target = (
        plan.hardware.target if plan.hardware.target and vendor_of(plan.hardware.target) == vendor else usual
    )
    unlinked = (
        ["-c", "-nogpulib"]
        if plan.expect.kind == "crash" and program_of(statement).startswith("flang")
        else []
    )
    return [f"--offload-arch={target}", *unlinked]


def _executable(statement: str) -> str | None:
    if program_of(statement) not in COMPILERS or re.search(r" -(?:[cSE]|fsyntax-only|cc1)(?: |$)", statement):
        return None
    return f"./{output[1]}" if (output := re.search(r" -o ?(\S+)", statement)) else "./a.out"


def _usual_statements(sources: Sequence[Source], plan: Plan, *, add_flags: bool) -> list[str]:
    flags = list(plan.sources.flags)
    optimizes = plan.expect.kind in ("slowdown", "codegen", "wrong_result") or sources[0].language == "llvm"
    if optimizes and not any(flag.startswith("-O") for flag in flags):
        flags.append("-O3" if plan.hardware.target or sources[0].language in ("cuda", "hip") else "-O2")
    command = partial(compile_command, flags=flags, target=plan.hardware.target, add_flags=add_flags)
    if plan.expect.runs_program and any(map(has_main, sources)):
        return [command(sources, link=True), "./repro"]
    if fails_to_link(sources, plan.expect):
        return [command(sources, link=True)]
    return [command([source], link=False) for source in sources]
