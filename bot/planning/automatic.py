"""The plan for a new issue that nobody has asked to rerun."""

import re
import shlex

from bot.extract.displayed import has_direction_overrides
from bot.llvm.tools import COMPILERS
from bot.model.facts import Facts
from bot.model.plan import Plan, Searches
from bot.model.report import Report
from bot.model.rerun_options import Options
from bot.planning.planner import make_plan
from bot.planning.recipes.statements import program_of

# These only translate their input. lli runs it, and clang-tidy and clangd read settings that can load code.
_TRANSLATORS = (*COMPILERS, "llc", "opt", "llvm-as", "llvm-dis", "llvm-link", "mlir-opt", "mlir-translate")
# Words, quoted or not, in which a shell expands nothing. It may redirect to a file, as `-o` would.
_PLAIN = re.compile(
    r"""(?:2>&1|> ?/dev/null|[<>] ?[\w%]|[\w .,:=+/%-]|'[^'\n]*'|"[^"$`\\\n]*")++""", re.ASCII
)
# What makes a tool load or start other code, or read its options from a file. After `--`, a file's name can
# be an option to the linker.
_REACHES_OUT = re.compile(
    r"""plugin | (?<![a-z])-+load(?!-store) | @ | \.so\b | / | ^-B | ^-W[lpa], | linker | ^--$ | ccc-
      | fuse-(?:ld|lipo) | distributor | system-assembler
      | config | specs | sysroot | toolchain | toolkit | prefix | install | driver-mode | ptxas
      | -(?:path|dir|tool|mapper|wrapper)\b | (?<![a-z])exec- | interactive""",
    re.VERBOSE | re.IGNORECASE,
)
# A shorter test is small enough as it is.
_WORTH_REDUCING = 30


def automatic_plan(report: Report, facts: Facts, *, is_trusted: bool) -> Plan | None:
    """`report` has no replies. Unless its reporter `is_trusted`, the plan may only compile."""
    # Without `all_builds`, a time or a figure that has no good version to compare with is not run.
    plan = make_plan(report, facts, Options()).changed("builds", only_ready=True)
    sources, commands = plan.sources, [one for attempt in plan.attempts for one in attempt.commands]
    if plan.missing or any(map(has_direction_overrides, [sources.model_dump_json(), *commands])):
        return None
    if not (is_trusted or only_compiles(plan)):
        return None
    is_long = sum(file.text.count("\n") for file in sources.files) > _WORTH_REDUCING
    searches = Searches(
        all_builds=not sources.repository,  # an application gets them only if it builds quickly
        explain_if_quick=True,
        reduce=plan.expect.kind == "crash" and (is_long or _lacks_its_ir(plan)),
    )
    return plan.model_copy(update={"searches": searches})


def _lacks_its_ir(plan: Plan) -> bool:
    """A pass's crash is debugged on IR, however short the source that clang made it from."""
    is_in_a_pass = plan.expect.crash and plan.expect.crash.pass_name
    uses_clang = any(program_of(one).startswith("clang") for one in plan.main_attempt.commands)
    return bool(is_in_a_pass and uses_clang) and not any(
        one.name.endswith(".ll") for one in plan.sources.files
    )


def only_compiles(plan: Plan) -> bool:
    """Whether it gives inline code to the toolchain's own tools, and starts nothing else."""
    commands = [one for attempt in plan.attempts for one in attempt.commands]
    is_inline = plan.sources.files and not (plan.sources.downloads or plan.sources.repository)
    return bool(is_inline and commands) and all(map(_is_a_translation, commands))


def _is_a_translation(command: str) -> bool:
    if re.fullmatch(r"export OMP_[A-Z_]+=\d+", command):  # it was for a run that the plan has left out
        return True
    if not _PLAIN.fullmatch(command):
        return False
    tool, *arguments = shlex.split(command.replace("/dev/null", "null"))
    return tool in _TRANSLATORS and not any(map(_REACHES_OUT.search, arguments))
