"""Markdown parsers whose output is bounded."""

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

from bot.model.report import MAX_TEXT_CHARACTERS

# A table's short rows are filled up with empty cells, so 64 KB of tables can make millions of tokens.
_MOST_TOKENS = 150_000


def markdown_parser(**options: int) -> MarkdownIt:
    """CommonMark with tables. What follows the last token is skipped."""
    parser = MarkdownIt("commonmark", options).enable("table")
    parser.block.ruler.before("table", "limit", _skip_the_rest)
    parser.core.ruler.after("block", "limit", _blank_long_addresses)
    return parser


def _skip_the_rest(state: StateBlock, _start: int, end: int, _silent: bool) -> bool:
    if is_full := len(state.tokens) > _MOST_TOKENS:
        state.line = end
    return is_full


def _blank_long_addresses(state: StateCore) -> None:
    """Every use of a link's label repeats its address."""
    most_uses = state.src.count("[")
    for link in state.env.get("references", {}).values():
        if len(link["href"]) * most_uses > MAX_TEXT_CHARACTERS:
            link["href"] = ""
