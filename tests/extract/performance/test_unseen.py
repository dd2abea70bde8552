"""How the rules do on phrasings that they were not written for. Run with -s for the figures."""

import tomllib
from pathlib import Path

import pytest


def test_most_unseen_slowdowns_are_read_and_few_are_invented(read):
    cases = tomllib.loads(Path(__file__).with_name("unseen.toml").read_text(encoding="utf-8"))["case"]
    results = [(case["slowdown"], read(case["body"], title=case["title"]).slowdown) for case in cases]
    right = [found == pytest.approx(stated, rel=0.05) for stated, found in results if stated]
    invented = [found is not None for stated, found in results if not stated]
    print(f"headline {sum(right)} of {len(right)}, invented {sum(invented)} of {len(invented)}")
    assert sum(right) >= 0.85 * len(right)
    assert sum(invented) <= 0.15 * len(invented)
