"""What a performance report still lacks."""

from bot.model.decision import Missing, Rerun
from bot.model.facts import Facts


def missing_facts(facts: Facts, rerun: Rerun | None) -> tuple[Missing, ...]:
    # A missed optimisation is shown by its code; nobody needs it timed.
    shown_by_code = facts.has_reproducer and facts.symptom != "slowdown" and not facts.is_regression
    has_numbers = (
        facts.timings or facts.resources or facts.series or facts.slowdown or (rerun and rerun.ratio)
    )
    has_versions = facts.culprits or (
        facts.names_side("bad") and (facts.names_side("good") or not facts.is_regression)
    )
    needs: dict[Missing, object] = {
        "numbers": has_numbers or shown_by_code,
        "versions": has_versions or shown_by_code,
        "reproducer": facts.has_reproducer or (rerun and rerun.verdict == "reproduced"),
    }
    return tuple(need for need, met in needs.items() if not met)
