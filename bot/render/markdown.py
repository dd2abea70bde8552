"""Quotes reports' text in GitHub's Markdown, so that it cannot ping, link or run a command."""

import re
import unicodedata

# LLVM's backport workflow looks for this anywhere in a comment, code included. Ours begin with
# <!--IGNORE-->, but a person's quote of one does not.
_COMMAND = re.compile(r"/(?=cherry-pick|branch\b)", re.IGNORECASE)
_DIVISION_SLASH = "\u2215"
_BAR = "\u2223"


def one_line(text: str, limit: int = 120) -> str:
    """Without line breaks, control characters or direction overrides, and cut to `limit`."""
    line = _visible(" ".join(text[: limit * 8].split())).strip()
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def code(text: object, limit: int = 120) -> str:
    """An inline code span, safe in a table cell too."""
    line = _COMMAND.sub(_DIVISION_SLASH, one_line(str(text), limit))
    # Look-alikes, because escapes are read differently inside and outside tables.
    line = line.replace("`", "'").replace("|", _BAR).replace("<!--", "<!\u2010-")
    return f"`{line or ' '}`"


def fenced(text: str, limit: int = 4000) -> str:
    """A code block that its text cannot close. It must start at the beginning of a line."""
    lines = [_visible(line.expandtabs(4)) for line in text[:limit].splitlines()]
    body = _COMMAND.sub(_DIVISION_SLASH, "\n".join(lines)).replace("<!--", "<!\u2010-")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}{'…' if len(text) > limit else ''}\n{fence}"


def quiet_url(url: str) -> str:
    """A link to an issue or pull request that leaves no back-link on it."""
    return url.replace("https://github.com/", "https://redirect.github.com/", 1)


def _visible(text: str) -> str:
    return "".join(char for char in text if unicodedata.category(char) not in ("Cc", "Cf", "Cs"))
