"""The manual's links, anchors and paths lead somewhere."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page):
    """Return the anchors that GitHub gives the page's headings."""
    parsed = tokens(page)
    headings = [
        parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    children = [child for token in tokens(page) for child in token.children or ()]
    links = [child.attrGet("href") or child.attrGet("src") for child in children]
    return [link for link in links if link and "://" not in link]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_links_resolve(page):
    assert [link for link in relative_links(page) if not resolves(page, link)] == []


@each_page
def test_named_paths_exist(page):
    paths = re.findall(
        r"(?<![\w/.-])(?:bot|tests|benchmarks|deploy|templates|examples)/[\w/.*-]*", page.read_text()
    )
    assert [path for path in paths if not any(ROOT.glob(path.rstrip("./")))] == []


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert {f"docs/{page.name}" for page in pages} <= set(relative_links(readme))
