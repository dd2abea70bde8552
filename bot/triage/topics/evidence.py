"""Gathers the evidence for each topic from a report's words, facts and files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bot.extract.document import Document
from bot.llvm.gpu_products import maker_of
from bot.llvm.paths import TOPIC_PATH_PATTERNS
from bot.model.facts import Facts
from bot.model.topic import TopicName
from bot.triage.topics.clues import BENCHMARK, CLUES, CODE_QUALITY, MEASURED, Clue

_SUPPORTING_FILE = re.compile(r"/(?:test|unittests|docs)/|^utils/bazel/|^llvm/utils/gn/")
_LANGUAGE = re.compile(r"\b(?:hip\b|cuda)")
_DEVICE_KEYWORD = re.compile(r"__(?:global|device|shared|host)__")
_LIBRARY = re.compile(r"libc\+\+|\bstd::|\[libc\]")
_WORSE = re.compile(r"(?P<noun>regression)|regress|worse")
# Each maker's topic, and the weight of its card in a title.
_CARDS: dict[str, tuple[TopicName, float]] = {"amd": ("amdgpu", 0.85), "nvidia": ("cuda", 0.6)}
_LISTED_CARD = re.compile(r"(?m)^\W{0,6}(?:gpu|graphics|video)(?: card)?\W{0,3}[:|].*")
_OTHER_PART = re.compile(r"(?m)^\W{0,6}(?:os|ram|memory|cpu|processor)\W{0,3}[:|]")
_GPU_CODE = re.compile(r"gpu|kernels?\b(?!\W{0,3}[:|])|device|offload|shader|cuda|\bhip|rocm|ptx|gfx\d|sm_\d")
_MAX_WORDS = 60
_OPENING = 160  # characters, or about one sentence
# Lines that name a component whether or not it is involved.
_INCIDENTAL = ("frame", "banner", "log", "inventory")
_CHECK_NAME = re.compile(
    r"\b(?:performance|openmp)-(?:\*|(?!critical|sensitive|related|regress)[a-z]+(?:-[a-z]+)+|enum-size)"
)
_LINK_OR_PATH = re.compile(
    r"https?://\S+|(?<!\S)[`(]?(?:/[\w.+-]+){2,}|\b(?:drivers|drm)/\S+|\bamdgpu(?:\.ko|_\w+\.[ch]\b"
    r"| (?:kernel )?(?:driver|module))"
)
_DENIED = re.compile(
    r"(?:\b(?:no|not|without|unrelated to|nothing to do with)|n't)(?: (?:a|an|any|use|using|need|involve"
    r"|affect|real))*"
    r" (?:openmp|cuda|hip|performance|slowdown|slower)\b(?: \w+)?"
)
# A line of code without any of these holds no clue.
_CODE_WORDS = re.compile(r"omp|cu|ptx|nvvm|__[gdhs]|amdg|gfx|hip|gpr|plugininterface|threadidx|[vs]_[a-z]")


@dataclass(frozen=True)
class Zones:
    """In lower case."""

    title: str
    prose: str
    code: str
    body: str  # the prose without the replies, which go off topic
    only_lists_a_card: bool  # among the machine's parts, in a report that never speaks of GPU code


@dataclass(frozen=True)
class Evidence:
    topic: TopicName
    weight: float
    text: str
    in_title: bool = False
    platform: bool = False
    nvptx: bool = False


def from_words(zones: Zones) -> Iterator[Evidence]:
    for topic, clues in CLUES.items():
        seen: list[str] = []
        for clue in clues:
            found = _strongest(topic, clue, zones)
            # "performance" adds nothing to "performance regression".
            if found and not any(found.text.split()[0] in text.split() for text in seen):
                seen.append(found.text)
                yield found


def from_code_quality(zones: Zones, weight: float) -> Iterator[Evidence]:
    """`weight` is that of one word. A word in the title counts twice."""
    titled = CODE_QUALITY.findall(zones.title)
    words = list({word[:5]: word for word in (*titled, *CODE_QUALITY.findall(zones.body))}.values())[:5]
    if words:
        chance = 1 - (1 - weight) ** (len(words) + (bool(titled) and words != ["regression"]))
        yield Evidence("performance", chance, f"speaks of {', '.join(words)}"[:_MAX_WORDS])


def from_measuring(zones: Zones) -> Iterator[Evidence]:
    for pattern, what in ((MEASURED, "a figure"), (BENCHMARK, "a benchmark")):
        if pattern.search(zones.title):
            yield Evidence("performance", 0.45, f"{what} in the title")
        elif pattern.search(zones.body):
            yield Evidence("performance", 0.3, f"{what} in the text")


def from_context(zones: Zones, facts: Facts) -> Iterator[Evidence]:
    """Words that are evidence only together with another word."""
    text = f"{zones.title}\n{zones.prose}"
    if set(_LANGUAGE.findall(text)) == {"hip"} and _DEVICE_KEYWORD.search(f"{text}\n{zones.code}"):
        yield Evidence("amdgpu", 0.5, "device code in HIP", platform=True)
    if facts.symptom is None and (worse := _WORSE.search(zones.title)) and _LIBRARY.search(zones.title):
        yield Evidence("performance", 0.4 if worse["noun"] else 0.5, "a library's operation regressed")


def from_facts(facts: Facts, zones: Zones) -> Iterator[Evidence]:
    in_title = {place.value for place in facts.places if place.source == "title"}
    # A card may be named only to describe a desktop, but not where the complaint is about speed.
    in_text = 0.55 if facts.symptom == "slowdown" else 0.45
    for vendor, name in {maker_of(name): name for name in reversed(facts.gpus)}.items():
        if vendor in _CARDS and not zones.only_lists_a_card:
            topic, titled = _CARDS[vendor]
            yield Evidence(
                topic, titled if name in in_title else in_text, name, name in in_title, platform=True
            )
    failing_pass = (facts.crash.pass_name if facts.crash else None) or ""
    if failing_pass.startswith(("AMDGPU", "amdgpu", "SI ", "GCN")):
        yield Evidence("amdgpu", 0.8, "crashes in a pass of the AMDGPU back end")
    elif failing_pass.startswith(("NVPTX", "nvptx", "NVVM")):
        yield Evidence("cuda", 0.8, "crashes in a pass of the NVPTX back end", nvptx=True)
    if facts.slowdown and "slowdown" in facts.corrected:
        yield Evidence("performance", 0.97, "a maintainer gave the slowdown", in_title=True)
    elif facts.slowdown and facts.timings and facts.timings[0].phase == "run":
        yield Evidence("performance", 0.7, f"a slowdown of {facts.slowdown:.2f}×")
    openers = (place for place in facts.places if place.source == "body" and place.start < _OPENING)
    if any((place.fact, place.value) == ("symptom", "slowdown") for place in openers):
        yield Evidence("performance", 0.45, "the text opens with a slowdown")
    if any(figure.before not in (None, figure.after) for figure in facts.resources):
        yield Evidence("performance", 0.5, "register or occupancy figures that changed")


def from_paths(paths: Sequence[str], most: float, verb: str) -> Iterator[Evidence]:
    """By the share of the changed files. Tests and documents count only when nothing else changed."""
    paths = [path for path in paths if not _SUPPORTING_FILE.search(path)] or paths
    for topic, pattern, nvptx in TOPIC_PATH_PATTERNS:
        if matching := [path for path in paths if pattern.search(path)]:
            weight = most * min(1, 2 * len(matching) / len(paths))
            yield Evidence(topic, weight, f"{verb} {matching[0]}", nvptx=nvptx)


def _strongest(topic: TopicName, clue: Clue, zones: Zones) -> Evidence | None:
    """A clue counts once, where it weighs most. Prose that returns to it counts for more."""
    places = (
        (clue.title, zones.title, "title"),
        (clue.prose, zones.prose, "text"),
        (clue.code, zones.code, "code"),
    )
    for weight, text, where in sorted(places, key=lambda place: -place[0]):
        if weight and text and (match := clue.pattern.search(text)):
            if where == "text" and clue.pattern.search(text, match.end()):
                weight += (1 - weight) * weight / 2
            words = " ".join(match[0].strip("[]").split())[:_MAX_WORDS]
            return Evidence(
                topic, weight, f"{words} in the {where}", where == "title", clue.platform, clue.nvptx
            )
    return None


def zones_of(document: Document) -> Zones:
    prose, code, body = [], [], []
    for line in document.lines:
        lower, block = line.raw.lower(), line.block
        is_prose = block.kind != "code" and block.source != "title"
        is_code = block.kind in ("code", "quote") and _CODE_WORDS.search(lower.replace("comp", ""))
        if (is_prose or is_code) and line.kind not in _INCIDENTAL:
            prose += [lower] * is_prose
            body += [lower] * (is_prose and block.source == "body")
            code += [lower] * bool(is_code)
    title, told, opening = map(_spoken, (document.title.lower, "\n".join(prose), "\n".join(body)))
    rest, cards = _LISTED_CARD.subn("", told)
    if cards and not _GPU_CODE.search(f"{title} {rest}") and _OTHER_PART.search(rest):
        return Zones(title, rest, "\n".join(code), opening, only_lists_a_card=True)
    return Zones(title, told, "\n".join(code), opening, only_lists_a_card=False)


def _spoken(text: str) -> str:
    return _DENIED.sub(" ", _CHECK_NAME.sub(" ", _LINK_OR_PATH.sub(" ", text)))
