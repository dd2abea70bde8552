from email.message import EmailMessage
from email.policy import SMTP

import pytest

TITLE = "[OpenMP] The kernel of José's stencil is slower on gfx90a since the scheduler was rewritten"
BODY = f"#include <vector>\nFrom 2 µs to 3 µs, which I bisected to {'4f1c9a7be0' * 4} with x=1."
TABLE = f"""<table border="1"><tr><th>Issue</th><td><a href="#">7</a></td></tr>
<tr><th>Summary</th><td>
  {TITLE}</td></tr><tr><th>Labels</th><td>openmp, new issue</td></tr></table>
<pre>
{BODY}
</pre>"""
SENDER_LINES = [
    b"From a@example.org Tue Mar  4 10:00:00 2025\n",
    b"From a at example.org  Tue Mar  4 10:00:00 2025\n",
    b"From \n",
]


def mail(text, subject=f"[llvm-bugs] [Bug 7] {TITLE}", **content):
    message = EmailMessage()
    for hop in range(40):
        message["Received"] = f"from relay{hop}.example.org by relay.example.org; Tue, 04 Mar 2025 10:00:00"
    message["From"], message["Subject"] = "a@example.org", subject
    message.set_content(text, **content)
    return message


def test_a_page_of_the_archive_keeps_what_looks_like_a_tag(read):
    [report] = read(TABLE)
    assert (report.number, report.title, report.body) == (7, TITLE, BODY)
    assert report.labels == ("openmp", "new issue")


@pytest.mark.parametrize("cte", ["8bit", "quoted-printable", "base64"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
@pytest.mark.parametrize("form", ["table", "alternative", "attachment", "plain", "html"])
def test_every_encoding_gives_the_same_report(read, form, charset, cte):
    encoding = {"charset": charset, "cte": cte}
    html = "<style>p {}</style><p>" + BODY.replace("<", "&lt;").replace("\n", "<br>") + "</p>"
    text = {"table": TABLE, "html": html, "alternative": "See the HTML part."}.get(form, BODY)
    message = mail(text, subtype="html" if form in ("table", "html") else "plain", **encoding)
    if form == "alternative":
        message.add_alternative(TABLE, subtype="html", **encoding)
    if form == "attachment":
        message.add_attachment(b"\0\xff", maintype="application", subtype="octet-stream")
    padded = message.as_bytes().replace(b"=\n", b"= \n")
    for data in (message.as_bytes(), message.as_bytes(policy=SMTP), padded):
        [report] = read(data)
        assert (report.number, report.kind, report.title, report.body) == (7, "issue", TITLE, BODY)


@pytest.mark.parametrize("sender", SENDER_LINES)
@pytest.mark.parametrize("quote", [b"", b">"])
def test_an_archive_gives_each_report_with_its_replies(read, sender, quote):
    summary = "Author: A (someone)\n<summary>Changes</summary>\nFaster.\n---\nFull diff\n- (modified) a.cpp\n"
    mails = [
        mail(BODY, cte="8bit"),
        mail("someone created it", "[llvm] [AMDGPU] Skip a wait (PR #8)"),
        mail("An HTML attachment was scrubbed...\nURL: <x>", "[llvm-bugs] [Bug 9] Lost"),
        mail("Seen too.", f"Re: [llvm-bugs] [Bug 7] {TITLE}"),
        mail(summary, "[llvm] [AMDGPU] Skip a wait (PR #8)"),
    ]
    texts = (one.as_bytes().replace(b"\nFrom 2", b"\n" + quote + b"From 2") for one in mails)
    issue, pull, lost = read(b"\n".join(sender + text for text in texts))
    assert (issue.number, issue.body, [reply.body for reply in issue.comments]) == (7, BODY, ["Seen too."])
    assert (pull.kind, pull.title, pull.body) == ("pull", "[AMDGPU] Skip a wait", "Faster.")
    assert (pull.author, pull.paths) == ("someone", ("a.cpp",))
    assert "mail 3: the archive has only a link" in lost.error


def test_broken_html_is_read_as_text(read):
    text = "<![x x" + " <a" * 20_000
    [report] = read(mail(f"<!DOCTYPE html><!-- hidden -->{text}", subtype="html").as_bytes())
    assert report.body == text


def test_flowed_lines_are_joined(read):
    [report] = read("Subject: Slow\nContent-Type: text/plain; format=flowed\n\nclang -O3 \na.c\n-- \nMe\n")
    assert report.body == "clang -O3 a.c"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("From: a@example.org\nSubject: Slow\n", "headers without any text"),
        ("Received: from a.example.org\n\tby b.example.org", "headers without any text"),
        ("From: a@example.org\n\nSlow.", "without a subject"),
        ("Subject: Re: [Bug 7] Slow\n\nSeen too.", "a reply to a report"),
        ("Subject: Slow\nContent-Type: text/plain; charset=none\n\nSlow.", "unknown encoding: none"),
        ("Subject: Slow\nContent-Transfer-Encoding: base64\n\nU2xvd", "damaged"),
        (mail(TABLE[:-20], subtype="html").as_bytes(), "cut off"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_mail_that_cannot_be_read_says_why(read, content, cause):
    [report] = read(content)
    assert cause in report.error


def test_an_archive_may_have_the_newest_mail_first(read):
    mails = [mail(text, f"[EXTERNAL] Re: [Bug 7] {TITLE}") for text in ("Third.", "Second.", "First.")]
    [report] = read(b"\n".join(SENDER_LINES[0] + one.as_bytes() for one in (*mails, mail(BODY))))
    assert (report.title, report.body) == (TITLE, BODY)
    assert [reply.body for reply in report.comments] == ["First.", "Second.", "Third."]


def test_the_mails_in_a_digest_or_a_forward_are_the_reports(read):
    digest = mail("Today's topics", "llvm-bugs Digest, Vol 1")
    for number in (7, 8):
        digest.add_attachment(mail(BODY, f"[Bug {number}] {TITLE}"))
    assert [(one.number, one.body) for one in read(digest.as_bytes())] == [(7, BODY), (8, BODY)]


WRAPPED = f"[llvm-bugs] [Bug 7] {TITLE}".replace(" since ", "\nsince ")
AS_TEXT = f"Issue 7 <https://example.org/7>\nSummary {TITLE}\nLabels openmp\nAssignees\nReporter a\n\n{BODY}"


@pytest.mark.parametrize("text", [BODY, AS_TEXT])
@pytest.mark.parametrize("remark", ["", "Is this ours?\n\n"])
@pytest.mark.parametrize(
    ("marker", "quote"),
    [
        ("---------- Forwarded message ---------", ""),
        ("-------- Forwarded Message --------", ""),
        ("-----Original Message-----", ""),
        ("Begin forwarded message:\n", "> "),
    ],
)
def test_an_inline_forward_is_the_mail_that_it_holds(read, marker, quote, remark, text):
    inner = (
        f"From: A <a@example.org>\nDate: Tue, 4 Mar 2025\nSubject: {WRAPPED}\nTo: <b@example.org>\n\n\n{text}"
    )
    forward = f"{remark}{marker}\n" + "".join(f"{quote}{line}\n" for line in inner.split("\n"))
    for data in (forward, mail(forward, "Fwd: have a look").as_bytes()):
        [report] = read(data)
        assert (report.number, report.title, report.body) == (7, TITLE, BODY)


def test_a_forward_in_html_has_its_code_unescaped(read):
    html = TABLE.replace("<vector>", "&lt;vector&gt;").replace("<pre>", '<pre class="m_1">')
    [report] = read(mail(html, f"Fwd: [Bug 7] {TITLE}", subtype="html").as_bytes())
    assert (report.number, report.body) == (7, BODY)


def test_a_report_that_quotes_a_forward_stays_whole(read):
    body = "A user wrote:\n---------- Forwarded message ---------\nSubject: help\n\nIt is slow."
    [report] = read(f"# Slower\n{body}")
    assert (report.title, report.body) == ("Slower", body)
