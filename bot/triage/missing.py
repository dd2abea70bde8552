"""What a complaint of slowness still lacks. Other reports are asked for nothing."""

from bot.model.decision import Missing, Rerun
from bot.model.facts import Facts


def missing_facts(facts: Facts, rerun: Rerun | None) -> tuple[Missing, ...]:
    # A missed optimization is shown by its code, and a miscompilation by its output.
    if facts.symptom != "slowdown" or not facts.is_complaint or (rerun and rerun.verdict == "reproduced"):
        return ()
    names_a_change = facts.culprits or facts.blamed_reviews or facts.guessed_culprits or facts.shas("fix")
    has_a_baseline = (
        facts.names_side("good") or facts.guessed_versions.good or len(facts.llvm_versions.bad) > 1
    )
    compares_settings = not facts.names_side("bad") and any(timing.before for timing in facts.timings)
    needs: dict[Missing, object] = {
        # With a reproducer, a rerun measures them.
        "numbers": facts.timings or facts.resources or facts.series or facts.slowdown or facts.has_reproducer,
        "versions": not facts.is_regression or names_a_change or has_a_baseline or compares_settings,
        "reproducer": facts.has_reproducer,
    }
    return tuple(need for need, met in needs.items() if not met and need not in facts.may_offer)
