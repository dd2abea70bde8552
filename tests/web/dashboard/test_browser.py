"""The dashboard in headless Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

from bot.model.decision import Match
from bot.store.actions import record_action
from bot.store.inbox import Job
from tests.digest.stories import WEEK, reply
from tests.support.harness import failed_job
from tests.support.needs import need_program

PAGES = ["/", "/reports/900012", "/reports/900022", "/activity", "/digests", "/digests/last", "/reports/1"]
PAGES += [
    "/culprits",
    "/culprits/4c7e19a",
    "/kernels/collide",
    "/applications/babelstream",
    "/digests/last/new",
]
PHONE = {"width": 340, "height": 700}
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


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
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
