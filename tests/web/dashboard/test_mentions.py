"""The pages of culprits, kernels and applications."""

from urllib.parse import urljoin

import pytest

from bot.model.change import Change, Changes
from tests.digest.stories import CULPRIT, FIX, PICKED, SLOWER, WEEK, day, took

LONG = "ns::" + "very_long_name_" * 30 + "kernel"


def timeline(site, path):
    return [int(link["href"].rpartition("/")[2]) for link in site.page(path).select("#timeline .title")]


def test_a_culprits_page_has_its_reports_in_order_of_time_however_they_spell_it(site, story):
    story.issue(1, SLOWER, f"{took(30)} Bisected to {CULPRIT} (#200000).", opened=3)
    story.issue(2, body=f"Bisected to {CULPRIT[:7]}.", opened=1)
    story.issue(3, body="The regression was introduced by #200000.", opened=2)
    story.issue(4, body=f"Could it be {CULPRIT}? I have not bisected.")
    story.rerun(1, on=4, reason="takes thrice as long")
    for name in (CULPRIT, CULPRIT[:7], "pr200000", "200000"):
        assert timeline(site, f"/culprits/{name}") == [2, 3, 1]
    words = site.words(f"/culprits/{CULPRIT}")
    assert (
        "3.00×" in words and "reproduced takes thrice as long" in words and "branches are not known" in words
    )
    assert site.words("/culprits", ".subjects .lead, .subjects .name") == f"3 reports {CULPRIT[:10]}"
    assert site.words("/?q=PR+200000", ".subject") == f"Everything about the culprit {CULPRIT[:10]}"


def test_two_commits_that_begin_alike_have_a_page_each(site, story):
    other = CULPRIT[:7] + "f" * 33
    for number, sha in enumerate([CULPRIT, other, CULPRIT[:7]], 1):
        story.issue(number, body=f"Bisected to {sha}.")
    assert (timeline(site, f"/culprits/{CULPRIT}"), timeline(site, f"/culprits/{other}")) == ([1, 3], [2, 3])


def test_the_fix_and_a_missing_backport_show_until_it_is_picked(site, story):
    story.issue(1, body=f"The kernel `_Z7collidePf` crashes. Bisected to {CULPRIT}.", closed=3)
    story.course(1)
    pages = ["/reports/1", f"/culprits/{CULPRIT}", "/kernels/collide"]
    for path in pages:
        words = site.words(path, ".fate")
        assert (
            FIX[:10] in words and "release/20.x backport missing" in words and f"/cherry-pick {FIX}" in words
        )
        assert f"Lacks {FIX[:10]} Mind the pressure" in words
    assert all("backport missing" in site.words(path) for path in ("/", "/culprits"))
    assert site.listed('q="backport missing"') == [1]
    story.course(1, backported=True)
    for path in pages:
        assert f"release/20.x fixed by {PICKED[:10]} fixed" in site.words(path, ".fate")
    assert not any("backport missing" in site.words(path) for path in ["/", "/culprits", *pages])
    assert site.listed('q="backport missing"') == []


def test_each_kernel_and_application_on_a_report_leads_to_its_page(site, story):
    symbol = f"_ZN2ns{len(LONG) - 4}{LONG[4:]}Ev"
    story.issue(1, SLOWER, f"In XSBench, the kernels `{symbol}` and `_ZN3VecdvEf.kd` are slower. {took(20)}")
    story.issue(2, SLOWER, f"xsbench is slower. {took(15)}")
    story.rerun(2, on=2, changes=[{"kernel": "Vec::operator/:7", "figure": "vgprs", "good": 1, "bad": 2}])
    links = site.page("/reports/1").select("#facts a[href*='/kernels/'], #facts a[href*='/applications/']")
    led_to = {link.text.lower(): timeline(site, urljoin("/reports/1", link["href"])) for link in links}
    assert led_to == {LONG: [1], "vec::operator/": [1, 2], "xsbench": [1, 2]}
    assert site.words(f"/kernels/{symbol}", "h1") == LONG
    assert site.words("/applications", ".subjects .lead") == "2 reports"


def test_a_blamed_pull_request_has_its_stored_title_and_leads_to_its_reports(site, story):
    story.pull(200, "[AMDGPU] Cluster more loads", merged=1)
    story.issue(300, body="The regression was introduced by https://github.com/llvm/llvm-project/pull/200.")
    assert site.words("/culprits/pr200", "h1") == "PR 200 [AMDGPU] Cluster more loads"
    assert site.page("/reports/200").select_one(".subject a")["href"] == "../culprits/pr200"
    story.pull(201, "[AMDGPU] Cluster fewer loads", merged=2)
    assert not site.page("/reports/201").select(".subject")


def test_a_report_without_a_date_is_placed_by_its_number(site, story):
    for number, date in enumerate([day(1), None, day(3), day(2), None], 1):
        story.issue(number, body=f"Bisected to {CULPRIT}.", created_at=date)
    assert timeline(site, f"/culprits/{CULPRIT}") == [1, 2, 4, 3, 5]


def test_a_rerun_links_what_it_found_and_nothing_links_to_a_page_that_is_not_there(site, story):
    found = {
        "runs": [{"toolchain": "19", "outcome": "ok", "kernels": [{"name": "relax:7"}, {"name": "same"}]}],
        "changes": [{"kernel": "relax:7", "figure": "vgprs", "good": 1, "bad": 2}],
    }
    reruns = [("reproduced", CULPRIT), ("reproduced", FIX[:12]), ("inconclusive", FIX)]
    for number, (verdict, first_bad) in enumerate(reruns, 1):
        story.issue(number)
        story.rerun(number, on=2, verdict=verdict, first_bad=first_bad, **found)
    story.pull(4, "[AMDGPU] Mend a crash", f"The regression was introduced by {PICKED}.", merged=1)

    def pages(path, within):
        links = site.page(path).select_one(within).select("a[href*='/culprits/'], a[href*='/kernels/']")
        return {urljoin(path, link["href"]) for link in links}

    assert pages("/reports/1", "#reruns") == {f"/culprits/{CULPRIT}", "/kernels/relax"}
    assert timeline(site, "/kernels/relax") == [1, 2]
    assert pages("/reports/3", "main") == set()
    assert pages("/?show=all", "main") == pages(f"/digests/{WEEK}", "main") == {f"/culprits/{CULPRIT}"}


@pytest.mark.parametrize(
    ("words", "culprits"),
    [
        ("{sha} (#200000)", 1),
        ("#200000 (`{sha}`)", 1),
        ("{sha} / https://github.com/llvm/llvm-project/pull/200000", 1),
        ("PR 200000 (merged as {sha})", 1),
        ("{sha} and #200000", 2),
        ("{sha}. A second regression was introduced by #200000", 2),
    ],
)
def test_a_hash_and_a_pull_request_are_one_culprit_only_if_the_text_says_so(site, story, words, culprits):
    story.issue(1, body=f"The regression was introduced by {words.format(sha=CULPRIT)}.")
    story.issue(2, body="The regression was introduced by #200000.")
    assert len(site.page("/culprits").select(".subjects li")) == culprits
    assert timeline(site, f"/culprits/{CULPRIT}") == ([1, 2] if culprits == 1 else [1])
    assert bool(site.page(f"/digests/{WEEK}").select(".group")) == (culprits == 1)


def test_github_overrules_a_report_that_pairs_a_hash_with_another_pull_request(site, story):
    found = [
        Change(reference=CULPRIT, sha=CULPRIT, pull=7, upstream=True),
        Change(reference="#200000", sha=FIX, pull=200000),
    ]
    body = f"The regression was introduced by {CULPRIT} (#200000)."
    for context in ({"changes": Changes(resolved=found)}, None):  # triaged, and then stored again
        story.issue(1, body=body, context=context)
        assert set(site.words("/culprits", ".subjects .name").split()) == {CULPRIT[:10], FIX[:10]}


def test_a_kernel_has_one_page_with_or_without_its_namespace_and_template_arguments(site, story):
    kernels = ["_ZN3lbm7collideIfEEvPT_", "_ZN3lbm7collideIdEEvPT_", "collide", "_ZN3lbm4mainEv", "main"]
    for number, kernel in enumerate(kernels, 1):
        story.issue(number, SLOWER, f"Function Name: {kernel}")
    for name in ("collide", "lbm::collide", "lbm::collide<float>", kernels[1]):
        assert timeline(site, f"/kernels/{name}") == [1, 2, 3]
        assert site.words(f"/kernels/{name}", "h1") == "lbm::collide"
    listed = site.words("/kernels", ".subjects .lead, .subjects .name")
    assert listed == "3 reports lbm::collide 1 report lbm::main"

    story.issue(6, SLOWER, "Function Name: _ZN3sph7collideEv")
    assert timeline(site, "/kernels/sph::collide") == [3, 6]
    assert timeline(site, "/kernels/collide") == [1, 2, 3, 6]
    assert site.words("/kernels/collide", "h1") == "collide"


def test_reports_that_share_only_a_name_like_foo_are_on_no_page_together(site, story):
    for number, kernel in enumerate(["foo", "_Z3fooPf", "_Z3fooIdEvPT_"], 1):
        story.issue(number, SLOWER, f"Function Name: {kernel}")
    for name in ("foo", "_Z3fooPf", "foo<double>"):
        assert site.get(f"/kernels/{name}").status_code == 404
    assert "foo" in site.words("/reports/1", "#facts")
    for path in ("/reports/1", "/kernels", "/?q=foo"):
        assert not site.page(path).select("a[href*='kernels/foo']")


def test_an_applications_page_has_its_reports_however_they_name_it(site, story):
    bodies = ["x264 is slower.", "SPEC's 525.x264_r is slower.", "```\n$ ./x264 in.y4m\n```"]
    for number, body in enumerate([*bodies, "See https://github.com/someone/openmp-target."], 1):
        story.issue(number, SLOWER, body)
    assert timeline(site, "/applications/x264") == [1, 2, 3]
    assert site.words("/applications", "#total") == "1 application"
