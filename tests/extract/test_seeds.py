"""How firm the topics of five real reports are. Their facts are checked end to end, with the jobs."""

import pytest

from bot.readers.files import read_files
from bot.triage.understand import understand
from tests.support.needs import shared


@pytest.mark.parametrize("seed", ["issue-60300", "issue-53936", "issue-56063", "issue-110693", "pull-112765"])
def test_performance_holds_with_a_margin(seed):
    [report] = read_files([shared(f"seeds/{seed}.txt")])
    confidences = {topic.name: topic.confidence for topic in understand(report).topics}
    assert "performance" in confidences
    assert min(confidences.values()) >= 0.8
