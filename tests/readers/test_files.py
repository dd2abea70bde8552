import gzip
import io
import json
from types import SimpleNamespace

import pytest
import yaml

from bot.model.report import MAX_TEXT_CHARACTERS
from bot.readers.files import BadReport, read_files

ISSUE = {"number": 7, "title": "[OpenMP] Slower kernel", "body": "From 2 µs\nto 3 µs, said José."}
OTHER = {"number": 8, "title": "[NVPTX] Slower reduction", "body": "On sm_80."}
BOTH = [ISSUE, OTHER]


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
        f"---\ntitle: >-\n  {ISSUE['title']}\nlabels: [a, b]\n---\n\n{ISSUE['body']}\n",
        f"---\nname: Bug\ntitle: ''\n---\n\n# {ISSUE['title']}\n{ISSUE['body']}\n",
        f"+++\ntitle = '{ISSUE['title']}'\n+++\n{ISSUE['body']}\n",
        f"---\n\n{ISSUE['title']}\n{ISSUE['body']}\n",
        f"title:\t{ISSUE['title']}\nstate:\tOPEN\nlabels:\t\nnumber:\t7\n--\n{ISSUE['body']}\n",
    ],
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


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "pages",
    [
        [[[ISSUE], [OTHER], []]],
        [[ISSUE], [OTHER]],
        [{"total_count": 2, "incomplete_results": False, "items": BOTH}],
        [[{"items": [ISSUE]}, {"items": [OTHER]}]],
        [{"data": {"a": {"issue": ISSUE}, "b": {"issue": OTHER}}}],
        [{"data": {"repository": {"url": "x", "issues": {"nodes": [one]}}}} for one in BOTH],
        [{"data": {"search": {"edges": [{"node": one} for one in (*BOTH, {}, None)]}}}],
        [{"data": {"milestone": {"title": "20.x", "number": 3, "issues": {"nodes": BOTH}}}}],
        [{"assigned": [ISSUE], "createdBy": [OTHER], "mentioned": []}],
        [{"items": [{"title": "Item", "labels": ["todo"], "content": one} for one in BOTH]}],
    ],
    ids=[
        "slurped",
        "pages",
        "search",
        "slurped search",
        "aliases",
        "nodes",
        "edges",
        "milestone",
        "status",
        "project",
    ],
)
def test_the_issues_in_an_envelope_are_read(read, pages, indent):
    assert read("".join(json.dumps(page, indent=indent) for page in pages)) == read(json.dumps(BOTH))


def test_the_connections_of_graphql_are_read(read):
    comments = [
        {"databaseId": 31, "id": "IC_a", "author": {"login": "someone"}, "body": "Seen too."},
        {"author": {"login": "github-actions", "__typename": "Bot"}, "body": "Thanks."},
    ]
    details = {
        "labels": {"edges": [{"node": {"name": "offload"}}]},
        "assignees": {"totalCount": 2},
        "comments": {"nodes": comments},
        "milestone": {"title": "20.x", "number": 3},
    }
    [pull] = read(json.dumps({"data": {"repository": {"pullRequests": {"nodes": [ISSUE | details]}}}}))
    assert (pull.kind, pull.number, pull.labels) == ("pull", 7, ("offload",))
    assert [(comment.id, comment.body) for comment in pull.comments] == [(31, "Seen too.")]


def test_an_open_result_of_gh_search_has_no_date_of_closing(read):
    [pull] = read(json.dumps([ISSUE | {"isPullRequest": True, "closedAt": "0001-01-01T00:00:00Z"}]))
    assert (pull.kind, pull.closed_at) == ("pull", None)


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        (json.dumps(BOTH)[:-1], [None, None, "ends inside an array"]),
        (json.dumps([[ISSUE], [OTHER]])[:-9], [None, "Unterminated string"]),
        (json.dumps({"items": [{"body": "x"}, ISSUE]}), ["item 1: title: Field required", None]),
        (json.dumps({"data": {"a": ISSUE}, "errors": [{"message": "No issue 9"}]}), ["No issue 9", None]),
    ],
)
def test_what_is_whole_in_a_damaged_response_is_read(read, text, causes):
    for report, cause in zip(read(text), causes, strict=True):
        assert cause in report.error if cause else report.number


@pytest.mark.parametrize(
    "title",
    ["[[nodiscard]] is slow", "{fmt} is slow", '"Cannot select" on gfx90a', "[17] Slow", "clang: slow"],
)
def test_a_title_may_look_like_json_or_a_header(read, title):
    assert [report.title for report in read(f"{title}\n\nSince 17.")] == [title]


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
        (gzip.compress(b"From a", mtime=0), "unpack it"),
        ('{"message": "Bad credentials", "status": "401"}', "error message: 'Bad credentials'"),
        ('{"data": {"issue": null}, "errors": [{"message": "No issue 9"}]}', "error message: 'No issue 9'"),
        ('{"name": "tool", "version": "1.0"}', "no issue or pull request"),
        ('{"title": "Settings", "type": "object"}', "no issue or pull request"),
        ('{"items": [{"name": "a.c", "path": "lib/a.c"}]}', "no issue or pull request"),
        ("[[1]]", "expected a JSON object"),
        ("null\n", "expected a JSON object"),
        ('"Not Found"', "expected a JSON object"),
        ('[[{"title": "cu', "not valid JSON"),
        ("[", "ends inside an array"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"number": ' + "1" * 5000 + "}", "too long a number"),
        ('HTTP/2.0 200 OK\nServer: x\n\n{"title": "x"}', "HTTP headers"),
        ('$ gh api issues\n[{"number": 7, "title": "x"}]', "under a line of other text"),
        ('warning: old token\n{\n  "title": "x"\n}', "under a line of other text"),
        ('\x1b[1;38m{\x1b[m\n  "title": "x"\n}', "a terminal's colours"),
        ("7\tOPEN\tSlower\tbug\n", "the table that gh prints"),
        ("number,title,body\n7,Slower,Since 17.\n", "a table"),
        ("403     \nFrom: a@example.org\nSubject: Slow\n\nSlow.", "Apple Mail"),
        ("name: CI\non: push\njobs:\n  test: {}\n", "YAML with no issue or pull request"),
        ("name: CI\njobs:\n  test:\n    runs-on: linux\n", "YAML with no issue or pull request"),
        ("number: 7\ntitle: [OpenMP] Slower\nbody: Since 17.\n", "not valid YAML at line 2"),
        ("title: &a Slower\nbody: *a\n", "aliases"),
        ("---------- Forwarded message ---------\nVon: a\nBetreff: b\n\nc", "without a Subject line"),
        ("<!DOCTYPE html>\n<title>Issue</title>", "a web page"),
        ("---\ntitle: Slower\n\nSince 17.", "no closing ---"),
        ("---\ntitle: [OpenMP] Slower\n---\nSince 17.", "needs quotes"),
    ],
    ids=lambda value: repr(value[:20]),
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


@pytest.mark.parametrize("fields", [{"kind": "pull", "files": ["a.cpp"]}, {"user": {"login": "someone"}}])
def test_a_report_needs_no_body_or_number(read, fields):
    assert [report.title for report in read(json.dumps({"title": "Slower"} | fields))] == ["Slower"]


@pytest.mark.parametrize(
    "text",
    [
        yaml.dump(BOTH),
        f"```yaml\n{yaml.dump(BOTH)}```\n",
        yaml.dump({"issues": BOTH}),
        yaml.dump_all(BOTH, explicit_start=True, allow_unicode=True),
        "# Two reports\n" + yaml.dump_all([one | {"closed_at": None} for one in BOTH], sort_keys=False),
    ],
)
def test_yaml_is_read_like_json(read, text):
    assert read(text) == read(json.dumps(BOTH))


@pytest.mark.parametrize("title", ["clang: crash in a loop", "# Crash"])
@pytest.mark.parametrize("body", ["version: 17", "It crashes.\ntitle: none", "Version: 17\nSystem: Linux"])
def test_text_with_colons_is_not_yaml(read, title, body):
    [report] = read(f"{title}\n{body}\n")
    assert (report.title, report.body) == (title.removeprefix("# "), body)
