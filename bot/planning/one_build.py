"""Whether one build is enough to judge a complaint about a figure."""

from bot.model.expectation import Complaint, ExpectedFigure
from bot.model.facts import Facts
from bot.model.plan import Plan
from bot.model.rerun_facts import RerunFacts


def with_figure_alone(plan: Plan, facts: Facts, said: RerunFacts) -> Plan:
    """It is where the report claims no regression, or gives the figure and no build to compare with."""
    expect = plan.expect
    if not isinstance(expect, ExpectedFigure) or plan.builds.compares_flags:
        return plan
    complaints = tuple(_with_values(one, facts) for one in expect.complaints)
    is_regression = facts.culprits or facts.names_side("good") or facts.is_regression or said.title_compares
    has_both_values = not plan.builds.good and any(one.good_value is not None for one in complaints)
    # A report that shows the code, or builds a whole application, may mention a figure only in passing.
    shows_code = plan.attempts[-1].origin == "listing" and not any(one.in_title for one in complaints)
    is_vague = shows_code or (plan.sources.repository and not expect.kernels)
    if (
        is_vague
        or (is_regression and not has_both_values)
        or not any(one.is_judged_alone for one in complaints)
    ):
        return plan
    alone = expect.model_copy(update={"complaints": complaints, "stands_alone": True})
    return plan.with_attempts(
        *(one.model_copy(update={"expect": alone}) if one.expect == expect else one for one in plan.attempts)
    )


def _with_values(complaint: Complaint, facts: Facts) -> Complaint:
    """Several values may be of several kernels or flags, so then none is taken."""
    given = {(one.before, one.after) for one in facts.resources if one.name == complaint.figure and one.after}
    if len(given) != 1:
        return complaint
    [(good, bad)] = given
    return complaint.model_copy(update={"value": bad, "good_value": None if good == bad else good})
