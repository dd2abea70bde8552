"""Everything that a report offers for running the problem again."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.links import read_links
from bot.extract.shell_commands import command_in, read_commands, read_crash_command
from bot.extract.spans import Found, distinct, values
from bot.llvm.languages import C_FAMILY, FENCE_WORDS, SUFFIXES, language_of_name, language_of_source
from bot.llvm.line_kinds import kind_of
from bot.model.facts import ApplicationRepository, Place, Reproducer, Source

_RUNS_SOMETHING = re.compile(
    r"git clone|cmake |\b(?:make|ninja|ctest|llvm-lit)\b|\./\w|\w\.(?:c|cc|cpp|cu|hip|[fF]90|ll|bc|mlir|py)\b"
)
_SHOWS_OUTPUT = re.compile(
    r"log|dump|trace|output|\.(?:dis|s|asm|png|pdf|csv|json)\b|isa|before|after|\b(?:old|new)\b",
    re.IGNORECASE,
)
_LABELLED_LINK = re.compile(r"(?:reproducer|repro\b|test ?case)[^.\n]{0,30}https?://(?!github\.com/llvm/)")
_OFFERED = re.compile(r"repro|test ?case|to run|steps")
_FILE = rf"(?<![\w.+-])[\w+-][\w.+-]{{0,80}}\.(?i:{'|'.join(SUFFIXES)})(?![\w+]|\.\w)"
_FILE_NAME = re.compile(_FILE)
_CAT = re.compile(rf"\bcat +(?:-n +)?(?:<< ?\S+ +)?(?:> ?)?(?:\S{{0,200}}/)?({_FILE})")
_NAME_COMMENT = re.compile(rf"\s*(?://|/\*|;|!|#)[ =-]*(?:[Ff]ile(?:name)?: *)?({_FILE})[ =*/:-]*(?:\n|$)")
# Besides output, a source file ends at a here-document's end, an empty prompt, a patch or a quoted assertion.
_END_OF_SOURCE = re.compile(
    r"EOF$|(?:\[\d+\] )?[%$] *$|diff --git|@@ -|(?!//|/?\*|[;!#]).{0,600}Assertion [`'‘].{1,1000}['’] failed"
)
_NOT_SOURCE = "diff patch asm assembly nasm s ptx cmake json yaml make makefile toml".split()  # noqa: SIM905


def read_reproducer(
    blocks: Sequence[Block], repositories: Sequence[Found[ApplicationRepository]]
) -> tuple[Reproducer, list[Place]]:
    sources, commands, links = read_sources(blocks), read_commands(blocks), read_links(blocks)
    crash_command = read_crash_command(blocks)
    reproducer = Reproducer(
        sources=values(sources),
        commands=values(commands),
        crash_command=crash_command.value if crash_command else None,
        repositories=values(repositories),
        links=values(links),
    )
    return reproducer, [
        *(found.place("source", found.value.name or found.value.language) for found in sources),
        *(found.place("command", found.value[:200]) for found in [*commands, *filter(None, [crash_command])]),
        *(found.place("repository", found.value.url) for found in repositories),
        *(found.place("link", found.value.url) for found in links),
    ]


def is_enough(reproducer: Reproducer, blocks: Sequence[Block]) -> bool:
    """Whether a maintainer has something to run. Logs, or a project's name alone, are not that."""
    if reproducer.sources or any(_RUNS_SOMETHING.search(command) for command in reproducer.commands):
        return True
    if any(_LABELLED_LINK.search(block.lower) for block in blocks if block.kind == "prose"):
        return True
    for link in reproducer.links:
        name = link.url.rpartition("/")[2]
        if link.kind != "attachment" or _OFFERED.search(name.lower()) or not _SHOWS_OUTPUT.search(name):
            return True
    return bool(reproducer.repositories) and any(
        _OFFERED.search(block.lower) for block in blocks if block.kind == "prose"
    )


def read_sources(blocks: Sequence[Block]) -> list[Found[Source]]:
    return distinct(found for block in blocks if block.kind in ("code", "quote") for found in _sources(block))


def _sources(block: Block) -> Iterator[Found[Source]]:
    if block.language in _NOT_SOURCE:
        return
    for name, part in _parts(block):
        text = textwrap.dedent(part.value).strip("\n")
        if name is None and (comment := _NAME_COMMENT.match(text)):
            name = comment[1]
        named = language_of_name(name) if name else None
        language = language_of_source(
            text, named or FENCE_WORDS.get(block.language or ""), trusted=named is not None
        )
        if language is None:
            continue
        if name is None and (name := _name_in(block.lead, language)) and language in ("c", "c++"):
            language = language_of_source(text, language_of_name(name), trusted=True)
        yield Found(
            Source(text=text.rstrip() + "\n", language=language, name=name), block, part.start, part.end
        )


def _parts(block: Block) -> Iterator[tuple[str | None, Found[str]]]:
    """The stretches of a block that are neither commands nor their output. `cat FILE` starts a named one."""
    name, at, start, in_source = None, 0, 0, True
    lines: list[str] = []
    for line in [*block.text.split("\n"), "$ end"]:
        if block.kind == "quote":
            shown = line.lstrip().removeprefix(">")
            shown = "" if shown.strip().startswith(("```", "~~~")) else shown
        else:
            shown = line
        command = command_in(shown)
        if command or (in_source and _is_output(shown.lstrip())):
            if any(lines):
                yield name, Found("\n".join(lines), block, start, at - 1)
            cat = _CAT.search(command or "")
            # A command without a prompt, at the top of the block, is followed by source and not by output.
            in_source = bool(cat) or (command == shown.strip() and not any(lines) and at < 500)
            name, start, lines = cat[1] if cat else None, at + len(line) + 1, []
        elif in_source:
            lines.append(shown)
        at += len(line) + 1


def _is_output(line: str) -> bool:
    kind = kind_of(line)
    is_printed = kind in ("frame", "banner", "diagnostic") and not line.startswith(("0x", "|"))
    is_debugged = kind == "command" and line.startswith("(")
    return is_printed or is_debugged or bool(_END_OF_SOURCE.match(line))


def _name_in(lead: str, language: str) -> str | None:
    """The one file that the line above the block names, if it could hold this language."""
    names = set(_FILE_NAME.findall(re.sub(r"https?://\S+", "", lead)))
    if len(names) != 1:
        return None
    name: str = names.pop()
    named = language_of_name(name)
    return name if named == language or (named in C_FAMILY and language in C_FAMILY) else None
