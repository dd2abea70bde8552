"""Reports as the llvm-bugs and llvm-commits mailing lists carry them. Both give GitHub's JSON shape."""

import re
from typing import Any

_BUG_TABLE = re.compile(r"<table\b[^>]*>\s*<tr>\s*<th>Issue</th>", re.IGNORECASE)
_PULL_SUBJECT = re.compile(r"\s*(?:Subject: )?(?P<title>.{1,500}?)\s\(PR\s#(?P<number>\d{1,9})\)")
# The list puts the changed projects before the title, in lower case.
_PROJECT_TAGS = re.compile(
    r"^(?:\[(?:llvm|clang|clang-tools-extra|flang|flang-rt|mlir|lld|lldb|libc|libclc|libcxx|libcxxabi"
    r"|libunwind|compiler-rt|openmp|offload|polly|bolt)\] )+"
)
_CHANGED_FILE = re.compile(r"^- \((?:modified|added|removed|renamed|copied|changed)\) (\S+)", re.MULTILINE)
_DESCRIPTION_END = re.compile(
    r"^---\s+(?:Patch is|Full diff)|^\**\d+ Files Affected|^</details>|^More information about the",
    re.MULTILINE,
)
_LOGIN = re.compile(r"^Author: .*\(([\w-]+)\)$", re.MULTILINE)
_HEAD_CHARACTERS = 2000


def read_mail(text: str) -> dict[str, Any] | None:
    """None when `text` is neither kind of mail."""
    head = text[:_HEAD_CHARACTERS]
    if table := _BUG_TABLE.search(head):
        return _bug_mail(text[table.start() :])
    if (subject := _PULL_SUBJECT.match(head)) and re.search(r"\w+-commits", head):
        return _pull_mail(text, subject)
    return None


def _bug_mail(text: str) -> dict[str, Any]:
    from bs4 import BeautifulSoup  # slow to import, and only these mails need it

    table, _, rest = text.partition("</table>")
    rows = BeautifulSoup(table, "html.parser").find_all("tr")
    cells = {
        row.th.get_text(strip=True): " ".join(row.td.get_text().split()) for row in rows if row.th and row.td
    }
    # The list does not escape the body, so an HTML parser would take `<vector>` for a tag.
    body = rest.partition("<pre>")[2].rsplit("</pre>", 1)[0]
    return {
        "number": cells.get("Issue"),
        "title": cells.get("Summary"),
        "body": body.strip(),
        "labels": _names(cells.get("Labels", "")),
        "assignees": _names(cells.get("Assignees", "")),
        "user": cells.get("Reporter"),
    }


def _names(cell: str) -> list[str]:
    return [name.strip() for name in cell.split(",") if name.strip()]


def _pull_mail(text: str, subject: re.Match[str]) -> dict[str, Any]:
    description = text.partition("<summary>Changes</summary>")[2] or text[subject.end() :]
    author = _LOGIN.search(text[:_HEAD_CHARACTERS])
    return {
        "number": subject["number"],
        "title": _PROJECT_TAGS.sub("", subject["title"]),
        "body": _DESCRIPTION_END.split(description, maxsplit=1)[0].strip(),
        "user": author and author[1],
        "files": [path.replace("\\", "") for path in _CHANGED_FILE.findall(text)],
    }
