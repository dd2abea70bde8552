import math
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.model.text import normalize

OUTPUTS = {
    "time": ("real\t0m2.000s\nuser\t0m1.900s", "real\t0m3.000s\nuser\t0m2.100s"),
    "program": ("init: 0.1 s\nsolve -> 2 s", "init: 0.1 s\nsolve -> 3 s"),
    "profile": tuple(
        f'"Name","Calls","TotalDurationNs","AverageNs","Percentage"\n"k<1>(int)",1,{ns},{ns},100.0'
        for ns in (2000, 3000)
    ),
    "table": tuple(f"Kernel    GB/s\ncopy      {rate}\ndot       50" for rate in (900, 600)),
}
WRAPPERS = {
    "tildes": "~~~\n{}\n~~~".format,
    "no fence": "{}".format,
    "indented": lambda output: textwrap.indent(output, "    "),
    "pre": "<pre>{}</pre>".format,
    "details": "<details><summary>Output</summary>\n\n```\n{}\n```\n</details>".format,
}
SPELLINGS = {
    "crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "non-breaking spaces": lambda text: text.replace(" ", "\xa0"),
    "entities": lambda text: text.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;"),
    "unclosed": lambda text: text.removesuffix("```"),
}


def report(output, wrap="```\n{}\n```".format):
    before, after = map(wrap, OUTPUTS[output])
    return f"Before:\n\n{before}\n\nAfter:\n\n{after}"


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("form", [*WRAPPERS, *SPELLINGS])
def test_every_form_gives_the_same_timings(read, output, form):
    plain = read(report(output))
    other = report(output, WRAPPERS[form]) if form in WRAPPERS else SPELLINGS[form](report(output))
    assert plain.slowdown == 1.5
    assert read(other).timings == plain.timings


NUMBERS = [
    "0",
    "0.0",
    "1",
    "2",
    "100",
    "1,5",
    "1.2.3",
    "1,,2",
    ".5",
    "9" * 40,
    "1e99",
    "1e-99",
    "٣",
    "²",
    "0m0s",
    "0m",
    "00:00",
    "1'000",
    "0.001",
    "2M",
]
WORDS = """s ms min ſ İ GB/s GiB/s TFLOPS cycles % x times to from vs -> slower faster dropped of half twıce
    throughput time performance before after clang gcc kernel real VGPRs: registers deadbee1
    takes an hour quarter by was score Change + - ( ) | |-|-| , : ```"""
PIECES = st.sampled_from([*NUMBERS * 3, *WORDS.split(), "\n", "\n", "\t", "  "]) | st.text(max_size=3)
TEXTS = st.lists(st.tuples(PIECES, st.sampled_from(["", " ", " "])).map("".join), max_size=40).map("".join)


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(TEXTS)
def test_any_text_gives_usable_ratios_and_places(read, text):
    found = read(text)
    assert all(0 < timing.ratio < math.inf for timing in found.timings)
    assert found.slowdown is None or found.slowdown > 1
    assert all(0 <= place.start <= place.end <= len(normalize(text)) for place in found.places)
