"""Deciding a report's topics by weighing its evidence. It needs no history."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bot.extract.document import Document
from bot.extract.facts import Facts
from bot.extract.gpus import architecture_of
from bot.labels.clues import CLUES, PATHS
from bot.labels.topic import TOPICS, Topic, TopicName
from bot.labels.zones import Zones, zones_of

HOLDS = 0.5
_MAX_CONFIDENCE = 0.99
_MAX_SHOWN = 4
_HOUSEKEEPING = re.compile(
    r"commit (?:access|rights|privileges)|request(?:ing)? (?:for )?(?:triage|write) access"
)


@dataclass(frozen=True)
class _Evidence:
    topic: TopicName
    weight: float
    text: str
    platform: bool = False
    nvptx: bool = False
    in_title: bool = False


def decide_topics(document: Document, facts: Facts, culprit_paths: Sequence[str] = ()) -> tuple[Topic, ...]:
    zones = zones_of(document)
    if _HOUSEKEEPING.search(zones.title):
        return ()
    evidence = [
        *_from_words(zones),
        *_from_facts(facts),
        *_from_paths(culprit_paths, 0.6, "the culprit changes"),
    ]
    if facts.paths:
        by_words = [item for item in evidence if item.topic == "performance" or item.in_title]
        evidence = [*_from_paths(facts.paths, 0.97, "changes"), *by_words]
    evidence = [replace(item, weight=item.weight * _discount(item, evidence, facts)) for item in evidence]
    topics = (_topic(name, [item for item in evidence if item.topic == name]) for name in TOPICS)
    return tuple(topic for topic in topics if topic.confidence >= HOLDS)


def _from_words(zones: Zones) -> Iterator[_Evidence]:
    """Each clue counts once, where it weighs most. Prose that returns to it counts for more."""
    for clue in CLUES:
        places = (
            (clue.title, zones.title, "in the title"),
            (clue.prose, zones.prose, "in the text"),
            (clue.code, zones.code, "in the code or output"),
        )
        for weight, text, where in sorted(places, key=lambda place: -place[0]):
            if weight and (match := clue.pattern.search(text)):
                if text is zones.prose and clue.pattern.search(text, match.end()):
                    weight += (1 - weight) * weight / 2
                words = " ".join(match[0].strip('[]"').split())[:60]
                yield _Evidence(
                    clue.topic, weight, f"{words} {where}", clue.platform, clue.nvptx, text is zones.title
                )
                break


def _from_facts(facts: Facts) -> Iterator[_Evidence]:
    hardware: dict[TopicName, str] = {}
    for name in facts.gpus:
        if target := architecture_of(name):
            hardware.setdefault("amdgpu" if target.startswith("gfx") else "cuda", name)
    for topic, name in hardware.items():
        in_title = any(place.source == "title" and place.value == name for place in facts.places)
        weight = 0.8 if in_title and topic == "amdgpu" else 0.45
        yield _Evidence(topic, weight, name, platform=True, in_title=in_title)
    if facts.crash and (name := facts.crash.pass_name or ""):
        if name.startswith(("AMDGPU", "amdgpu", "SI ", "GCN")):
            yield _Evidence("amdgpu", 0.8, f"crashes in {name}")
        elif name.startswith(("NVPTX", "nvptx", "NVVM")):
            yield _Evidence("cuda", 0.8, f"crashes in {name}", nvptx=True)
    if "slowdown" in facts.corrected and facts.slowdown and facts.symptom != "slow_compile":
        yield _Evidence("performance", 0.97, "a maintainer gave the slowdown", in_title=True)
    elif facts.slowdown and facts.timings and facts.timings[0].phase == "run":
        yield _Evidence("performance", 0.7, f"a slowdown of {facts.slowdown:.2f}×")
    if any(figure.before not in (None, figure.after) for figure in facts.resources):
        yield _Evidence("performance", 0.5, "register or occupancy figures that changed")


def _from_paths(paths: Sequence[str], most: float, verb: str) -> Iterator[_Evidence]:
    """By the share of the changed files. Tests count only when nothing else changed."""
    paths = [path for path in paths if not re.search(r"/(?:test|unittests|docs)/", path)] or paths
    for topic, pattern, nvptx in PATHS:
        # The offload runtime's plugins are named after GPUs, but belong to OpenMP.
        matching = [
            p
            for p in paths
            if pattern.search(p) and (topic != "cuda" or not p.startswith(("offload/", "openmp/")))
        ]
        if matching:
            weight = most * min(1, 2 * len(matching) / len(paths))
            yield _Evidence(topic, weight, f"{verb} {matching[0]}", nvptx=nvptx)


def _discount(item: _Evidence, evidence: Sequence[_Evidence], facts: Facts) -> float:
    """How much of its weight a clue keeps, given what else the report is about."""
    if item.topic == "performance":
        if facts.symptom == "slow_compile":
            return 0.1
        return 0.4 if facts.symptom not in (None, "slowdown") and not item.in_title else 1
    if item.topic == "openmp":
        return 1
    others = {topic: _combined([e for e in evidence if e.topic == topic]) for topic in ("openmp", "amdgpu")}
    if others["openmp"] >= HOLDS:
        if item.in_title:
            return 0.4 if item.platform and item.topic == "cuda" and "cuda in" not in item.text else 1
        return 0.15 if item.platform and item.topic == "cuda" else 0.4 if item.platform else 0.8
    # HIP borrows CUDA's keywords, and its users compare with CUDA.
    if item.topic == "cuda" and others["amdgpu"] >= HOLDS and not item.in_title and not item.nvptx:
        return 0.25
    return 1


def _combined(evidence: Sequence[_Evidence]) -> float:
    return 1 - math.prod(1 - item.weight for item in evidence)


def _topic(name: TopicName, evidence: list[_Evidence]) -> Topic:
    evidence.sort(key=lambda item: -item.weight)
    back_end = _combined([item for item in evidence if item.nvptx])
    return Topic(
        name=name,
        confidence=round(min(_combined(evidence), _MAX_CONFIDENCE), 2),
        evidence=tuple(item.text for item in evidence[:_MAX_SHOWN]),
        nvptx=back_end > _combined([item for item in evidence if not item.nvptx]),
    )
