import io
import json
from types import SimpleNamespace

import pytest

from bot.model.report import MAX_TEXT_CHARACTERS
from bot.readers.files import BadReport, read_files

ISSUE = {"number": 7, "title": "[OpenMP] Slower kernel", "body": "From 2 µs\nto 3 µs, said José."}
BUG_MAIL = """<table border="1"><tr><th>Issue</th><td><a href="#">7</a></td></tr>
<tr><th>Summary</th><td>[OpenMP]
  Slower kernel</td></tr><tr><th>Labels</th><td>openmp, new issue</td></tr></table>
<pre>
#include <vector>
</pre>"""


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "reports"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_files([path], **options))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ISSUE, ensure_ascii=False, indent=2),
        json.dumps([ISSUE], ensure_ascii=False),
        json.dumps({"action": "opened", "issue": ISSUE}),
        f"```json\n{json.dumps(ISSUE, indent=2)}\n```\n",
        f"// saved from gh\n{json.dumps([ISSUE], indent=2)}",
        f"# {ISSUE['title']}\n\n{ISSUE['body']}\n",
        f"{ISSUE['title']}\n{ISSUE['body']}",
    ],
    ids=["object", "array", "payload", "fenced", "commented", "heading", "plain"],
)
def test_every_form_gives_the_same_report(read, text, newline, encoding):
    [report] = read(text.replace("\n", newline).encode(encoding))
    assert (report.title, report.body) == (ISSUE["title"], ISSUE["body"])


def test_the_output_of_gh_is_read(read):
    comments = [{"author": {"login": login}, "body": "Seen too."} for login in ("someone", "ci[bot]")]
    details = {"state": "MERGED", "files": [{"path": "offload/a.cpp"}], "labels": [{"name": "offload"}]}
    [pull] = read(json.dumps(ISSUE | details | {"mergedAt": "2026-01-05T10:00:00Z", "comments": comments}))
    assert (pull.kind, pull.state, pull.paths, pull.labels) == (
        "pull",
        "closed",
        ("offload/a.cpp",),
        ("offload",),
    )
    assert [comment.author for comment in pull.comments] == ["someone"]


def test_null_labels_are_unknown_rather_than_none(read):
    nulls = dict.fromkeys(["labels", "state", "body", "created_at"])
    unknown, none = read(json.dumps([ISSUE | nulls, ISSUE | {"labels": [], "novel": 1}]))
    assert (unknown.labels, unknown.body, none.labels) == (None, "", ())


def test_a_mail_keeps_what_looks_like_a_tag(read):
    [report] = read(BUG_MAIL)
    assert (report.number, report.title, report.body) == (7, ISSUE["title"], "#include <vector>")
    assert report.labels == ("openmp", "new issue")


@pytest.mark.parametrize(
    "bad", ['{"title": "cut', '{"body": "no title"}', "42", '{"title": "x", "number": 0}']
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line_is_named_and_the_rest_are_read(read, bad, place):
    lines = [json.dumps(ISSUE)] * 2
    lines.insert(place, bad)
    reports = read("\n".join(lines))
    assert [isinstance(report, BadReport) for report in reports] == [line == bad for line in lines]
    assert f"reports, line {place + 1}: " in reports[place].error


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (" \n", "empty"),
        (b"\x7fELF\x02\x01\x01\0\0\0\0\0", "not text"),
        ("x\n" + "y" * (MAX_TEXT_CHARACTERS + 1), "body: longer than the limit"),
        ('{"title": "No number"}', "number: needed"),
        ("Slower\n\nFrom 2 µs to 3 µs".encode("cp1252"), "line 3 is not UTF-8 text (byte 0xb5); save"),
        ("Slower\nFrom 2 µs to 3 µs\n".encode() + b"\xff", "line 3 is not UTF-8 text (byte 0xff)"),
    ],
    ids=["empty", "binary", "huge", "unnumbered", "windows", "stray byte"],
)
def test_what_cannot_be_read_says_why(read, content, cause):
    [report] = read(content, numbered=True)
    assert cause in report.error


def test_standard_input_is_read_in_pieces(monkeypatch):
    class Capped(io.BytesIO):
        def read(self, size=-1):
            assert 0 < size <= 1024**2
            return super().read(size)

    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=Capped(json.dumps(ISSUE).encode())))
    assert [report.title for report in read_files(["-"])] == [ISSUE["title"]]


@pytest.mark.parametrize("hidden", [{"minimized": {"reason": "spam"}}, {"isMinimized": True}])
def test_a_hidden_reply_is_left_out(read, hidden):
    comments = [
        {"body": "Buy now.", **hidden},
        {"body": "Seen too.", "minimized": None, "isMinimized": False},
    ]
    [report] = read(json.dumps(ISSUE | {"comments": comments}))
    assert [comment.body for comment in report.comments] == ["Seen too."]
