"""Why a step failed, in the words of the first program that complained."""

import re

from bot.runner.sandbox.process import Finished

_COLOURS = re.compile(r"\x1b\[[\d;]*[mK]")
# In order: what a tool says of its own input, then what a driver or a build system says of that tool.
_COMPLAINTS = (
    re.compile(
        r"""^CMake\ Error[^\n]{0,300}:\n(?P<explained>(?:\ \ .+\n)+)
          | ^(?:CMake\ Error:|LLVM\ ERROR:|ptxas\ (?:fatal|error)|nvlink\ (?:fatal|error)).+
          | ^(?!.*(?:command\ failed|ld\ returned))(?:.{0,300}:\ )?(?:fatal\ )?error:\ .+
          | Unknown\ command\ line\ argument\ '.*?'(?=\.)
          | undefined\ reference\ to\ .+ | multiple\ definition\ of\ .+ | cannot\ find\ -l.+
          | [\w+.-]{1,80}:\ (?:command\ )?not\ found$ | ^\S{1,300}:\d+:\ \*\*\*\ .+""",
        re.MULTILINE | re.VERBOSE,
    ),
    re.compile(
        r"^g?make(?:\[\d+\])?: (?!Entering|Leaving|warning).+|^.{0,300}error: .+|^FAILED: .+", re.MULTILINE
    ),
)
_MAX_CHARACTERS = 300


def first_error(finished: Finished) -> str:
    if finished.timed_out or finished.breach:
        return finished.trouble
    output = _COLOURS.sub("", f"{finished.stderr[:1_000_000]}\n{finished.stdout[:1_000_000]}")
    for pattern in _COMPLAINTS:
        if found := pattern.search(output):
            explained = found.groupdict().get("explained")
            line = " ".join((f"CMake Error: {explained}" if explained else found[0]).split())
            return re.sub(r"^/job/work/|^/\S*/(?=[^/\s]+:)", "", line)[:_MAX_CHARACTERS]
    return finished.trouble
