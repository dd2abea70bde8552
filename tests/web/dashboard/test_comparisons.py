"""The page of comparisons, and a kernel's chart."""

from types import SimpleNamespace

from bot.jobs.comparisons.observations import take_in
from bot.model.clock import now
from bot.model.plan import Plan
from bot.model.result import KernelFigures
from bot.model.suite import KeptCase, SuitePlan, SuiteResult, change_of_figures
from bot.store.erasure import erase_issue
from bot.store.kept_cases import keep_from_a_file
from bot.store.runs import StoredRun, save_run

HOSTILE = "<script>alert(1)</script>"


def test_the_example_has_a_comparison_that_leads_to_a_chart(examples):
    latest = examples.page("/comparisons").select_one("section")
    assert "began to spill" in latest.text and latest.select("a[href$='kernels/softmax']")
    dots = examples.page("/kernels/softmax").select_one(".figures svg").select("circle title")
    assert [dot.text.split()[-1] for dot in dots] == ["72", "72", "80"]
    assert "Changed on main this week" in examples.words("/digests/this", "main")


def test_a_kernel_that_no_report_names_has_a_page_until_its_issue_is_deleted(site, engine):
    case = KeptCase(id="file-5", number=5, title=HOSTILE, plan=Plan())
    good, bad = ([KernelFigures(name=f"relax<{HOSTILE}>", vgprs=vgprs)] for vgprs in (8, 16))
    result = SuiteResult(
        good="19", bad=HOSTILE, compilers=("a", "b"), cases=[change_of_figures(5, good, bad)]
    )
    with engine.begin() as connection:
        keep_from_a_file(connection, case, now())
        fields = {"kind": "nightly", "number": 0, "requester": "", "status": "done", "created_at": now()}
        run = StoredRun(id="n-0", plan=SuitePlan(cases=[case]), comparison=result, **fields)
        save_run(connection, run)
    take_in(SimpleNamespace(engine=engine), run, run.plan)
    for path in ("/comparisons", "/kernels/relax"):
        page = site.page(path)
        assert HOSTILE in page.text and not page.select("main script")
    with engine.begin() as connection:
        erase_issue(connection, 5, "deleted")
    assert "relax" not in site.page("/comparisons").text and site.get("/kernels/relax").status_code == 404
