"""Links to a reproducer's parts: repositories, attachments, gists and Compiler Explorer."""

import re
from collections.abc import Iterator, Sequence

from bot.extract.blocks import Block
from bot.extract.lines import line_around
from bot.extract.other_projects import is_llvm
from bot.extract.spans import Found, distinct
from bot.model.facts import ApplicationRepository, Commit, Link

# Reporters drop the colon, or the whole scheme of a well-known host.
_HOST = r"(?:(?:gist\.)?github\.com|gitlab\.com|godbolt\.org|compiler-explorer\.com)/"
_URL = re.compile(
    rf"(?:https?:?//|git@(?=github\.com:)|(?<![\w./@:-])(?=(?:www\.)?{_HOST}))([^\s()<>\[\]\"'`|]{{1,4000}})"
)
_REPOSITORY = re.compile(
    r"(?:www\.)?(?P<host>github\.com|gitlab\.com|bitbucket\.org"
    r"|codeberg\.org)[/:](?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?"
    r"(?:/?(?:#.*)?|(?:/-)?/(?:tree|blob)/(?P<ref>[^/]+)(?:/.*)?)"
)
_ATTACHMENT = re.compile(
    r"github\.com/(?:user-attachments|[\w.-]+/[\w.-]+)/files/\d+/.+"
    r"|user-images\.githubusercontent\.com/.+\.(?:gz|zip|txt)"
    r"|bugs\.llvm\.org/attachment\.cgi.+"
)
_COMPILER_EXPLORER = re.compile(
    r"(?:[\w-]+\.)?(?:godbolt\.org|compiler-explorer\.com)/(?:z/\w|#|clientstate/|g/).*"
)
_GIST = re.compile(r"gist\.github(?:usercontent)?\.com/.+")
_NOT_OWNERS = ("user-attachments/", "orgs/", "users/", "settings/", "features/", "apps/")
_LINK_TEXT = re.compile(r"\[[^\[\]]*\]\($")
_LINK_TARGET = re.compile(r"[^\[\]]{0,120}\]\([^\s()]*\)")


def read_links(blocks: Sequence[Block]) -> list[Found[Link]]:
    return distinct(_links(blocks))


def read_repositories(
    blocks: Sequence[Block], commits: Sequence[Commit]
) -> list[Found[ApplicationRepository]]:
    """Projects other than LLVM, each at the commit that the report gives for it."""
    pinned = {commit.repository.lower(): commit.sha for commit in reversed(commits) if commit.repository}
    found = []
    for url in _urls(blocks):
        match = _REPOSITORY.fullmatch(url.value)
        if not match or is_llvm(match["name"]) or match["name"].startswith(_NOT_OWNERS):
            continue
        if url.block.kind != "code" or "clone" in line_around(url.block.text, url.start, url.end)[0]:
            address, commit = f"https://{match['host']}/{match['name']}", pinned.get(match["name"].lower())
            found.append(url.to(ApplicationRepository(url=address, commit=commit)))
    return distinct(found, key=lambda repository: repository.url.lower())


def widen_to_link(text: str, start: int, end: int) -> tuple[int, int]:
    """The whole `<url>` or `[text](url)`, when the span is in either half of one."""
    before, after = line_around(text, start, end, reach=300)
    if before.endswith("<") and after.startswith(">"):
        return start - 1, end + 1
    if before.endswith("](") and (label := _LINK_TEXT.search(before)):
        return start - len(label[0]), end + after.startswith(")")
    if before.rfind("[") > before.rfind("]") and (target := _LINK_TARGET.match(after)):
        return start - len(before) + before.rfind("["), end + target.end()
    return start, end


def _links(blocks: Sequence[Block]) -> Iterator[Found[Link]]:
    kinds = (("attachment", _ATTACHMENT), ("compiler_explorer", _COMPILER_EXPLORER), ("gist", _GIST))
    for url in _urls(blocks):
        for kind, pattern in kinds:
            if pattern.fullmatch(url.value):
                yield url.to(Link.model_validate({"kind": kind, "url": f"https://{url.value}"}))


def _urls(blocks: Sequence[Block]) -> Iterator[Found[str]]:
    """Each URL without its scheme."""
    for block in blocks:
        if any(sign in block.text for sign in ("http", "git@", ".com/", ".org/")):
            for match in _URL.finditer(block.text):
                address = match[1].rstrip(".,;:!?*")
                yield Found(address, block, match.start(), match.start(1) + len(address))
