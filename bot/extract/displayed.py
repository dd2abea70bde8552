"""A report as GitHub displays it. A maintainer approves what they read, so nothing else may run."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from bot.extract.markdown import markdown_parser
from bot.model.report import Report

_MARKDOWN = markdown_parser()
# The extractors break lines at these, and a browser does not.
_FALSE_LINE_END = re.compile("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")
_DIRECTION_OVERRIDE = re.compile("[\u202a-\u202e\u2066-\u2069]")
# Comments, declarations and tags with attributes, each to its end or to the end of the text.
_HIDDEN_HTML = re.compile(
    r"""<!--.*?(?:-->|\Z) | <[?!][^>]*>? | <(?P<tag>[a-z][\w-]*+)\s[^<>=]*+=(?:"[^"]*"?|'[^']*'?|[^>])*+>?""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)


def as_displayed(report: Report) -> Report:
    replies = tuple(reply.model_copy(update={"body": displayed(reply.body)}) for reply in report.comments)
    return report.model_copy(update={"body": displayed(report.body), "comments": replies})


def has_direction_overrides(text: str) -> bool:
    """Whether the text has Unicode characters that make code read differently from how it compiles."""
    return bool(_DIRECTION_OVERRIDE.search(text))


def displayed(text: str) -> str:
    """The Markdown without HTML comments and attributes, link titles, and whatever else is not shown."""
    text = re.sub("\r\n?", "\n", _FALSE_LINE_END.sub(" ", text))
    shown, lines_done = [], 0
    for (start, end), block in _blocks(text):
        # Lines that belong to no block are empty, or define links.
        shown += [""] * (start - lines_done) + [block]
        lines_done = end
    return "\n".join(shown)


def _blocks(text: str) -> Iterator[tuple[list[int], str]]:
    """The lines that each block takes, and what is shown of it."""
    lines, tokens = text.split("\n"), iter(_MARKDOWN.parse(text))
    for token in tokens:
        if token.map is None or (token.nesting and token.type != "tr_open"):
            continue
        source = "\n".join(lines[token.map[0] : token.map[1]])
        if token.type == "tr_open":
            yield _row(token.map, tokens)
        elif token.type == "inline":
            yield token.map, _inline(token, source)
        elif token.type == "html_block":
            yield token.map, _HIDDEN_HTML.sub(_bare_tag, source)
            if any(_is_open(match[0]) for match in _HIDDEN_HTML.finditer(source)):
                return  # it swallows all that follows
        else:
            yield token.map, source


def _row(place: list[int], tokens: Iterator[Token]) -> tuple[list[int], str]:
    """Rebuild a table row from its cells, because GitHub hides cells beyond the header's count."""
    cells, is_header = [], False
    while (token := next(tokens)).type != "tr_close":
        is_header |= token.type == "th_open"
        if token.type == "inline":
            cells.append(_inline(token, token.content).replace("|", r"\|"))
    row = f"| {' | '.join(cells)} |"
    return ([place[0], place[1] + 1], f"{row}\n|{'---|' * len(cells)}") if is_header else (place, row)


def _inline(token: Token, source: str) -> str:
    """As written if it hides nothing, and otherwise put together from the parts that are shown."""
    parts = token.children or []
    if not any(part.type in ("link_open", "image") or _hides(part) for part in parts):
        return source
    shown: list[str] = []
    address, link_start = "", 0
    for part in parts:
        if part.type == "link_open":
            address, link_start = str(part.attrs["href"]), len(shown)
        elif part.type == "link_close":
            label = "".join(shown[link_start:])
            shown[link_start:] = [f"[{label}]({address})" if label.strip("*_` \n") else ""]
        elif part.type == "code_inline":
            shown.append(f"{part.markup}{part.content}{part.markup}")
        elif part.type == "html_inline":
            shown.append(_HIDDEN_HTML.sub(_bare_tag, part.content))
        elif part.type != "image":
            shown.append("\n" if part.type.endswith("break") else part.content or part.markup)
    return "".join(shown)


def _hides(part: Token) -> bool:
    return part.type == "html_inline" and bool(_HIDDEN_HTML.search(part.content))


def _bare_tag(hidden: re.Match[str]) -> str:
    return f"<{hidden['tag']}>" if hidden["tag"] else ""


def _is_open(hidden: str) -> bool:
    return not hidden.endswith("-->" if hidden.startswith("<!--") else ">")
