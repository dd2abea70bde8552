"""The one ratio that lists show for a report."""

from bot.model.facts import Facts

GRAVEST_FIRST = ("wrong_result", "crash", "hang")


def is_about_compile_time(facts: Facts) -> bool:
    """Decided by the headline timing, or by the symptom if there is no timing."""
    if facts.symptom in GRAVEST_FIRST:
        return bool(facts.headline and facts.headline.phase == "compile")
    telling = facts.headline if facts.headline in facts.timings else next(iter(facts.timings), None)
    return telling.phase == "compile" if telling else facts.symptom == "slow_compile"


def ratio_of(facts: Facts) -> float | None:
    """The report's headline figure, which may be of compile time."""
    if facts.slowdown or "slowdown" in facts.corrected:
        return facts.slowdown
    return facts.timings[0].ratio if facts.timings and is_about_compile_time(facts) else None
