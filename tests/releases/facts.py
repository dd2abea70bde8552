"""Digests of what the `bot` that is first on the path reads in real reports: python facts.py CASES"""

import hashlib
import json
import sys
from pathlib import Path

from bot.model.facts import READER_VERSION
from bot.model.report import Report
from bot.triage.understand import understand


def digests(cases):
    """Keyed by each case's number and text, so that adding or editing a case is no change of the reader."""
    found = {}
    for case in map(json.loads, cases.read_text(encoding="utf-8").splitlines()):
        reading = understand(Report(title=case["title"], body=case["body"]))
        key = f"{case['number']} {_digest([case['title'], case['body']])}"
        found[key] = _digest([reading.facts.model_dump(mode="json"), reading.topic_names])
    return found


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


if __name__ == "__main__":
    print(json.dumps({"reader_version": READER_VERSION, "digests": digests(Path(sys.argv[1]))}, indent=1))
