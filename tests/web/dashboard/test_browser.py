"""The dashboard in headless Chromium."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from bot.digest.formats import render_digest
from bot.model.clock import now
from bot.model.decision import Match
from bot.model.plan import Plan
from bot.runner.job import rerun
from bot.store.actions import record_action
from bot.store.examples import EXAMPLE_AUTHOR, make_room_for_examples
from bot.store.inbox import Job
from bot.store.runs import StoredRun, save_run
from tests.digest.stories import CULPRIT, FIX, SLOWER, WEEK, day, reply, settings_with, took
from tests.support.cli import run_cli
from tests.support.fake_github.world import RUNNERS
from tests.support.harness import failed_job
from tests.support.needs import ROOT, need_program
from tests.support.reruns import fence, finish_on_real_runner, plan_for, runner_settings

PAGES = ["/", "/reports/900012", "/reports/900022", "/activity", "/digests", "/digests/last", "/reports/1"]
PAGES += [
    "/culprits",
    "/culprits/4c7e19a",
    "/kernels/collide",
    "/comparisons",
    "/applications/babelstream",
    "/digests/last/new",
]
STENCIL = (ROOT / "tests/runner/device/cases/stencil.hip").read_text()
PHONE = {"width": 320, "height": 700}
expect.set_options(timeout=60_000)
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# The least contrast, as WCAG defines it, between any text and what is behind it.
CONTRAST = """() => {
  const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e, own = getComputedStyle(e).backgroundColor) =>
    own === "rgba(0, 0, 0, 0)" ? behind(e.parentElement) : own;
  const withText = [...document.querySelectorAll("body *:not(svg *)")]
    .filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()));
  const ratios = withText.map(e => light(getComputedStyle(e).color) / light(behind(e)));
  return [Math.min(...ratios.map(r => Math.max(r, 1 / r))), light(behind(document.body))];
}"""


@pytest.fixture
def database_url(_sqlite_template, tmp_path):
    """What a browser does with a page is the same on either database."""
    return f"sqlite:///{shutil.copy(_sqlite_template, tmp_path / 'triage.sqlite')}"


@pytest.fixture(scope="module")
def browser():
    path = need_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """It fails the test if a page breaks its own security policy, or fetches from another host."""
    page, complaints = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or complaints.append(sent.url))
    yield page
    page.close()
    assert [text for text in complaints if "status of 404" not in text] == []


def test_from_a_search_to_a_reports_evidence_chart_and_run(page, examples):
    page.goto(examples.url)
    page.get_by_label("Topic").select_option("amdgpu")
    page.get_by_label("State").select_option("open")
    page.get_by_label("Sort by").select_option("slowdown")
    page.get_by_label("Search").fill("4c7e19ab")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("**/?q=*")
    expect(page.locator(".reports .lead .badge")).to_have_text(["1.70×", "1.22×"])
    expect(page.get_by_label("Topic")).to_have_value("amdgpu")

    page.get_by_role("link", name="Lattice Boltzmann").click()
    page.locator("#facts").get_by_role("link", name="MI300X").click()
    expect(page.locator("mark:target")).to_have_text("MI300X")
    expect(page.get_by_role("img", name="Changes at 4c7e19ab52")).to_be_visible()
    expect(page.locator("#series circle.after")).to_have_count(4)
    expect(page.locator("#labels")).to_contain_text("gfx942")
    expect(page.locator("#similar a.title").first).to_be_visible()
    expect(page.locator(".kernels .differs").first).to_have_text("96 → 168")
    page.get_by_text("Log of the bad side").click()
    expect(page.get_by_text("collide: 6.97 s")).to_be_visible()


def test_the_keyboard_alone_reaches_a_report(page, examples):
    def tab_to(selector):
        for _ in range(20):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                return
        pytest.fail(f"never reached {selector}")

    page.goto(examples.url)
    page.keyboard.press("Tab")
    expect(page.get_by_text("Skip to the content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Search")).to_be_focused()
    page.keyboard.type("softmax\n")
    page.wait_for_url("**/?q=softmax*")
    tab_to(".reports .title")
    page.keyboard.press("Enter")
    page.wait_for_url("**/reports/900022")
    expect(page.locator("#timings figure")).to_have_count(3)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_fits_a_phone_and_can_be_read(page, examples, scheme):
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme=scheme)
    for path in PAGES:
        page.goto(examples.url + path)
        contrast, background = page.evaluate(CONTRAST)
        assert (page.evaluate(SIDEWAYS), contrast >= 4.5, background < 0.2) == (0, True, scheme == "dark"), (
            path
        )


def test_hostile_text_stays_text_on_every_page(page, site, story, engine):
    text = """"'><img src=x onerror=alert(1)><script>alert(1)</script> [a](javascript:alert(1)) {{7*7}} """
    long = text + "W" * 300
    match = Match(number=1, score=0.9, linked=True, reasons=(long,), title=long)
    story.issue(1, f"[AMDGPU] crash {long}")
    body = f"{long}\n```\n{long}\n```\n"
    story.issue(
        2,
        f"[AMDGPU] crash {long}",
        body,
        author=long,
        labels=(long,),
        comments=(reply(2, long),),
        context={"similar": [match]},
    )
    side = {"toolchain": long, "outcome": "crash", "log": long, "kernels": [{"name": long, "vgprs": 1}]}
    changes = [{"kernel": long, "figure": "vgprs", "good": 1, "bad": 2}]
    story.rerun(
        2,
        on=2,
        changes=changes,
        cause={"stage": "backend", "pass": long},
        reason=long,
        first_bad="javascript:alert(1)",
        hardware=long,
        runs=[side],
    )
    with engine.begin() as connection:
        record_action(connection, 2, "comment", "dry_run", "triage", long)
        record_action(connection, 2, "label", "done", long, long)
    failed_job(engine, Job(long, "issues", 2), long, 1)
    page.set_viewport_size(PHONE)
    kernel = site.page("/kernels").select_one(".name a")["href"].removeprefix(".")
    for path in [
        "/",
        "/reports/2",
        "/activity",
        f"/digests/{WEEK}",
        f"/?q={text}&target={text}",
        "/kernels",
        kernel,
    ]:
        page.goto(site.url + path)
        assert "<script>alert(1)</script> [a](javascript:alert(1)) {{7*7}}" in page.text_content("main")
        assert page.locator("script, main img, [onerror], [href^='javascript']").count() == 0
        assert page.evaluate(SIDEWAYS) == 0, path


def test_the_browser_refuses_a_script_that_did_get_into_a_page(browser, examples):
    page = browser.new_page()
    page.goto(examples.url)
    with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        page.evaluate(
            "document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))"
        )
    assert page.evaluate("window.ran") is None
    page.close()


def downloads(page):
    """Each file of the page's reruns, by the name under which the browser saves it."""
    files = {}
    for link in page.locator(".run .files a").all():
        with page.expect_download() as started:
            link.click()
        files[started.value.suggested_filename] = started.value.path().read_text()
    return files


def test_from_a_real_runner_to_the_reports_page_and_its_files(page, site, bot, github, tmp_path):
    body = fence(STENCIL, "cpp") + fence("$ hipcc --offload-arch=gfx90a -O3 -c stencil.hip")
    number = bot.triaged("[AMDGPU] More register spills on gfx90a", body)
    github.comment(number, "/reproduce good=14 bad=15", by="maintainer")
    bot.settle()
    artifact = finish_on_real_runner(github, max(github.runs), tmp_path, 14, 15)
    bot.settle()

    page.goto(f"{site.url}/reports/{number}")
    expect(page.locator("#facts .badge").first).to_have_text("reproduced")
    expect(page.locator(".kernels .differs").first).to_contain_text("→")
    files = downloads(page)
    assert files == {path.name: path.read_text() for path in artifact.iterdir() if path.suffix != ".json"}
    assert all(".amdhsa_kernel" in files[name] for name in ("good.s", "bad.s"))


def test_a_bare_command_gives_the_table_to_the_reply_the_page_and_the_digest(
    page, site, bot, github, tmp_path
):
    code = "#if __clang_major__ > 14\n#error it is broken\n#endif\nint x;"
    body = fence(code, "c") + fence("$ clang -fopenmp -c a.c\na.c:2:2: error: it is broken")
    number = bot.triaged("[OpenMP] Fails to compile", body)
    github.comment(number, "/reproduce", by="maintainer")
    bot.settle()
    finish_on_real_runner(github, max(github.runs), tmp_path, 14, 15, 19)
    bot.settle()

    assert "**Reproduced:** Shows on 15 and 19; not on 14." in "".join(github.own_comments(number))
    page.set_viewport_size(PHONE)
    page.goto(f"{site.url}/reports/{number}")
    expect(page.locator("#facts")).to_contain_text("shows on 15 and 19; not on 14")
    expect(page.locator(".builds .badge")).to_have_text(["is absent", "shows", "shows"])
    assert page.evaluate(SIDEWAYS) == 0
    bot.wait(minutes=1)
    week = f"{now():%G-W%V}"
    assert "shows on 15 and 19; not on 14" in run_cli("digest", "--week", week).stdout


def test_a_dry_run_shows_the_plan_of_a_new_issues_rerun(page, site, bot, github):
    bot.restart(env=github.app_env | {"TRIAGE_RUNNER_REPOSITORY": RUNNERS, "TRIAGE_DRY_RUN": "1"})
    body = fence("int main(void) { return 0; }", "c") + fence("$ clang -fopenmp -c a.c")
    page.goto(f"{site.url}/reports/{bot.triaged('[OpenMP] clang crashes', body, by='maintainer')}")
    expect(page.locator(".run pre")).to_have_text("clang -fopenmp -c a.c")


def test_a_worse_mode_is_shown_with_its_line_and_the_assembly_as_a_diff(page, site, story, tmp_path):
    title, source = (
        "[OpenMP] 40% slower on gfx90a",
        (ROOT / "tests/runner/device/cases/regions.c").read_text(),
    )
    plan = plan_for(title, fence(source, "c"), bad="19", good_flags="-DPLAIN", bad_flags="-DHOOK")
    story.issue(1, title)
    story.rerun(1, on=2, **rerun(plan, runner_settings(tmp_path, 19)).model_dump())

    page.goto(f"{site.url}/reports/1")
    row = page.locator(".kernels tr", has_text="rows:10")
    expect(row.locator(".badge")).to_have_text("worse")
    expect(row.locator(".differs").first).to_have_text("generic-SPMD → generic")
    expect(page.locator(".kernels thead")).to_contain_text("Waits in loops")
    expect(page.locator(".moved")).to_contain_text("State machine no → yes")
    expect(page.locator(".remarks").first).to_contain_text("hook(weights); at repro.c:14")
    page.get_by_text("Assembly of rows:10, from").click()
    expect(page.locator(".diff ins", has_text="s_swappc_b64").first).to_be_visible()
    expect(page.locator(".diff del").first).to_be_visible()
    expect(page.locator(".diff del", has_text="s_swappc_b64")).to_have_count(0)
    page.set_viewport_size(PHONE)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert (page.evaluate(SIDEWAYS), page.evaluate(CONTRAST)[0] >= 4.5) == (0, True)


def test_a_reruns_files_are_inert_whatever_they_hold_and_are_called(page, site, story):
    story.issue(1)
    story.issue(2)
    script = "<script>alert(1)</script> größer"
    files = [{"name": "good.s", "text": "s_endpgm"}, {"name": "bäd.html", "text": script}]
    story.rerun(1, on=2, attachments=files, reduced={"name": "a.ll.bat", "text": "exit", "command": "llc"})
    page.goto(f"{site.url}/reports/1")
    assert downloads(page) == {"a.ll.bat.txt": "exit", "good.s": "s_endpgm", "b_d.html.txt": script}
    headers = site.get("/reports/1/runs/1-2/bäd.html").headers
    assert (headers["Content-Type"], headers["X-Content-Type-Options"]) == (
        "text/plain; charset=utf-8",
        "nosniff",
    )
    assert headers["Content-Disposition"] == 'attachment; filename="b_d.html.txt"'
    for path in ("1/runs/1-2/bad.log", "1/runs/%00/good.s", "2/runs/1-2/good.s"):
        assert "has this file" in site.page(f"/reports/{path}", 404).text
    story.issue(1, state="unreadable")
    assert site.get("/reports/1/runs/1-2/good.s").status_code == 410


def test_jobs_that_wait_for_the_labeler_or_a_rate_limit_are_shown_with_the_cause(page, site, bot, github):
    bot.triaged(labels=())
    github.retry_after = 60
    github.fail("POST .*/issues/2/labels", "403")
    bot.triaged()
    page.goto(f"{site.url}/activity")
    page.get_by_role("link", name="2 jobs waiting").click()
    expect(page.locator("#waiting .cause")).to_contain_text(["rate limit", "labeler goes first"])
    nothing_failed, limited, labeler = run_cli("jobs").stdout.splitlines()
    assert nothing_failed == "No job has failed."
    assert re.search(r"#2  waits until \d.* UTC  .*rate limit", limited)
    assert re.search(r"#1  waits until \d.* UTC  .*labeler", labeler)


def test_activitys_filters_keep_what_a_digests_count_chose(page, site, story, engine):
    story.issue(1, SLOWER)
    story.event(1, "unlabeled", 2, subject="openmp", by_person=True)
    with engine.begin() as connection:
        for name, on in [("openmp", 1), ("performance", 1), ("offload", 10)]:
            record_action(connection, 1, "label", "done", name, at=day(on))
    page.goto(f"{site.url}/digests/{WEEK}?topic=openmp")
    page.get_by_role("link", name="1 of its labels").click()
    page.get_by_label("Report").fill("1")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url("**number=1*")
    expect(page.locator(".callout")).to_contain_text(f"1 label that people removed in {WEEK} on OpenMP")


def test_failed_jobs_obey_the_filter_and_leave_a_phones_screen_to_the_list(page, site, story, engine):
    story.issue(1, SLOWER)
    with engine.begin() as connection:
        record_action(connection, 1, "label", "done", "openmp")
    for number in range(1, 9):
        failed_job(engine, Job(f"job-{number}", "issues", number), "GitHubError: 502", 8)
    page.set_viewport_size(PHONE)
    for query, failures in {
        "number=2": 1,
        "topic=openmp": 1,
        "kind=label": 0,
        f"week={WEEK}": 0,
        "": 8,
    }.items():
        page.goto(f"{site.url}/activity?{query}")
        assert page.locator("#failures li").count() == failures, query
    expect(page.locator(".actions > li")).to_be_in_viewport()
    page.get_by_role("link", name="8 failed jobs").click()
    expect(page.locator("#failures h2")).to_be_in_viewport()


def test_the_table_of_open_issues_fits_a_phone_on_the_dashboard_and_in_a_mail(page, site, story):
    story.issue(1, SLOWER, took(20))
    page.set_viewport_size(PHONE)
    overflow = "t => t.offsetWidth - t.parentElement.querySelector('h2').offsetWidth"
    page.goto(f"{site.url}/digests/{WEEK}")
    assert page.locator("table.counts").evaluate(overflow) <= 0
    page.goto("about:blank")
    page.set_content(render_digest(story.digest(), "html", settings_with()))
    assert page.locator("table.counts").evaluate(overflow) <= 0


def test_a_rerun_that_says_nothing_does_not_replace_a_verdict(page, site, story, engine):
    story.issue(1)
    story.rerun(1, on=2)
    story.rerun(1, on=3, verdict="cannot_run")
    with engine.begin() as connection:
        for on, status in enumerate(["failed", "cancelled"], 4):
            fields = {"number": 1, "requester": "maintainer", "plan": Plan(), "created_at": day(on)}
            save_run(connection, StoredRun(id=status, status=status, **fields))
    page.goto(f"{site.url}/reports/1")
    assert page.locator("#facts .badge").all_inner_texts() == ["reproduced"]


def test_a_pasted_address_finds_the_open_reports_and_those_of_unknown_state(page, site, story):
    for number, state in enumerate(["open", None, "closed"], 1):
        story.issue(number, body=f"Bisected to {CULPRIT[:9]}.", state=state)
    page.goto(site.url)
    page.get_by_label("State").select_option("open")
    page.get_by_label("Search").fill(f"https://github.com/llvm/llvm-project/commit/{CULPRIT}/#diff-0a1b2c3")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=*")
    assert page.locator(".reports .state").all_inner_texts() == ["state unknown", "open"]


def test_the_keyboard_copies_the_real_backport_command(page, site, story):
    story.issue(1, body=f"Bisected to {CULPRIT}.", closed=3)
    story.course(1)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for path, beside in [("/reports/1", ".branches"), (f"/digests/{WEEK}", ".task")]:
        page.goto(site.url + path)
        page.evaluate("navigator.clipboard.writeText('')")
        expect(page.locator(beside)).to_contain_text("Mind the pressure")
        page.locator(f"{beside} a").last.focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Copied")).to_be_focused()
        assert page.evaluate("navigator.clipboard.readText()") == f"/cherry-pick {FIX}"


def test_a_report_leads_to_its_own_culprit_and_to_its_kernel_under_any_name(page, site, story):
    blame = f"The regression was introduced by {CULPRIT} and #200000."
    story.issue(1, SLOWER, f"{blame} The kernel `_ZN3lbm7collideIfEEvPT_` is slower.")
    story.issue(2, SLOWER, "The regression was introduced by #200000. The GPU kernel `collide` is slower.")
    for link, reports in [(CULPRIT[:10], 1), ("lbm::collide<float>", 2)]:
        page.goto(f"{site.url}/reports/1")
        page.locator("#facts").get_by_role("link", name=link, exact=True).click()
        page.wait_for_selector("#timeline")
        assert page.locator("#timeline .title").count() == reports


def test_each_report_links_to_its_own_tracker_and_only_an_example_is_called_invented(
    page, site, story, engine
):
    with engine.begin() as connection:
        make_room_for_examples(connection)
    trackers = {1: {"author": EXAMPLE_AUTHOR}, 2: {}, 3: {"tracker": "ROCm/aomp"}}
    ours = "https://github.com/llvm/llvm-project"
    links = {
        1: [],
        2: [f"{ours}/issues/2", f"{ours}/commit/{FIX}"],
        3: ["https://github.com/ROCm/aomp/issues/3"],
    }
    for number, fields in trackers.items():
        story.issue(number, body=f"Fixed by {FIX}.", **fields)
        page.goto(f"{site.url}/reports/{number}")
        assert page.locator("a[href^=http]").evaluate_all("all => all.map(a => a.href)") == links[number]
        assert ("invented" in page.inner_text("body")) == (number == 1)


def test_charts_draw_only_the_pairs_that_a_report_sets_against_each_other(page, site, story):
    wanted = {
        672: [],
        6625: ["507.3 µs", "653.6 µs", "9,571 ns", "12.33 µs"],
        219778: ["0.297 ms", "0.376 ms"],
    }
    for case in map(json.loads, (ROOT / "tests/data/cases.jsonl").read_text().splitlines()):
        if case["number"] in wanted:
            story.issue(case["number"], case["title"], case["body"])
            page.goto(f"{site.url}/reports/{case['number']}")
            figures = page.locator("#timings .figure").all_inner_texts()
            assert [figure for figure in figures if "×" not in figure] == wanted.pop(case["number"])
    assert not wanted
