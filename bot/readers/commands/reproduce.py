"""The `/reproduce` command, as a maintainer types it."""

import shlex
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from bot.model.errors import InputError
from bot.model.rerun_options import Options

Verb = Literal["run", "plan", "recheck", "cancel", "help"]

_VERBS: dict[str, Verb] = {"plan": "plan", "recheck": "recheck", "cancel": "cancel", "help": "help"}
_SEARCHES = ("all", "bisect", "explain", "reduce")
_KEYS = ("good", "bad", "good-flags", "bad-flags", "runner")
_MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Command:
    verb: Verb
    options: Options
    runner: str | None = None


def is_command(body: str) -> bool:
    """Only on the first line, and not indented into a code block."""
    line = _first_line(body)
    return not line.startswith(("    ", "\t")) and line.lower().split()[:1] == ["/reproduce"]


def parse_command(body: str) -> Command:
    """For a body that `is_command`. Raises InputError for a typo."""
    verbs: set[Verb] = set()
    values: dict[str, str] = {}
    searches: set[str] = set()
    for word in _words(_first_line(body))[1:]:
        key, equals, value = word.partition("=")
        if word.lower() in _SEARCHES:
            searches.add(word.lower())
        elif word.lower() in _VERBS:
            verbs.add(_VERBS[word.lower()])
        elif not equals or key not in _KEYS:
            raise InputError(f"unknown word: {word}")
        elif key in values:
            raise InputError(f"{key} is given twice")
        elif not value and not key.endswith("flags"):
            raise InputError(f"{key} needs a value")
        else:
            values[key] = value
    if len(verbs) > 1:
        raise InputError(f"{' and '.join(sorted(verbs))} do not go together")
    if "recheck" in verbs and (values or searches or _script(body)):
        raise InputError("recheck repeats the approved rerun as it was, so it takes no options and no script")
    options = Options(
        good=values.get("good"),
        bad=values.get("bad"),
        good_flags=values.get("good-flags"),
        bad_flags=values.get("bad-flags"),
        all_builds="all" in searches,
        bisect="bisect" in searches,
        explain="explain" in searches,
        reduce="reduce" in searches,
        script=_script(body),
    )
    return Command(verbs.pop() if verbs else "run", options, values.get("runner"))


def _first_line(body: str) -> str:
    return body.lstrip("\r\n\ufeff").partition("\n")[0].replace("\xa0", " ")


def _words(line: str) -> list[str]:
    if len(line) > _MOST_CHARACTERS:
        raise InputError(f"the line is longer than {_MOST_CHARACTERS} characters")
    try:
        # Phones type curly quotes.
        return shlex.split(line.translate(str.maketrans("“”", '""')))
    except ValueError:
        raise InputError("a quotation is not closed") from None


def _script(body: str) -> str | None:
    """The first fenced block that the maintainer wrote. One inside a quotation is somebody else's."""
    fences = (
        token for token in MarkdownIt("commonmark").parse(body) if token.type == "fence" and token.level == 0
    )
    return next((token.content for token in fences if token.content.strip()), None)
