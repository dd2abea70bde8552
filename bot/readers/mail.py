"""Reports in mails and mail archives, in GitHub's JSON shape."""

import email
import email.policy
import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from email.message import Message
from tempfile import NamedTemporaryFile
from typing import Any

_SENDER_LINE = rb"From (?:\S+ .{0,80}\d\d:\d\d.{0,20})?\n"
_HEADERS = re.compile(
    rb"(?:%b)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?" % _SENDER_LINE
    + rb"(?i:From:.*(?:@| at )|(?:Subject|Received|Return-Path|Delivered-To|Message-ID|MIME-Version):)"
)
_BUG_TABLE = re.compile(r"<table\b[^<>]*>\s*(?:<tbody>\s*)?<tr>\s*<th>Issue</th>", re.IGNORECASE)
_PULL_PAGE = re.compile(r"(.{1,500} \(PR #\d{1,9}\))(?=(?s:.{0,1500})\w-commits)")
# The lists put their name, the number and the changed projects before the title.
_SUBJECT = re.compile(
    r"""(?:(?P<reply>(?i:re):\ )|(?i:fwd?:|\[ext(?:ernal)?\])\ |\[Bug\ (?P<bug>\d{1,9})\][ ]
        |\[(?:[\w-]+-(?:bugs|commits)
        |llvm/llvm-project|llvm|clang|clang-tools-extra|flang|flang-rt|mlir|lld|lldb|libc|libclc|libcxx
        |libcxxabi|libunwind|compiler-rt|openmp|offload|polly|bolt)\]\ )*
    (?P<title>.*?)(?:\ \((?P<kind>PR|Issue)\ \#(?P<number>\d{1,9})\))?$""",
    re.VERBOSE,
)
_CHANGED_FILE = re.compile(r"^- \((?:modified|added|removed|renamed|copied|changed)\) (\S+)", re.MULTILINE)
_DESCRIPTION_END = re.compile(
    r"^---\s+(?:Patch is|Full diff)|^\**\d+ Files Affected|^</details>|^More information about the"
    r"|^-+ next part -+$|^-- \n|^_{40,}\n\S+ mailing list|^From [0-9a-f]{40} Mon Sep 17",
    re.MULTILINE,
)
# The lines that Gmail, Thunderbird, Outlook and Apple Mail put above the headers of an inline forward.
_FORWARD = re.compile(
    r"(?im)^(?:> ?)?(?:-{3,} ?(?:forwarded|original) message ?-{3,}|begin forwarded message:"
    r"|_{30,}(?=\nFrom:))[> \n]*\n"
)
_FORWARDED_HEADER = re.compile(r"(?m)^\*?([\w-]+):\*?\s")
# The table of a mail to llvm-bugs, as mail programs turn it into text.
_TABLE_AS_TEXT = re.compile(
    r"\s*Issue\s+(?P<number>\d{1,9})\b.{0,200}?\nSummary\s+(?P<title>.{1,600}?)\nLabels(?P<labels>.{0,600}?)"
    r"\nAssignees(?P<assignees>.{0,300}?)\nReporter\s+(?P<user>\S+)",
    re.DOTALL,
)
_LOGIN = re.compile(r"^Author: .*\(([\w-]+)\)$", re.MULTILINE)


def is_mail(data: bytes) -> bool:
    return bool(_HEADERS.match(data))


def read_mails(data: bytes) -> Iterator[tuple[str, object]]:
    """Each report with its place, or else the error. An archive's mails on one number are one report."""
    reports: dict[object, tuple[str, Any]] = {}
    for position, mail in enumerate(_split(data), 1):
        place = f"mail {position}"
        unpadded = re.sub(rb"=[ \t]+\n", b"=\n", mail)  # Relays may pad a soft line break.
        try:
            found = list(
                map(_read, _enclosed(email.message_from_bytes(unpadded, policy=email.policy.default)))
            )
        except (ValueError, LookupError, RecursionError) as error:
            reports[place] = place, ValueError(error)
            continue
        for report in found:
            _join(reports.setdefault(report["number"] or report["title"], (place, report))[1], report)
    for place, report in reports.values():
        is_reply = isinstance(report, dict) and report.get("is_reply") and not report["files"]
        yield place, ValueError("a reply to a report that is not in the file") if is_reply else report


def read_pasted_mail(text: str) -> dict[str, Any] | None:
    """A forward's text, or a mail as the lists' web archive shows it. None for any other text."""
    forward = _FORWARD.search(text[:500])
    # Below other text, a mail that is not from LLVM's lists is a quotation in a report.
    if forward and (forward.start() == 0 or re.search(r"Subject:.*\[(?:Bug \d|llvm)", text[:1500])):
        if (report := _forwarded(text)).get("is_reply"):
            raise ValueError("a reply to a report that is not in the file")
        return report
    if subject := _PULL_PAGE.match(text):
        return _plain_mail(subject[1], text[subject.end() :])
    return _bug_mail(text) if _BUG_TABLE.search(text[:2000]) else None


def _enclosed(mail: Any) -> list[Message]:
    """The mails in a list's digest or a forward, or else the mail itself."""
    inner = [part.get_payload(0) for part in mail.walk() if part.get_content_type() == "message/rfc822"]
    return inner if inner and re.search(r"(?i)\bfwd?:|\bdigest\b", mail.get("Subject", "")) else [mail]


def _join(first: dict[str, Any], later: dict[str, Any]) -> None:
    if later.get("files"):
        first.update(later)  # llvmbot's summary of a pull request follows the first mail.
    elif first.get("is_reply") and not (first["files"] or later.get("is_reply")):  # saved newest first
        first.update(
            {
                "is_reply": False,
                **later,
                "comments": [*first.get("comments", [])[::-1], {"body": first["body"]}],
            }
        )
    elif first is not later and not later.get("labels"):
        first.setdefault("comments", []).append({"body": later["body"]})


def _split(data: bytes) -> Iterator[bytes]:
    if not data.startswith(b"From "):
        yield data
        return
    with NamedTemporaryFile() as file:
        # Pipermail leaves a body's "From " unquoted, and `mailbox` would start a new mail there.
        file.write(re.sub(rb"\n(?!%b[\w-]+:)From " % _SENDER_LINE, b"\n>From ", data))
        file.flush()
        with closing(mailbox.mbox(file.name)) as archive:
            for key in archive.iterkeys():
                yield re.sub(rb"\n>(>*From )", rb"\n\1", archive.get_bytes(key))


def _forwarded(text: str) -> dict[str, Any]:
    """The innermost inline forward. The notes of those who forwarded it are no part of the report."""
    rest = _FORWARD.split(text)[-1]
    head, _, body = (re.sub(r"(?m)^> ?", "", rest) if rest.startswith(">") else rest).partition("\n\n")
    # Long headers are wrapped without the indentation that a real header needs.
    parts = _FORWARDED_HEADER.split(head)
    if not (subject := dict(zip(parts[1::2], parts[2::2], strict=True)).get("Subject")):
        raise ValueError("a forwarded mail without a Subject line; forward it as an attachment")
    return _plain_mail(" ".join(subject.split()), body)


def _read(mail: Any) -> dict[str, Any]:
    is_forward = bool(re.search(r"(?i)\bfwd?:", mail.get("Subject", "")))
    for html in (_text(part) for part in mail.walk() if part.get_content_type() == "text/html"):
        if _BUG_TABLE.search(html):
            return _bug_mail(html, is_escaped=is_forward)
    part = mail.get_body(("plain", "html"))
    text = _text(part) if part else ""
    if part and part.get_content_subtype() == "html":
        lines = re.sub(r"(?i)<br\b|</(?:p|div|pre|li|tr|h\d)>", r"\n\g<0>", text)
        text = _parse_html(lines).get_text()
    if text.lstrip().startswith("An HTML attachment was scrubbed"):
        raise ValueError("the archive has only a link to this mail's text; save the page that it links to")
    if not text.strip():
        raise ValueError("a mail's headers without any text")
    if _BUG_TABLE.search(text):
        return _bug_mail(text)
    if is_forward and _FORWARD.search(text):
        return _forwarded(text)
    if not (subject := " ".join(mail.get("Subject", "").split())):
        raise ValueError("a mail without a subject")
    return _plain_mail(subject, text)


def _text(part: Message) -> str:
    data: Any = part.get_payload(decode=True)
    if part.defects:
        raise ValueError(f"a damaged mail ({type(part.defects[0]).__name__})")
    text: str = data.decode(part.get_content_charset("utf-8")).replace("\r\n", "\n")
    return re.sub(r"(?<= )(?<!\n-- )\n", "", text) if part.get_param("format") == "flowed" else text


def _parse_html(html: str) -> Any:
    """The parser takes quadratic time over unclosed tags and comments, and rejects odd declarations."""
    from bs4 import BeautifulSoup  # slow to import, and only mails need it

    html = re.sub(r"(?s)<!--.*?(?:-->|\Z)|<[!?][^<>]*>", "", html)
    return BeautifulSoup(re.sub(r"<(?!/?\w[^<>]*>)", "&lt;", html), "html.parser")


def _bug_mail(text: str, *, is_escaped: bool = False) -> dict[str, Any]:
    table, _, rest = _BUG_TABLE.split(text, maxsplit=1)[1].partition("</table>")
    # The list does not escape the body, so an HTML parser would take `<vector>` for a tag.
    # The mail program of someone who forwards it does escape it.
    body, end, _ = re.split(r"<pre\b[^<>]*>|\Z", rest, maxsplit=1)[1].rpartition("</pre>")
    if not end:
        raise ValueError("the mail is cut off before the end of the report")
    rows = _parse_html(f"<tr><th>Issue</th>{table}").find_all("tr", limit=8)
    cells = {
        row.th.get_text(strip=True): " ".join(row.td.get_text().split()) for row in rows if row.th and row.td
    }
    return {
        "number": cells.get("Issue"),
        "title": cells.get("Summary"),
        "body": (_parse_html(body).get_text() if is_escaped else body).strip(),
        "labels": cells.get("Labels", ""),
        "assignees": cells.get("Assignees", ""),
        "user": cells.get("Reporter"),
    }


def _plain_mail(subject: str, text: str) -> dict[str, Any]:
    if table := _TABLE_AS_TEXT.match(text):
        cells = {name: " ".join(cell.split()) for name, cell in table.groupdict().items()}
        return cells | {"body": _DESCRIPTION_END.split(text[table.end() :], maxsplit=1)[0].strip()}
    parts: Any = _SUBJECT.match(subject)
    description = text.partition("<summary>Changes</summary>")[2] or text
    author = _LOGIN.search(text[:2000])
    return {
        "number": parts["number"] or parts["bug"],
        "kind": "pull" if parts["kind"] == "PR" else "issue",
        "title": parts["title"],
        "body": _DESCRIPTION_END.split(description, maxsplit=1)[0].strip(),
        "user": author and author[1],
        "files": [path.replace("\\", "") for path in _CHANGED_FILE.findall(text)] or None,
        "is_reply": bool(parts["reply"]),
    }
