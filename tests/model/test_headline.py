from bot.model.headline import is_about_compile_time, ratio_of
from bot.model.report import Report
from bot.triage.understand import understand


def test_the_compilers_time_in_a_crash_report_is_not_ranked_with_run_times():
    body = "The compile time went from 10 minutes to 15 minutes, too."
    facts = understand(Report(title="[AMDGPU] llc crashes after the spill change", body=body)).facts
    assert (facts.symptom, ratio_of(facts), is_about_compile_time(facts)) == ("crash", 1.5, True)
