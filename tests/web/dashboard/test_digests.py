import re
from urllib.parse import urljoin

import pytest

from bot.digest.formats import render_digest
from bot.model.notes import verbatim
from bot.store.actions import record_action
from bot.store.digests import digest_key
from bot.store.writes import StoredWrite, replace_write
from tests.digest.stories import CULPRIT, FIX, PICKED, SLOWER, WEEK, day, numbers, settings_with, took


@pytest.fixture
def week(story, engine):
    story.issue(1, opened=-20, closed=9)
    story.issue(2, SLOWER, took(20), closed=3)
    story.issue(3, body=f"Bisected to {CULPRIT}.")
    story.issue(4, "[CUDA] Support sm_30 again", closed=2, state_reason="not_planned")
    story.issue(5, state=None, opened=-20)
    story.issue(6, opened=10)
    story.pull(7, "[AMDGPU] Improve performance of division", merged=2)
    story.event(3, "unlabeled", 2, subject="openmp", by_person=True)
    with engine.begin() as connection:
        for number, status, on in [(2, "done", 1), (3, "done", -9), (1, "dry_run", 1), (6, "done", 10)]:
            record_action(connection, number, "label", status, "openmp", at=day(on))


@pytest.mark.parametrize("topic", [None, "amdgpu"])
def test_every_count_links_to_a_list_of_that_many(site, story, week, topic):
    path = f"/digests/{WEEK}?topic={topic or ''}"
    links = [link for link in site.page(path).select("main a") if re.fullmatch(r"\d+( .*)?", link.text)]
    shown = {(link.text, urljoin(site.url + path, link["href"])) for link in links if not link.code}
    markdown = render_digest(story.digest(topic=topic), "md", settings_with(dashboard_url=site.url))
    assert {*re.findall(r"\[(\d+(?: [^]]*)?)\]\((.*?)\)", markdown)} == shown
    assert len(shown) >= 9
    for words, address in shown:
        assert site.words(address.removeprefix(site.url), "#total").split()[0] == words.split()[0], address


def test_an_issue_of_unknown_state_needs_nobody(story, week):
    digest = story.digest()
    assert digest.unknown_state == 1 and 5 not in [need.number for need in digest.needs_person.items]


def test_a_digest_says_only_where_it_was_sent_itself(site, engine):
    with engine.begin() as connection:
        for name in ("mail to all@example.org", "mail to cuda@example.org (cuda)"):
            replace_write(
                connection, None, StoredWrite(digest_key(WEEK, name), None, "sent", day(7), "stamp")
            )
            record_action(connection, None, "digest", "done", WEEK, name)
    mailed = {
        topic: re.findall(r"\w+@", site.words(f"/digests/{WEEK}?topic={topic}"))
        for topic in ("", "cuda", "openmp")
    }
    assert mailed == {"": ["all@"], "cuda": ["cuda@"], "openmp": []}
    links = [link["href"] for link in site.page("/activity").select(".actions a")]
    assert links == [f"./digests/{WEEK}?topic=cuda", f"./digests/{WEEK}"]


def test_what_a_rerun_found_is_in_the_digest_of_its_week_also_for_an_earlier_report(site, story):
    suspects = [{"sha": sha, "subject": "Widen shifts", "reason": verbatim("near")} for sha in (FIX, PICKED)]
    found = {
        "cause": {"pass": "licm"},
        "reduced": {"name": "reduced.ll", "text": "; RUN: opt\nret void\n", "command": "opt reduced.ll"},
        "attachments": [{"name": "bad.s", "text": "s_endpgm"}],
        "suspects": suspects,
    }
    for number, body, on in [(1, "", 2), (2, f"Bisected to {CULPRIT}.", 2), (3, "", -2), (4, "", 8)]:
        story.issue(number, body=body, opened=-200)
        story.rerun(number, on=on, **found)
    digest = story.digest()
    assert numbers(digest.rerun) == [1, 2] and not digest.empty
    assert site.words(f"/digests/{WEEK}/rerun", "#total") == "2 reports"

    page = site.words(f"/digests/{WEEK}")
    assert (
        f"in the pass licm · likeliest of 2 suspects: {FIX[:10]} · a test of 2 lines, assembly and logs"
        in page
    )
    assert page.count("suspects") == 1  # a known culprit leaves none
    markdown = render_digest(digest, "md", settings_with(dashboard_url=site.url))
    assert f"[a test of 2 lines, assembly and logs]({site.url}/reports/1#reruns)" in markdown
    assert "The fault is in the pass licm." in site.words("/reports/1", "#reruns")
    assert "The fault is in the pass licm." in site.words(f"/culprits/{CULPRIT}")


def test_a_commit_that_may_be_the_fix_is_called_no_suspect(site, story):
    story.issue(1)
    commit = {"sha": FIX, "subject": "Widen shifts", "reason": verbatim("near")}
    story.rerun(1, on=2, suspects=[commit], suspects_note={"code": "may_be_the_fix"})
    assert "suspect" not in site.words(f"/digests/{WEEK}")
    assert "Candidates for the fix" in site.words("/reports/1", "#reruns")
