"""The same report gives the same result however it is spelled."""

import html
import json
import re
import textwrap

import pytest

from bot.model.report import Report
from bot.triage.understand import understand
from tests.support.needs import CASES

FENCED = re.compile(r"^```[\w+]*\n(.*?)^```$", re.MULTILINE | re.DOTALL)
TITLE = "[OpenMP] Kernel performance regression on MI250X"
BODY = """\
Since 5d1dc9fa043f8ee239cbc16347025a4f0831e132 the run time went from 2.1 s to 3.1 s.
LLVM 15 is fine & LLVM 16 is slow.

```c++
#include <omp.h>

template <class T> void scale(T *x, int n) {
  #pragma omp target teams distribute parallel for
  for (int i = 0; i < n && n > 0; ++i) x[i] *= 2;
}
```

I build and run it like this:

```
$ clang++ -fopenmp --offload-arch=gfx90a -O3 scale.cpp
$ ./a.out
```

The commit 9f8e7d6c5b4a is good. The profiler names this kernel:

```
"Name","Calls","TotalDurationNs","AverageNs","Percentage"
"__omp_offloading_10304_1c0438c__Z5scaleIfEvPT_i_l4.kd",1536,320975426,208968,99.8
```
"""


def refenced(replacement):
    return lambda text: FENCED.sub(lambda block: replacement(block[1]), text)


def without_last_fence(text):
    return text.rstrip().removesuffix("```") if text.rstrip().endswith("\n```") else text


FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: f"\ufeff{text}",
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "entities": html.escape,
    "entity spaces": lambda text: text.replace(" ", "&nbsp;"),
    "tildes": lambda text: re.sub(r"(?m)^`{3,}(?=[^`\n]*$)", "~~~", text),
    "indented": refenced(lambda code: f"\n{textwrap.indent(code, '    ')}"),
    "indented fences": lambda text: FENCED.sub(lambda block: textwrap.indent(block[0], "  "), text),
    "unclosed": without_last_fence,
    "no fences": refenced(lambda code: f"\n{code}"),
    "details": lambda text: FENCED.sub(lambda block: f"<details>\n{block[0]}\n</details>", text),
    "pre": refenced(lambda code: f"<pre><code>{html.escape(code)}</code></pre>"),
    "upper-case hashes": lambda text: re.sub(
        r"\b(?:[0-9a-f]{40}|[0-9a-f]{12})\b", lambda sha: sha[0].upper(), text
    ),
}


def result(title, body):
    reading = understand(Report(title=title, body=body))
    return reading.topic_names, reading.facts.model_dump(exclude={"places"})


def test_the_plain_form_is_read():
    topics, facts = result(TITLE, BODY)
    assert topics == ("openmp", "amdgpu", "performance")
    assert [commit["role"] for commit in facts["commits"]] == ["culprit", "good"]
    assert facts["slowdown"] == 1.476
    assert facts["kernels"][0]["name"] == "scale<float>"
    assert len(facts["reproducer"]["sources"]) == 1
    assert len(facts["reproducer"]["commands"]) == 2


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_result(form):
    changed = FORMS[form](BODY)
    assert changed != BODY
    assert result(TITLE, changed) == result(TITLE, BODY)


def test_prose_after_an_unclosed_fence_is_still_prose():
    _, facts = result(
        "Crash", "```c\nint main() { return 0; }\n\nIt works with clang 15 but not with clang 16."
    )
    assert facts["llvm_versions"] == {"good": ("15",), "bad": ("16",)}
    assert facts["reproducer"]["sources"][0]["text"] == "int main() { return 0; }\n"


def scored(title, body):
    topics, facts = result(title, body)
    return topics, [
        facts[key] for key in ("commits", "targets", "gpus", "kernels", "llvm_versions", "slowdown")
    ]


@pytest.mark.slow
def test_real_reports_give_the_same_result_in_every_form():
    reports = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
    differing = []
    for report in reports:
        plain = scored(report["title"], report["body"])
        for form, change in FORMS.items():
            body = change(report["body"])
            if body != report["body"] and scored(report["title"], body) != plain:
                differing.append((report["number"], form))
    assert differing == []
