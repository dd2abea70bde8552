"""No text makes an extractor raise, and every fact points at the text that it came from."""

import json
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bot.llvm.symbols import kernel_name
from bot.model.report import Comment, Report
from bot.readers.commands.triage import USAGE, CorrectionError, parse_correction
from bot.triage.understand import understand
from tests.support.needs import ROOT

CASES = [
    case
    for path in sorted((ROOT / "tests/extract/cases").glob("*.toml"))
    for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]
]
BODIES = [case["body"] for case in CASES if case.get("body")]
MARKS = [
    *"\n\r\t `|>#*-_()[]<>\"'\\/:;,.=@%$&İßǅ²٣\x00\ufeff\u2028",
    *[
        "\n\n",
        "\n```\n",
        "\n~~~c\n",
        "\n    ",
        "<pre>",
        "</pre>",
        "<!--",
        "-->",
        "&#0;",
        "&#xD800;",
        "&#999999;",
    ],
    *["\n|---|---|\n", "0", "1e999", "9" * 400, " clang ", " a1b2c3d4e5f6 ", "_Z", "\n/triage ", "https://"],
]
SEEDED = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


@st.composite
def excerpts(draw):
    """Random text seldom reaches past an extractor's first pattern; a cut from a real case does."""
    body = draw(st.sampled_from(BODIES))
    return body[draw(st.integers(0, len(body) // 2)) : draw(st.integers(len(body) // 2, len(body)))]


TEXTS = st.lists(st.one_of(excerpts(), st.sampled_from(MARKS), st.text(max_size=12)), max_size=12).map(
    "".join
)


def assert_places_hold(reading):
    for place in reading.facts.places:
        text = reading.document.texts[place.source]
        assert 0 <= place.start <= place.end <= len(text), place
        if place.fact == "commit":
            assert place.value[:7] in text[place.start : place.end].lower()


@settings(SEEDED, max_examples=400)
@given(title=TEXTS, body=TEXTS, reply=TEXTS, kind=st.sampled_from(["issue", "pull"]))
@pytest.mark.slow
def test_any_report_is_read(title, body, reply, kind):
    comments = (Comment(id=1, body=reply, maintainer=True),)
    reading = understand(Report(title=title, body=body, kind=kind, comments=comments))
    assert_places_hold(reading)
    json.dumps(reading.facts.model_dump(), allow_nan=False)
    assert all(0.5 <= topic.confidence < 1 and topic.evidence for topic in reading.topics)


@settings(SEEDED, max_examples=200)
@given(
    st.text("_ZNEIKPSTLvifd0123456789abc$.", max_size=60).map("_Z{}".format)
    | st.text(min_size=1, max_size=40)
)
def test_any_symbol_has_a_name(symbol):
    assert kernel_name(symbol)


@settings(SEEDED, max_examples=200)
@given(st.sampled_from(["", "culprit=", "good=", "bad=", "slowdown="]), TEXTS)
def test_a_bad_correction_is_answered_in_our_own_words(key, value):
    try:
        assert parse_correction(f"/triage {key}{value}") != () or not key
    except CorrectionError as error:
        assert str(error).endswith(USAGE)
        assert str(error).startswith(("Each argument must", "The value of "))


def test_every_fact_of_every_case_has_a_place():
    for case in CASES:
        reading = understand(Report(title=case.get("title", "A report"), body=case.get("body", "")))
        facts = reading.facts
        assert_places_hold(reading)
        placed = {(place.fact, place.value) for place in facts.places}
        assert placed >= {
            *(("commit", commit.sha) for commit in facts.commits if not facts.series),
            *(("pull", str(pull.number)) for pull in facts.pulls),
            *(("target", target) for target in facts.targets),
            *(("gpu", gpu) for gpu in facts.gpus),
            *(("kernel", kernel.name) for kernel in facts.kernels),
            *(("version", major) for _, majors in facts.llvm_versions for major in majors),
        }
