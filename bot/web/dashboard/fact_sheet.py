"""A report's facts for display, each linked to the words that it was read from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.digest.outline import SYMPTOM_NAMES
from bot.model.cause import STAGE_NAMES
from bot.model.facts import Facts, Resource
from bot.render.figures import quantity, times
from bot.store.mentions import MentionKind
from bot.web.dashboard.highlights import MOST_CHARACTERS, anchor_of

_ROLES = {
    "culprit": "Culprit",
    "good": "Good",
    "bad": "Bad",
    "fix": "Fix",
    "external": "Other projects",
    "mention": "Also named",
}
_PAGES: dict[str, MentionKind] = {"Culprit": "culprit", "Kernels": "kernel", "Applications": "application"}
_HEADINGS = ("Symptom", "Slowdown", *_ROLES.values())


@dataclass(frozen=True)
class SheetLine:
    text: str
    anchor: str | None  # None when the fact was inferred, or came from a rerun
    change: str | None = None  # a commit or pull request of this repository
    guess: str | None = None  # the role that the text only hints at
    page: MentionKind | None = None  # the kind of page that it has


def fact_sheet(facts: Facts, culprits: Sequence[str] = ()) -> dict[str, list[SheetLine]]:
    """`culprits` may add those that a rerun's bisection found."""
    anchors = {
        (place.fact, place.value): anchor_of(place)
        for place in reversed(facts.places)
        if place.start < MOST_CHARACTERS
    }
    if facts.series and (listing := anchors.get(("series", facts.series.points[0].sha))):
        anchors = {("commit", point.sha): listing for point in facts.series.points} | anchors
    guesses: dict[str, str | None] = {one.sha: one.guess for one in facts.commits}
    guesses |= {one.reference: one.guess for one in facts.pulls}
    sheet: dict[str, list[SheetLine]] = {heading: [] for heading in _HEADINGS}
    for heading, text, fact, value in _facts(facts):
        is_ours = fact in ("commit", "pull") and heading != _ROLES["external"]
        change = f"{'#' * (fact == 'pull')}{value}" if is_ours else None
        sheet.setdefault(heading, []).append(
            SheetLine(
                text, anchors.get((fact, str(value))), change, guesses.get(change or ""), _PAGES.get(heading)
            )
        )
    for sha in dict.fromkeys(culprits):
        if not any(named.is_same(sha) for named in facts.culprits):
            sheet["Culprit"].append(SheetLine(sha[:10], None, sha, page="culprit"))
    return {heading: entries for heading, entries in sheet.items() if entries}


def _facts(facts: Facts) -> Iterator[tuple[str, str, str, object]]:
    """For each line: its heading, its text, and the `fact` and `value` of its `Place`."""
    if facts.symptom:
        yield "Symptom", SYMPTOM_NAMES[facts.symptom], "symptom", facts.symptom
    if facts.is_regression:
        yield "Symptom", "regression", "regression", "true"
    if facts.slowdown:
        read_as = "slowdown" if "slowdown" in facts.corrected else "timing"
        yield "Slowdown", times(facts.slowdown), read_as, facts.slowdown
    for side in ("good", "bad"):
        for release in facts.releases(side):
            yield _ROLES[side], f"LLVM {release}", "version", release.partition(".")[0]
    yield from ((_ROLES[one.role], one.sha[:10], "commit", one.sha) for one in facts.commits)
    yield from ((_ROLES[one.role], f"PR {one.number}", "pull", one.number) for one in facts.pulls)
    if facts.stage:
        yield "Stage", STAGE_NAMES[facts.stage], "stage", facts.stage
    if facts.faulty_pass:
        yield "Pass", facts.faulty_pass, "pass", facts.faulty_pass
    yield from (("Closes", f"#{number}", "closes", number) for number in facts.closes)
    yield from (("Targets", target, "target", target) for target in facts.targets)
    yield from (("Targets", f"{target} (inferred)", "target", target) for target in facts.inferred_targets)
    yield from (("Targets", triple, "triple", triple) for triple in facts.triples)
    yield from (("GPUs", gpu, "gpu", gpu) for gpu in facts.gpus)
    yield from (("Kernels", kernel.name, "kernel", kernel.name) for kernel in facts.kernels)
    yield from (("Applications", one.name, "application", one.name) for one in facts.applications)
    yield from (("Resources", _resource(one), "resource", one.name) for one in facts.resources)
    if crash := facts.crash:
        told = filter(None, [crash.assertion, crash.pass_name, *crash.frames[:1]])
        yield from (("Crash", text, "crash", text) for text in told)
    if commands := [place for place in facts.places if place.fact == "command"]:
        yield "Reproducer", "commands" if commands[1:] else "a command", "command", commands[0].value
    for place in facts.places:
        if place.fact == "source":  # its value is a file name or a language, where one is known
            yield "Reproducer", f"{place.value} source".removeprefix("None "), place.fact, place.value
        elif place.fact in ("repository", "link"):
            yield "Reproducer", place.value.removeprefix("https://"), place.fact, place.value


def _resource(resource: Resource) -> str:
    figures = (quantity(value) for value in (resource.before, resource.after) if value is not None)
    return f"{resource.name} {' → '.join(figures)}"
