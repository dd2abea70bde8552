from urllib.parse import quote

import pytest

from bot.model.decision import Match
from bot.store.actions import record_action
from bot.store.erasure import erase_issue
from bot.store.inbox import Job
from bot.web.dashboard.regressions import PAGE_SIZE
from tests.digest.stories import CULPRIT, SLOWER, WEEK, day, reply, took
from tests.support.harness import failed_job


def test_filters_and_orders(site, story):
    story.issue(1, SLOWER, took(30) + " On gfx90a.", closed=3)
    story.issue(2, comments=(reply(2, f"Bisected to {CULPRIT}."),))
    story.issue(3, SLOWER, took(15) + " On an A100, at 100% load.")
    story.issue(4, "[CUDA] Clang crashes for sm_90a")
    story.issue(5, "[OpenMP] Document the default of OMP_TARGET_OFFLOAD")
    story.issue(6, "lld crashes on an empty archive")
    story.pull(7, "[AMDGPU] Fix a crash in operand folding", merged=2)
    wanted = {
        "q=&topic=&target=&state=&unknown=1": [4, 3, 2, 1],
        "show=all": [7, 6, 5, 4, 3, 2, 1],
        "show=topics": [5, 4, 3, 2, 1],
        "topic=AMDGPU&state=Closed": [1],
        "show=regressions": [3, 2, 1],
        "sort=oldest": [1, 2, 3, 4],
        "sort=slowdown": [1, 3, 4, 2],
        "topic=openmp": [3, 1],
        "state=closed": [1],
        "target=gfx90a&state=open": [2],
        "target=sm_80": [3],
        "target=sm_90": [],
        "q=KERNEL+gfx90a": [1],
        f"q={CULPRIT[:8]}": [2],
        "q=sm_80": [3],
        "q=%234": [4],
        "q=%25": [],
        "q=100%25": [3],
        "q=" + quote("' OR 1=1 --"): [],
        "q=" + "9" * 40: [],
    }
    assert {query: site.listed(query) for query in wanted} == wanted
    assert site.words("/?q=6&show=trouble", "#unlisted a") == "#6 lld crashes on an empty archive"


@pytest.mark.parametrize("search", ["", "&q=llc"])
def test_paging_keeps_the_filters_and_misses_nothing(site, story, search):
    for number in range(1, PAGE_SIZE + 3):
        story.issue(number)
    query = f"topic=amdgpu&sort=oldest{search}"
    first = site.page(f"/?{query}")
    following = first.select_one("[rel=next]")["href"].removeprefix("?")
    assert site.listed(query) + site.listed(following) == list(range(1, PAGE_SIZE + 3))
    assert first.select_one("#total").text == f"{PAGE_SIZE + 2} reports"
    assert not site.page(f"/?{following}").select("[rel=next]")
    assert site.page("/?page=9").select_one("[rel=prev]")["href"] == "?page=2"


def test_a_bad_address_gets_a_page_that_names_the_cause(site):
    wanted = {
        "/?page=0": (400, "“page” in the address cannot be “0”"),
        "/?page=" + "9" * 30: (400, "“page”"),
        "/?topic=mlir": (400, "There is no topic “mlir”. It can be openmp, cuda, amdgpu or performance."),
        "/?q=%00": (400, "“q”"),
        "/?q=" + "a" * 2001: (400, "longer than 2000 characters"),
        "/activity?number=" + "9" * 30: (400, "“number”"),
        "/activity?week=soon": (404, "expected an ISO week"),
        "/nowhere/at/all": (404, "no page at this address"),
        "/digests/this/nothing": (404, "A digest has these lists"),
        "/culprits/abcdef0": (404, "No stored report names this culprit"),
        "/culprits/" + "9" * 50: (404, "No stored report names this culprit"),
        "/kernels/absent%00": (404, "No stored report names this kernel"),
        "/kernels/foo": (404, "Many unrelated reproducers"),
        "/reports/5": (404, "#5 is not in the history"),
        "/reports/" + "9" * 30: (404, "ends with its number"),
        "/digests/2025-W60": (404, "2025 has no week 60"),
        "/digests/2999-W01": (404, "has not begun"),
    }
    for path, (status, cause) in wanted.items():
        assert cause in site.page(path, status).main.text


def test_a_slash_at_the_end_does_no_harm(site):
    assert site.get("/digests/").url == f"{site.url}/digests"
    assert site.get("/digests/this/?topic=cuda").url == f"{site.url}/digests/this?topic=cuda"


def test_ratios_of_compile_time_are_sorted_after_those_of_run_time(site, story):
    story.issue(1, SLOWER, took(12))
    for number, seconds in [(2, 90), (3, 50)]:
        title = "[AMDGPU] Compile time regression"
        story.issue(number, title, f"Compiling took 10 s with LLVM 18 and takes {seconds} s with LLVM 19.")
    story.issue(4)
    assert site.listed("sort=slowdown") == [1, 2, 3, 4]


def test_an_empty_history_says_what_to_do(site):
    assert "llvm-triage sync" in site.words("/")
    assert "No report names a culprit yet" in site.words("/culprits")
    assert "done nothing yet" in site.words("/activity")
    assert "so far" in site.words("/digests")
    assert "Nothing new" in site.words("/digests/this")


def test_activity_tells_deeds_from_dry_runs_and_shows_why_jobs_failed(site, story, engine):
    story.issue(1)
    story.issue(2, SLOWER)
    with engine.begin() as connection:
        record_action(connection, 1, "label", "done", "backend:AMDGPU", "gfx90a in the title", day(1))
        record_action(connection, 2, "comment", "dry_run", "triage", "<!--IGNORE-->\n**Slowdown**", day(2))
    failed_job(engine, Job("first", "issues", 1), "GitHubError: 502", 8)
    failed_job(engine, Job("second; echo", "issues", 1), "TimeoutError", 1, retry_in=60)
    newest, oldest = (" ".join(row.text.split()) for row in site.page("/activity").select(".actions > li"))
    assert f"Would comment on #2 {SLOWER} The comment Slowdown" in newest
    assert "Labelled #1" in oldest and "backend:AMDGPU gfx90a in the title" in oldest
    for query in ("status=done", "kind=label", "number=1"):
        assert site.words(f"/activity?{query}", ".actions > li") == oldest
    failures = site.words("/activity", "#failures")
    for words in (
        "1 given up, 1 to be tried again",
        "Triaging #1",
        "GitHubError: 502",
        "TimeoutError",
        "--retry 'second; echo'",
    ):
        assert words in failures


def test_a_past_digest_is_shown_whole_and_by_topic(site, story):
    for number in range(1, 13):
        story.issue(number, comments=(reply(2),))
    story.issue(13, SLOWER, comments=(reply(2),))
    assert len(site.page(f"/digests/{WEEK}").select(".row")) == 13
    assert site.words(f"/digests/{WEEK}?topic=openmp", ".row .title") == SLOWER
    last_page = site.words("/digests", ".pager span").split()[-1]
    assert site.words(f"/digests?page={last_page}", ".weeks li").endswith("Mar 2025 13 new reports")


def test_a_deleted_report_leaves_every_list(site, story, engine):
    story.issue(1, "[AMDGPU] llc crashes on a private kernel")
    match = Match(number=1, score=0.9, linked=True, reasons=("same target",), title="a private kernel")
    story.issue(2, context={"similar": [match]})
    with engine.begin() as connection:
        record_action(connection, 1, "label", "done", "backend:AMDGPU", "a private kernel")
        erase_issue(connection, 1, "deleted")
    assert "#1 was deleted" in site.page("/reports/1", 410).text
    for path in ("/?show=all", "/activity", f"/digests/{WEEK}"):
        assert "private" not in site.words(path)
    assert "private" not in site.words("/reports/2", "#similar")


def test_activity_does_not_quote_a_report_that_github_no_longer_shows(site, story, engine):
    story.issue(1, state="unreadable")
    with engine.begin() as connection:
        record_action(connection, 1, "comment", "done", "triage", "a private kernel")
    assert "Commented on #1" in site.words("/activity") and "private" not in site.words("/activity")


def test_the_search_finds_what_a_recheck_found(site, story):
    for number, state in enumerate(["gone", "back", "shows"], 1):
        story.issue(number)
        story.recheck(number, state, on=2)
    assert (site.listed('q="seems fixed"'), site.listed('q="Back again" gfx90a')) == ([1], [2])
