import json

import pytest

from bot.extract.displayed import as_displayed, displayed
from bot.readers.github_json import report_from_json
from bot.triage.understand import understand
from tests.support.needs import shared


@pytest.mark.parametrize(
    "text",
    [
        "<!--\n```c\nHIDDEN\n```\n-->",
        "Thanks <!-- `clang HIDDEN.c` -->",
        "> Thanks <!--\n> `clang HIDDEN.c` -->",
        "<div><!--\n\n```c\nHIDDEN\n```\n\n-->",
        '<div title="\n\n```c\nHIDDEN\n```\n\n">',
        '<b title="`HIDDEN` >">bold</b>',
        "<?HIDDEN?>",
        "[//]: # (HIDDEN)",
        '[a link](https://example.org "HIDDEN")',
        "[](https://example.org/HIDDEN)",
        "![`HIDDEN`](https://example.org/a.png)",
        "| a |\n|---|\n| b | `HIDDEN` |",
    ],
)
def test_what_github_hides_is_dropped(text):
    shown = displayed(f"Before.\n\n{text}")
    assert shown.startswith("Before.") and "HIDDEN" not in shown


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n- a list\n  ```html\n  <!-- in code -->\n\n  ```\n\nText\n\n    indented <a b='c'>",
        "Run `echo '<!-- x -->'`, then\n#include <vector>",
        "<details>\n<summary>Log</summary>\n\n<pre>\nint a;\n</pre>\n</details>",
        "| a | b |\n|---|---|\n| 1 | 2 |",
        "See [the *gist*](https://example.org/a_b) and `c`.",
    ],
)
def test_what_github_shows_is_kept(text):
    assert displayed(text) == text


def test_a_link_by_reference_is_kept():
    assert "[it](https://example.org)" in displayed("See [it][1].\n\n[1]: https://example.org")


def test_what_a_browser_shows_as_one_line_stays_one():
    assert displayed("```sh\ntrue # note\u2028false\n```").count("\n") == 2


@pytest.mark.slow
def test_real_reports_keep_their_reproducers():
    lines = shared("data/history.jsonl").read_text().split("\n")[:-1:8]
    reports = [report_from_json(json.loads(line)) for line in lines]
    same = [
        understand(report).facts.reproducer == understand(as_displayed(report)).facts.reproducer
        for report in reports
    ]
    assert sum(same) / len(same) > 0.98
