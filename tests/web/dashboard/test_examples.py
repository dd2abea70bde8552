"""The example history, which `make run` shows."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from urllib.parse import urldefrag, urlencode, urljoin

import pytest
import sqlalchemy as sa
import time_machine

from bot.model.clock import now
from bot.model.errors import InputError
from bot.store.actions import actions
from bot.store.reports import reports
from examples.load import load
from tests.support.cli import run_cli
from tests.support.embedding import NO_MODEL_TOML
from tests.support.needs import ROOT
from tests.web.dashboard.site import settings_for

pytestmark = pytest.mark.slow


def contents(engine):
    with engine.connect() as connection:
        deeds = sa.select(actions.c.at, actions.c.kind, actions.c.subject).order_by(actions.c.id)
        return connection.execute(reports.select().order_by("number")).all(), connection.execute(deeds).all()


def test_it_fills_every_section_even_as_a_week_begins_and_loads_again_alike(engine, story):
    with time_machine.travel(datetime(2027, 1, 4, 0, 0, 30, tzinfo=UTC), tick=False):
        load(settings_for(), engine)
        first = contents(engine)
        load(settings_for(), engine)
        assert contents(engine) == first
        assert max(deed.at for deed in first[1]) <= now()
        last, this = story.digest("2026-W53"), story.digest("2027-W01")
    for name in ("regressions", "compile_time", "needs_person", "fixed", "merged", "other_reports"):
        assert getattr(last, name).items, name
    assert "#900016" in [item.fixed_by for item in last.fixed.items]
    assert last.score.applied and last.score.removed and this.regressions.items
    assert len({task.kind for task in last.to_do + this.to_do}) == 5

    story.issue(1)
    with_real = contents(engine)
    with pytest.raises(InputError, match="holds real data"):
        load(settings_for(), engine)
    assert contents(engine) == with_real


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_command_refuses_a_real_history(story):
    story.issue(1, author="example-reporter")
    done = subprocess.run([sys.executable, "-m", "examples.load"], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2 and "holds real data" in done.stderr


def test_the_example_report_gets_a_comment_with_a_similar_one(example_url, tmp_path, monkeypatch):
    (tmp_path / "triage.toml").write_text((ROOT / "examples/triage.toml").read_text() + NO_MODEL_TOML)
    monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
    monkeypatch.setenv("DATABASE_URL", example_url)
    comment = json.loads(run_cli("analyze", ROOT / "examples/regression.md", "--json").stdout)["comment"]
    assert all(words in comment for words in ("1.50×", "d41f7c2a9e", "#900005"))
    assert "github.com" not in comment


def test_every_link_leads_somewhere_also_below_a_proxys_path(examples):
    base = "https://proxy.example/triage"
    seen, waiting = set(), {"/"}
    while waiting:
        seen.add(path := waiting.pop())
        page = examples.page(path)
        assert "Example history" in page.select_one(".notice").text
        assert not page.select("a[href^=http]"), path  # GitHub has none of these commits
        for link in page.select("a[href]:not([rel=prev], [href^=http])"):
            address, anchor = urldefrag(urljoin(base + path, link["href"]))
            assert address.startswith(base + "/")
            if link.has_attr("download"):
                assert examples.get(address.removeprefix(base)).ok
                continue
            if anchor:
                there = page if address == base + path else examples.page(address.removeprefix(base))
                assert there.find(id=anchor)
            if "?" not in address:
                waiting |= {address.removeprefix(base)} - seen
    assert len(seen) > 25


def test_serving_every_page_imports_no_model_or_statistics_library(example_url):
    program = f"""
import sys
from bot.store.database import open_database
from tests.web.dashboard.site import serving
import bot.cli.service
with serving(open_database({example_url!r})) as site:
    for path in ["/", "/reports/900012", "/activity", "/digests", "/digests/last"]:
        site.page(path)
print(*sorted({{"torch", "sentence_transformers", "sklearn", "scipy"}} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "\n"), done.stderr


def test_the_search_finds_each_report_by_every_fact_that_its_page_shows(examples):
    tried = 0
    for number in examples.listed("show=topics"):
        page = examples.page(f"/reports/{number}")
        for hint in page.select(".fact .hint"):
            hint.decompose()
        for shown in page.select("#facts .fact, #labels .chip.strong, .fate dd code, .run summary code"):
            words = " ".join(shown.text.split())
            if shown.find_parent("dd") is None or shown.find_previous("dt").text != "Reproducer":
                assert number in examples.listed(urlencode({"q": words})), words
                tried += 1
    assert tried > 100
