"""The attempts for downloaded sources. The runner makes these, since only it sees the files."""

import re
from collections.abc import Sequence

from bot.llvm.flags import flags_of_command
from bot.llvm.shell import words
from bot.model.facts import Source
from bot.model.plan import Attempt, File, Plan, Step, is_inside
from bot.planning.recipes.departures import for_own_processor, unknowable
from bot.planning.recipes.file_names import Binder
from bot.planning.recipes.inline import arrange
from bot.planning.recipes.languages import language_of
from bot.planning.recipes.project import with_project_steps
from bot.planning.recipes.statements import purpose_of, with_tools_under_test

# The script that clang writes beside a crash's preprocessed source.
_CRASH_SCRIPT = re.compile(rb"^ *(\"[^\n]*\"-cc1\"[^\n]*)", re.MULTILINE)
_BUILD_FILE = re.compile(r"Makefile|CMakeLists|\.sh$")
# A crash dump's command loses these, but on Compiler Explorer they name nothing of the reporter's machine.
_ALSO_KEPT = re.compile(
    r"(?<= )(?:--(?:cuda|offload)-device-only|-include \w[\w./]*|-(?:Werror|nocuda)\S*|-g\w*)(?!\S)"
)


def fit_to_sources(plan: Plan, sources: Sequence[Source], command: str) -> Plan:
    """For Compiler Explorer, whose own command is surer than any in the report."""
    headers = tuple(
        File(name=one.name, text=one.text)
        for one in sources
        if not one.language and one.name and is_inside(one.name)
    )
    units = [source for source in sources if source.language]
    if not units:
        return plan.with_attempts(Attempt(expect=plan.expect))
    if plan.scripted:
        binder = Binder(units)
        for statement in plan.main_attempt.commands:
            binder.bind(statement)
        return plan.changed("sources", files=headers + binder.files)
    if command.startswith("clang"):
        flags = (*flags_of_command(command, any_target=True), *words(" ".join(_ALSO_KEPT.findall(command))))
        plan = arrange(plan.changed("sources", flags=flags or plan.sources.flags), units, [], command)
        plan = _with_older_gpu(plan)
    else:
        plan = arrange(plan, units, [f"{command} -o /dev/null"])
    return plan.changed("sources", files=headers + plan.sources.files)


def _with_older_gpu(plan: Plan) -> Plan:
    """The site's CUDA compilers build for a recent GPU, which older releases refuse."""
    commands = [re.sub(r"(?<=-arch=)sm_(?:9|1\d)\d\w?", "sm_80", one) for one in plan.main_attempt.commands]
    if (
        plan.expect.kind not in ("crash", "error")
        or plan.expect.runs_program
        or commands == plan.main_attempt.commands
    ):
        return plan
    steps = tuple(Step(command=one) for one in commands)
    return plan.with_attempts(*plan.attempts, Attempt(origin="plain", steps=steps, expect=plan.expect))


def fit_to_files(plan: Plan, downloaded: dict[str, bytes]) -> tuple[Plan, dict[str, bytes]]:
    """For attachments and gists. Returns the files under the names that the steps use."""
    statements = plan.main_attempt.commands
    files = _as_the_steps_expect(downloaded, statements)
    script = ""
    for name, data in files.items():
        if dumped := name.endswith((".sh", ".sh.txt")) and _CRASH_SCRIPT.search(data):
            script = dumped[1].decode(errors="replace")
            plan = plan.changed("sources", flags=tuple(flags_of_command(script, any_target=True)))
    named = [word for one in statements for word in words(one) if word.removeprefix("./") in files]
    has_build_files = "build" in map(purpose_of, statements) and any(
        re.search(r"Makefile|CMakeLists|configure", name) for name in files
    )
    if plan.scripted:
        return plan, files
    if has_build_files or any(name.endswith(".sh") for name in named):
        texts = {name: data.decode("latin-1") for name, data in files.items() if _BUILD_FILE.search(name)}
        scripts = [text for name, text in texts.items() if name.endswith(".sh")]
        found = [*unknowable([*statements, *scripts]), *for_own_processor("\n".join(texts.values()))]
        return with_project_steps(plan, statements, found), files

    sources = [
        Source(name=name, text=data.decode(errors="replace"), language=language)
        for name, data in files.items()
        if (language := language_of(name)) and is_inside(name)
    ]
    if not sources:
        return plan.with_attempts(Attempt(expect=plan.expect)), files
    arranged = arrange(plan, sources, statements, script)
    # Bitcode and other encodings must stay as they came, also under a new name.
    originals = {source.text: files[source.name or ""] for source in sources}
    renamed = {file.name: originals[file.text] for file in arranged.sources.files}
    return arranged.changed("sources", files=plan.sources.files), files | renamed


def _as_the_steps_expect(downloaded: dict[str, bytes], statements: Sequence[str]) -> dict[str, bytes]:
    names = {name: name.removeprefix("./") for name in downloaded if not name.startswith("__MACOSX/")}
    tops = {name.partition("/")[0] if "/" in name else None for name in names.values()}
    top = tops.pop() if len(tops) == 1 else None
    if (
        top
        and top != ".."
        and not any(re.search(rf"\bcd {re.escape(top)}\b|\b{re.escape(top)}/", one) for one in statements)
    ):
        names = {old: new.removeprefix(f"{top}/") for old, new in names.items()}
    files = {}
    for old, new in names.items():
        data = downloaded[old]
        if new.endswith((".sh", "Makefile")):
            data = with_tools_under_test(data.decode("latin-1")).encode("latin-1")
        # GitHub refuses most source files' names, so reporters attach x.ll.txt.
        files[new.removesuffix(".txt") if language_of(new.removesuffix(".txt")) else new] = data
    return files
