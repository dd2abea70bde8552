"""A report in Markdown or plain text, in GitHub's JSON shape."""

import re
import tomllib
from email.parser import HeaderParser
from typing import Any

import yaml

_FRONT_MATTER = re.compile(r"(---|\+\+\+) *\n(?=(?:(?:#.*)?\n)*+[\w\"'-]+ *[:=])")
# What `gh issue view` and `gh pr view` print into a file.
_GH_VIEW = re.compile(r"((?:[\w-]+:\t.*\n)++)--\n")
_OTHER_FORMS = {
    r"HTTP/[\d.]+ \d{3}": "begins with HTTP headers; save the response without them",
    r"(?i)<(?:!doctype|html|\?xml)\b": "a web page or XML; save the report as JSON or Markdown",
    r"\x1b\[[\d;]*m[\[{]": "JSON in a terminal's colours; save it without them",
    r'.*\n(?:\[\s*+)?\{\s*+(?=")(?s:.{0,5000})"title":': "JSON under a line of other text; remove that line",
    r"\d+\t(?:OPEN|CLOSED)\t": "the table that gh prints; ask it for --json number,title,body",
    r'(?i)(?=.*\btitle\b)"?\w+"?(?:[,;\t]"?\w+"?)+\n': "a table; save the reports as JSON",
    r"\d+ *\n[\w-]+: ": "a mail in Apple Mail's own format; save it as raw source",
    r"gh: .*\(HTTP \d{3}\)|GraphQL: .*\)$": "an error message from gh",
}


def read_markdown(text: str) -> dict[str, Any]:
    """The title is the front matter's, or else the first line."""
    for form, cause in _OTHER_FORMS.items():
        if re.match(form, text):
            raise ValueError(cause)
    fields, text = _front_matter(text)
    fields = {key.lower(): value for key, value in fields.items() if value}
    report = {key: fields.get(key) for key in ("title", "number", "labels")}
    if not report["title"]:
        title, _, text = re.sub(r"\A(?:\s|---+\n|\+\+\+\n)*+", "", text).partition("\n")
        report["title"] = re.sub(r"^#+\s+", "", title).strip() or None
    return report | {"body": re.sub(r"\A={3,} *\n", "", text).strip("\n")}


def _front_matter(text: str) -> tuple[dict[str, Any], str]:
    if view := _GH_VIEW.match(text):
        return dict(HeaderParser().parsestr(view[1]).items()), text[view.end() :]
    if not (start := _FRONT_MATTER.match(text)):
        return {}, text
    matter, *rest = re.split(rf"(?m)^(?:{re.escape(start[1])}|\.\.\.) *$", text[start.end() :], maxsplit=1)
    if not rest:
        raise ValueError(f"the front matter has no closing {start[1]}")
    try:
        fields = tomllib.loads(matter) if start[1] == "+++" else yaml.load(matter, yaml.BaseLoader)
        return dict(fields), rest[0]
    except (yaml.YAMLError, ValueError, RecursionError):
        raise ValueError("the front matter is not valid; a title with [ or : needs quotes") from None
