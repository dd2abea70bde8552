"""A past week's facts, from the stored ones: each fact's places tell which reply gave it."""

from collections.abc import Collection

from bot.model.decision import Rerun
from bot.model.facts import Facts, Reproducer, Versions
from bot.triage.findings import apply_rerun

_SYMPTOMS = {"symptom", "timing", "crash"}
_REPRODUCER = {"source", "command", "repository", "link"}


def facts_before(
    facts: Facts, later_replies: Collection[int], later_rerun: Rerun | None, rerun: Rerun | None
) -> Facts:
    """Without what only the later replies and the later rerun told. `rerun` is the newest before them."""
    if later_rerun:
        facts = _without_rerun(facts, later_rerun)
    if later_replies:
        facts = _without_replies(facts, {f"comment:{reply}" for reply in later_replies})
    return apply_rerun(facts, rerun)


def _without_rerun(facts: Facts, rerun: Rerun) -> Facts:
    written = {place.value for place in facts.places if place.fact == "commit"}
    commits = tuple(one for one in facts.commits if one.sha != rerun.first_bad or one.sha in written)
    is_measured = rerun.ratio and facts.slowdown == round(rerun.ratio, 3)
    slowdown = None if is_measured and facts.headline not in facts.timings else facts.slowdown
    unmeasured = dict.fromkeys(("stage", "faulty_pass", "rerun_crash", "first_affected"))
    return facts.model_copy(update={"commits": commits, "slowdown": slowdown, **unmeasured})


def _without_replies(facts: Facts, sources: set[str]) -> Facts:
    """Only the facts that a digest shows or asks for."""
    kept = tuple(place for place in facts.places if place.source not in sources)
    gone = {(one.fact, one.value) for one in facts.places} - {(one.fact, one.value) for one in kept}
    gone_kinds = {fact for fact, _ in gone} - {place.fact for place in kept}
    if not gone:
        return facts
    ratios = (
        [("timing", str(facts.headline.ratio)), ("slowdown", str(facts.slowdown))] if facts.headline else []
    )
    good, bad = (
        tuple(major for major in majors if ("version", major) not in gone)
        for _, majors in facts.llvm_versions
    )
    update = {
        "commits": tuple(one for one in facts.commits if ("commit", one.sha) not in gone),
        "pulls": tuple(one for one in facts.pulls if ("pull", str(one.number)) not in gone),
        "targets": tuple(one for one in facts.targets if ("target", one) not in gone),
        "inferred_targets": () if "gpu" in gone_kinds else facts.inferred_targets,
        "llvm_versions": Versions(good=good, bad=bad),
        "timings": tuple(one for one in facts.timings if ("timing", str(one.ratio)) not in gone),
        "resources": tuple(one for one in facts.resources if ("resource", one.name) not in gone),
        "series": None if "series" in gone_kinds else facts.series,
        "slowdown": None if gone.intersection(ratios) else facts.slowdown,
        "places": kept,
    }
    if not any(place.fact in _SYMPTOMS for place in kept) and gone_kinds & _SYMPTOMS:
        update["symptom"] = None
    if not any(place.fact in _REPRODUCER for place in kept) and gone_kinds & _REPRODUCER:
        update |= {"reproducer": Reproducer(), "has_reproducer": False}
    then = facts.model_copy(update=update)
    has_sides = then.names_side("good") and then.names_side("bad")
    is_told = (
        then.culprits or then.blamed_reviews or has_sides or any(one.fact == "regression" for one in kept)
    )
    return then.model_copy(update={"is_regression": facts.is_regression and bool(is_told)})
