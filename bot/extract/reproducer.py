"""Everything that a report offers for running the problem again."""

import re
from collections.abc import Sequence

from bot.extract.blocks import Block
from bot.extract.links import read_links
from bot.extract.shell_commands import read_commands, read_crash_command
from bot.extract.sources import read_sources
from bot.extract.spans import Found, values
from bot.model.facts import ApplicationRepository, Place, Reproducer

_RUNS_SOMETHING = re.compile(
    r"git clone|cmake |\b(?:make|ninja|ctest|llvm-lit)\b|\./\w|\w\.(?:c|cc|cpp|cu|hip|[fF]90|ll|bc|mlir|py)\b"
)
_SHOWS_OUTPUT = re.compile(
    r"log|dump|trace|output|\.(?:dis|s|asm|png|pdf|csv|json)\b|isa|before|after|\b(?:old|new)\b",
    re.IGNORECASE,
)
_LABELLED_LINK = re.compile(r"(?:reproducer|repro\b|test ?case)[^.\n]{0,30}https?://(?!github\.com/llvm/)")
_OFFERED = re.compile(r"repro|test ?case|to run|steps")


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
