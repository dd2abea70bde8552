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
    PLAN_FORMAT,
    RESULT_FORMAT,
    decode_plan,
    decode_result,
    encode_plan,
    encode_result,
)
from bot.model.plan import File, Plan
from bot.model.result import Result
from bot.render.environment import render
from tests.support.reruns import fence, plan_for


def packed(data):
    return base64.b64encode(zlib.compress(data)).decode()


def in_two_parts(first, later):
    return base64.b64encode(
        b"".join(zlib.compress(json.dumps(part).encode()) for part in (first, later))
    ).decode()


def test_a_plan_survives_the_trip():
    plan = plan_for("Crash with “quotes”", fence("int é;", "c"), good="15", bisect=True)
    assert decode_plan(encode_plan(plan)) == plan


def test_a_plan_that_does_not_fit_is_refused():
    with pytest.raises(InputError, match="does not fit"):
        encode_plan(Plan(files=[File(name="a.c", text=random.Random(0).randbytes(60_000).hex())]))


@pytest.mark.parametrize(
    "text",
    [
        "???",
        packed(b"{}")[:-4],
        packed(b" " * MAX_DECODED_BYTES + b"{}"),
        packed(b'{"files": [{"name": "../a.c", "text": ""}]}'),
        packed(b'{"repository": {"url": "https://a", "folder": ".."}}'),
        packed(b'{"repository": {"url": "https://a", "folder": "a", "commit": "--upload-pack=x"}}'),
    ],
    ids=range(6),
)
def test_a_bad_plan_is_an_input_error(text):
    with pytest.raises(InputError):
        decode_plan(text)


def test_a_plan_carries_its_format():
    assert json.loads(zlib.decompressobj().decompress(base64.b64decode(encode_plan(Plan()))))["format"] == 1


def test_a_plans_unknown_fields_are_ignored():
    first = {"bad": "19", "files": [{"name": "a.c", "text": ""}]}
    later = {"colour": "blue", "files": [{"name": "a.c", "text": "", "mode": 644}]}
    assert decode_plan(in_two_parts(first, later)) == Plan(bad="19", files=[File(name="a.c", text="")])


def test_a_field_that_the_first_release_lacks_travels_in_the_second_part():
    class LaterFile(File):
        mode: int = 644

    class LaterPlan(Plan):
        colour: str = "blue"
        files: tuple[LaterFile, ...] = ()

    inflater = zlib.decompressobj()
    first = inflater.decompress(base64.b64decode(encode_plan(LaterPlan(files=[{"name": "a", "text": ""}]))))
    later = json.loads(zlib.decompress(inflater.unused_data))
    assert Plan.model_validate_json(first) == Plan(files=[File(name="a", text="")])
    assert (later["colour"], later["files"][0]["mode"]) == ("blue", 644)


@pytest.mark.parametrize(
    "asked", [{"format": PLAN_FORMAT + 1}, {"kind": "a_later_kind"}, {"vendor": "a_later_vendor"}], ids=str
)
def test_a_plan_that_asks_for_something_new_calls_for_an_upgrade(asked):
    for text in (in_two_parts(asked, {}), in_two_parts({}, asked)):
        with pytest.raises(InputError, match="upgrade the runner"):
            decode_plan(text)


def test_a_result_carries_its_format_unless_the_first_release_asked():
    result = Result(verdict="reproduced", kind="crash", reason="it crashes")
    answer = encode_result(result, answering=encode_plan(Plan()))
    assert json.loads(answer)["format"] == RESULT_FORMAT
    assert decode_result(answer) == result
    assert "format" not in json.loads(encode_result(result, answering=packed(b'{"format": 1}')))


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
    text = render("reproduce/result.md", plan=Plan(reported_ratio=1.67), result=result)
    assert "| 1.40× (1.30× to 1.50×) | 1.67× |" in text


def test_an_unknown_value_in_a_result_asks_for_an_upgrade():
    with pytest.raises(InputError, match="upgrade the server"):
        decode_result('{"format": 1, "verdict": "flaky", "kind": "crash", "reason": ""}')
