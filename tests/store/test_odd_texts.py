"""No report's text is beyond what the databases can hold."""

import random
import string

from bot.readers.github_json import report_from_json
from bot.store.search import search
from tests.digest.stories import Story

LONG = "".join(random.Random(0).choices(string.ascii_lowercase + string.digits, k=6000))
TEXTS = [
    "a\0b \ud800 &#0; &#xD800; https://github.com/a%00/b%00",
    f"The kernel `k_{LONG}` is slower.",
    f"```\n__global__ void k_{LONG}() {{}}\n```\nThe kernel is slower.",
    f"```\nFunction Name: k_{LONG}\nVGPRs: 3\n```",
    f"Build https://github.com/{LONG}/{LONG} with --offload-arch=gfx{LONG} --target=amdgcn-{LONG}",
    f"```\nRunning pass '{LONG}' on function '@{LONG}'\na.cpp:1: f(): Assertion `{LONG}' failed.\n```",
    " ".join(chr(0x4E00 + one % 20_000) + chr(0x4E00 + one // 7) for one in range(87_000)),
]


def test_any_text_is_stored_and_found(engine):
    story = Story(engine)
    for number, text in enumerate(TEXTS, 1):
        report = report_from_json({"title": "[AMDGPU] Slower stencil", "body": text})
        story.issue(number, title=report.title, body=report.body)
    with engine.connect() as connection:
        assert len(search(connection, "stencil")) == len(TEXTS)
        assert search(connection, f"stencil \0 {LONG[::-1]}") == set()
