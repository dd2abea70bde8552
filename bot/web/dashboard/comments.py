"""The bot's own comments, shown as GitHub would show them."""

import re

from markdown_it import MarkdownIt
from markupsafe import Markup

_HIDDEN_LINE = re.compile(r"^<!--.*-->$", re.MULTILINE)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("https://", "http://"))


# HTML and images are off, in case a comment ever fails to quote a report's text.
_MARKDOWN = _Markdown("js-default", {"html": False}).disable("image")


def comment_html(markdown: str, *, with_links: bool = True) -> Markup:
    tokens = _MARKDOWN.parse(_HIDDEN_LINE.sub("", markdown))
    for token in tokens:
        token.attrs.pop("style", None)  # a table's alignment, which the content security policy refuses
        if token.children and not with_links:
            token.children = [child for child in token.children if not child.type.startswith("link_")]
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
