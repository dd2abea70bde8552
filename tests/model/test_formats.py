"""Plans and results, as they travel between the server and a runner."""

import base64
import json
import random
import zlib

import pytest
from markdown_it import MarkdownIt

from bot.model.errors import InputError
from bot.model.formats import (
    MAX_DECODED_BYTES,
    RESULT_FORMAT,
    decode_plan,
    decode_result,
    encode_plan,
    encode_result,
)
from bot.model.plan import PLAN_FORMAT, File, Plan
from bot.model.result import Result
from bot.render.environment import render
from tests.support.reruns import fence, plan_for


def packed(data):
    return base64.b64encode(zlib.compress(data)).decode()


def test_a_plan_survives_the_trip():
    plan = plan_for("Crash with “quotes”", fence("int é;", "c"), good="15", bisect=True)
    assert decode_plan(encode_plan(plan)) == plan


def test_a_plan_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="does not fit"):
        encode_plan(
            Plan(sources={"files": [File(name="a.c", text=random.Random(0).randbytes(60_000).hex())]})
        )


@pytest.mark.parametrize(
    "text",
    [
        "???",
        packed(b"{}")[:-4],
        packed(b" " * MAX_DECODED_BYTES + b"{}"),
        packed(b'{"sources": {"files": [{"name": "../a.c", "text": ""}]}}'),
        packed(b'{"sources": {"repository": {"url": "https://a", "folder": ".."}}}'),
        packed(
            b'{"sources": {"repository": {"url": "https://a", "folder": "a", "commit": "--upload-pack=x"}}}'
        ),
    ],
    ids=range(6),
)
def test_a_bad_plan_is_an_input_error(text):
    with pytest.raises(InputError):
        decode_plan(text)


def test_a_plan_is_one_object_that_carries_its_format():
    assert json.loads(zlib.decompress(base64.b64decode(encode_plan(Plan()))))["format"] == PLAN_FORMAT


@pytest.mark.parametrize(
    ("fields", "older"),
    [
        ({"format": PLAN_FORMAT + 1}, "runner"),
        ({"format": PLAN_FORMAT, "colour": "blue"}, "runner"),
        ({"format": PLAN_FORMAT - 1}, "server"),
    ],
    ids=str,
)
def test_a_plan_of_another_release_names_the_side_to_upgrade(fields, older):
    with pytest.raises(InputError, match=f"upgrade the {older}"):
        decode_plan(packed(json.dumps(fields).encode()))


def test_a_result_carries_its_format():
    result = Result(verdict="reproduced", kind="crash", reason="it crashes")
    assert json.loads(encode_result(result))["format"] == RESULT_FORMAT
    assert decode_result(encode_result(result)) == result


def test_a_results_unknown_fields_are_ignored():
    known = {"verdict": "reproduced", "kind": "crash", "reason": "it crashes"}
    run = {"toolchain": "19", "outcome": "crash"}
    later = known | {"format": RESULT_FORMAT, "colour": "blue", "runs": [run | {"watts": 300}]}
    assert decode_result(json.dumps(later)) == Result(**known, runs=[run])


def test_a_result_of_a_later_format_calls_for_an_upgrade():
    with pytest.raises(InputError, match="upgrade the server"):
        decode_result(json.dumps({"format": RESULT_FORMAT + 1}))


def test_a_result_is_cut_to_size_and_its_text_stays_inert():
    text = "`\n```\n@everyone #12 <img src=x> | [a](https://example.org) " * 999
    run = {"toolchain": text, "outcome": "crash", "compiler": text, "log": text, "runtimes": [text]}
    figures = {"name": text, "unit": text, "good": 1, "bad": 2, "ratio": 2, "interval": [1.9, 2.1]}
    change = {"kernel": text, "figure": text, "good": 1, "bad": 2}
    fields = {"verdict": "reproduced", "kind": "crash", "runs": [run] * 99, "measurements": [figures]}
    fields |= dict.fromkeys(("reason", "hardware", "first_bad", "repository_commit"), text)
    result = Result.model_validate_json(json.dumps(fields | {"changes": [change], "disclosures": [text]}))
    assert (len(result.runs), len(result.reason)) == (4, 600)
    assert_inert(render("reproduce/result.md", plan=Plan(), result=result))


def test_a_plans_text_stays_inert():
    body = fence("int x;", "c") + fence("$ clang -DX='@everyone #12 <img src=x>' a.c")
    assert_inert(render("reproduce/plan.md", plan=plan_for("Crash", body, bad_flags="'`@everyone'")))


def assert_inert(markdown):
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [child for token in tokens for child in token.children or ()]
    assert "@everyone" in markdown
    assert not {"link_open", "html_inline", "html_block"} & {token.type for token in tokens + inline}
    assert not [token for token in inline if token.type == "text" and {"@", "#"} & set(token.content)]


def test_a_ratio_stands_with_its_interval_beside_the_reported_one():
    figures = {"name": "wall time", "unit": "s", "good": 1, "bad": 1.4, "ratio": 1.4, "interval": [1.3, 1.5]}
    result = Result(
        verdict="reproduced",
        kind="slowdown",
        reason="slower",
        measurements=[figures],
        pairs=10,
        reported_ratio=1.67,
    )
    text = render("reproduce/result.md", plan=Plan(), result=result)
    assert "| 1.40× (1.30× to 1.50×), worse | 1.67× |" in text


def test_an_unknown_value_in_a_result_asks_for_an_upgrade():
    with pytest.raises(InputError, match="upgrade the server"):
        decode_result('{"format": 1, "verdict": "flaky", "kind": "crash", "reason": ""}')
