import json
import re

import pytest
from bs4 import BeautifulSoup

from bot.model.decision import Match, Rerun
from bot.model.facts import Facts, Kernel, Place, Point, Series, Timing
from bot.model.plan import Plan
from bot.model.report import Report
from bot.model.result import Result, Run
from bot.model.text import normalize
from bot.store.reports import load_report, save_report
from bot.store.runs import StoredRun, save_run
from bot.triage.findings import apply_rerun
from bot.triage.understand import understand
from bot.web.dashboard.charts import bars_of, series_chart
from bot.web.dashboard.comments import comment_html
from bot.web.dashboard.fact_sheet import fact_sheet
from bot.web.dashboard.highlights import MOST_CHARACTERS, mark_line, mark_text
from bot.web.dashboard.kernels import MAX_DIFF_LINES, assembly_diff, kernel_table
from tests.digest.stories import CULPRIT, SLOWER, WEEK, day, reply, took
from tests.support.needs import shared


def test_each_fact_leads_to_its_words_in_the_title_the_body_or_a_reply(site, story):
    body = "Ünï &amp; 😀\r\n\r\n```\r\n_Z7collidePf\r\n```\r\nThat kernel is slower on an MI300X."
    story.issue(1, f"{SLOWER} on gfx942", body, comments=(reply(2, f"Bisected to {CULPRIT}."),))
    page = site.page("/reports/1")
    evidence = {
        link.get("aria-label", link.text).split()[0]: page.find(id=link["href"][1:]).text
        for link in page.select("#facts .evidence")
    }
    assert evidence.items() >= {"gfx942": "gfx942", "MI300X": "MI300X", CULPRIT[:10]: CULPRIT}.items()
    assert page.select_one("#text pre").text == "_Z7collidePf" and "```" not in page.text


def test_a_report_that_no_worker_has_seen_has_its_labels_and_says_what_is_unknown(site, story):
    story.issue(1)
    assert re.search("backend:AMDGPU .* gfx90a in the title", site.words("/reports/1", "#labels"))
    assert "Culprit none known Rerun none yet" in " ".join(
        one.text for one in site.page("/reports/1").select("dt, dd")
    )
    assert "not been looked for yet" in site.words("/reports/1", "#similar")


def test_a_correction_replaces_the_chart_and_one_ratio_is_drawn_once(site, story):
    story.issue(1, f"{SLOWER}, 2x slower", took(20))
    story.issue(2, SLOWER, took(20), comments=(reply(2, "/triage slowdown=3x"),))
    assert site.words("/reports/1", "#timings .badge") == "2.00×"
    assert site.words("/reports/2", "#timings .badge") == "3.00×"


def test_a_rerun_shows_its_cause_its_small_test_and_its_assembly(site, story):
    story.issue(1)
    story.rerun(
        1,
        on=2,
        cause={"stage": "backend", "pass": "si-fold-operands", "commands": ["$BAD/bin/llc a.ll"]},
        reduced={"name": "reduced.ll", "text": "define void @f() <b>", "command": "llc reduced.ll"},
        attachments=[{"name": "bad.s", "text": "v_mov_b32 v0, 0"}],
        first_bad=CULPRIT,
    )
    words = site.words("/reports/1", ".run")
    for shown in ("back end, in the pass si-fold-operands", "@f() <b>", "v_mov_b32", "$BAD/bin/llc"):
        assert shown in words
    assert f"{CULPRIT[:10]} from a rerun" in site.words("/reports/1", "#facts")
    assert "in the back end, pass si-fold-operands" in site.words(f"/digests/{WEEK}")


def test_a_measured_slowdown_is_not_called_the_reporters(site, story, engine):
    story.issue(1, SLOWER)
    story.issue(2, SLOWER, took(20))
    for number in (1, 2):
        story.rerun(number, on=2, ratio=2.0)
    with engine.begin() as connection:  # as triage does after a rerun
        stored = load_report(connection, 1)
        facts = apply_rerun(stored.facts, Rerun(verdict="reproduced", ratio=2.0))
        save_report(connection, stored.report, facts, stored.topics)
    assert "2.00× from a rerun" in site.words("/reports/1", "#facts")
    assert "from a rerun" not in site.words("/reports/2", "#facts")


def test_a_recheck_does_not_replace_the_reruns_verdict(site, story, engine):
    story.issue(1)
    story.rerun(1, on=2)
    story.recheck(1, "gone", on=9)
    gone = Result(verdict="not_reproduced", kind="crash", reason="it compiles")
    fields = {"number": 1, "requester": "", "status": "done", "plan": Plan(), "created_at": day(9)}
    with engine.begin() as connection:
        save_run(connection, StoredRun(id="later", kind="recheck", result=gone, **fields))
    assert site.words("/reports/1", "#facts .badge") == "reproduced"
    assert "seems fixed with LLVM 22" in site.words("/reports/1", ".byline")


def test_a_report_lists_the_later_ones_and_says_when_there_are_more(site, story):
    story.issue(1)
    linked = {"similar": [Match(number=1, score=1, linked=True, reasons=("same crash",))]}
    for number in range(2, 24):
        story.issue(number, context=linked)
    words = site.words("/reports/1", "#later")
    assert "the newest 20 of 22" in words and "#23 open same crash" in words


def test_overlapping_places_keep_the_text_whole():
    spans = [("series", 0, 8), ("commit", 2, 4), ("timing", 6, 99)]
    places = [Place(fact=fact, value="", source="title", start=start, end=end) for fact, start, end in spans]
    assert [(piece.text, piece.facts) for piece in mark_line("aabbccddee", "title", places)] == [
        ("aa", ("series",)),
        ("bb", ("series", "commit")),
        ("cc", ("series",)),
        ("dd", ("series", "timing")),
        ("ee", ("timing",)),
    ]


def test_a_huge_text_is_cut_and_says_so():
    *_, last = mark_text("x" * (MOST_CHARACTERS + 1500), "body", ())
    assert last.pieces[0].text == "[… and 1,500 more characters]"


def test_real_reports_lose_no_text_and_have_no_dead_evidence_link():
    def without_fences(text):
        return "".join(re.sub(r"(?m)^ {0,3}(```|~~~).*", "", text).split())

    for line in shared("data/history.jsonl").read_text().split("\n")[:-1:30]:
        issue = json.loads(line)
        report = Report(title=issue["title"], body=issue["body"][:MOST_CHARACTERS])
        facts = understand(report).facts
        passages = [passage.pieces for passage in mark_text(report.body, "body", facts.places)]
        shown = "\n".join("".join(piece.text for piece in pieces) for pieces in passages)
        assert without_fences(shown) == without_fences(normalize(report.body))
        passages.append(mark_line(report.title, "title", facts.places))
        anchors = {None, *(piece.anchor for pieces in passages for piece in pieces)}
        assert {entry.anchor for entries in fact_sheet(facts).values() for entry in entries} <= anchors


def test_bars_start_at_zero_and_a_stated_ratio_is_drawn_against_one():
    timings = [Timing(before=2, after=8, ratio=4), Timing(before=50, after=40, unit="GB/s", ratio=1.25)]
    bars = bars_of(
        Facts(timings=[*timings, Timing(ratio=2, name="_Z1fv")], kernels=[Kernel(symbol="_Z1fv", name="f")])
    )
    assert [(pair.before, pair.after) for pair in bars] == [(25, 100), (100, 80), (50, 100)]
    assert [pair.caption for pair in bars] == ["Run", "Run", "f"]


@pytest.mark.parametrize(("step", "levels"), [(2, [1.5, 4]), (None, [3])])
def test_a_series_has_a_level_on_each_side_of_its_change_point(step, levels):
    points = [Point(sha=f"abcdef{index}", value=value) for index, value in enumerate([1, 2, 4, 4])]
    chart = series_chart(Series(points=points, step=step))
    assert [level.value for level in chart.levels] == levels
    heights = [chart.zero - dot.y for dot in chart.dots]
    assert heights == [heights[0] * point.value for point in points]
    assert step is None or chart.dots[1].x < chart.levels[1].left < chart.dots[2].x


def test_the_kernel_table_has_the_figures_that_are_known_and_changes_first():
    same = {"name": "same", "registers": 8}
    bad = Run(toolchain="19", outcome="ok", kernels=[same, {"name": "new", "registers": 40}])
    good = Run(toolchain="18", role="good", outcome="ok", kernels=[same])
    table = kernel_table(Result(verdict="inconclusive", kind="slowdown", reason="", runs=[bad, good]))
    assert table.headings == ["Registers"]
    assert [(row.name, row.cells) for row in table.rows] == [("new", [[None, 40]]), ("same", [[8, 8]])]


def test_the_diff_marks_other_instructions_and_not_other_registers():
    good = "k:\n\tv_mov_b32 v1, s[2:3] ; a comment\n\tglobal_load_dword v1\n\ts_branch .LBB0_1\n\t.p2align 6"
    bad = "k:\n\tv_mov_b32 v7, s[4:5]\n\tflat_load_dword v1\n\ts_branch .LBB0_2"
    (hunk,) = assembly_diff(good, bad).hunks
    assert [(sign, line.split()[0]) for sign, line in hunk if sign != " "] == [
        ("-", "global_load_dword"),
        ("+", "flat_load_dword"),
    ]
    assert assembly_diff("\tmov.u32 %r1, %r2;", "\tmov.u32 %r9, %r3;").hunks == []
    assert assembly_diff(good, "\ts_nop 0\n" * (MAX_DIFF_LINES + 1)).is_cut


def test_runs_without_a_result_say_where_they_stand(site, story, engine):
    story.issue(1)
    with engine.begin() as connection:
        for on, status, problem in [(1, "failed", "The runner went away."), (2, "queued", None)]:
            fields = {
                "number": 1,
                "requester": "maintainer",
                "plan": Plan(builds={"good": "18", "bad": "19"}),
            }
            save_run(
                connection, StoredRun(id=status, status=status, problem=problem, created_at=day(on), **fields)
            )
    assert re.search(
        "queued.*No result yet.*18 against 19.*failed.*went away", site.words("/reports/1", ".run")
    )


def test_a_comment_cannot_bring_markup_pictures_or_odd_links():
    markdown = (
        "<b>b</b> ![i](https://example.org/i.png) [j](javascript:x) [d](data:image/png;x)\n\n|a|\n|-:|\n|1|"
    )
    page = BeautifulSoup(comment_html(markdown), "html.parser")
    assert not page.select("b, img, [style]") and page.td.text == "1"
    assert [link["href"] for link in page("a")] == ["https://example.org/i.png"]
