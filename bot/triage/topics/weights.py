"""Decides a report's topics by weighing its evidence. It needs no history."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from bot.extract.document import Document
from bot.model.facts import Facts
from bot.model.topic import TOPICS, Topic, TopicName
from bot.triage.topics.evidence import (
    Evidence,
    from_code_quality,
    from_context,
    from_facts,
    from_measuring,
    from_paths,
    from_words,
    zones_of,
)

HOLDS = 0.5
_MAX_CONFIDENCE = 0.99
_MAX_SHOWN = 4
_ACCESS_REQUEST = re.compile(
    r"commit (?:access|rights|privileges)|request(?:ing)? (?:for )?(?:triage|write) access"
)
# Their speed is not that of generated code.
_DEVELOPER_TOOL = re.compile(
    r"\b(?:clang-(?:tidy|format|scan-deps)|clangd|lldb|lld|analyzer|tablegen|llvm-lit|pre-?merge"
    r"|website)\b|\bperformance-[a-z]+-"
)
_FAILURE = re.compile(
    r"\b(?:illegal|invalid|miscompil\w+|errors?|broken|wrong|incorrect\w*|unsupported|undefined"
    r"|fail(?:ure|ed|s)?\b(?! to))"
)
_CHORE = re.compile(
    r"(?:\W{0,3}\[[^\[\]]{1,30}\]){0,6}(?:[\w/]{1,20}:)?\W{0,3}"
    r"(?:add|support|implement|document|deprecate|rename|refactor|clean|port|migrate|expose"
    r"|remove (?:the )?(?:legacy|old|unused))\b"
)
_PAPERWORK = re.compile(
    r"release[ -]?notes?|\bthe \S+ notes\b"
    r"|\b(?:docs?|documentation|typos?|wording|rst|changelog|readme|user'?s? guide)\b"
)
_SIZE = re.compile(r"\b(?:(?:code|binary|object|file|stack)[ -](?:size|usage)|memory (?:us|consum)\w+)")
_CUDA_TAG = re.compile(r"^cuda|[\[/]cuda|cuda[\]/]|cuda and|and cuda")
_OTHER_BACK_END = re.compile(
    r"\[(?:x86|aarch64|arm|risc-?v|hexagon|powerpc|ppc|systemz|webassembly|hlsl|directx|spir-?v)"
)


def weigh_topics(document: Document, facts: Facts, culprit_paths: Sequence[str] = ()) -> tuple[Topic, ...]:
    """Every topic with any evidence. One holds from a confidence of `HOLDS` on."""
    zones = zones_of(document)
    if _ACCESS_REQUEST.search(zones.title):
        return ()
    evidence = [
        *from_words(zones),
        *from_facts(facts, zones),
        *from_context(zones, facts),
        *from_paths(culprit_paths, 0.6, "the culprit changes"),
    ]
    if facts.paths:
        by_words = [item for item in evidence if item.topic == "performance" or item.in_title]
        evidence = [*from_paths(facts.paths, 0.97, "changes"), *by_words]
    if any(item.topic == "amdgpu" and "hip" in item.text for item in evidence):  # AOMP compiles HIP too
        evidence = [item for item in evidence if not (item.topic == "openmp" and item.platform)]
    held = {name for name in TOPICS if _chance(item for item in evidence if item.topic == name) >= HOLDS}
    failure = _is_failure(facts, zones.title, evidence)
    if not (failure or _CHORE.match(zones.title) or _SIZE.search(zones.title)):
        evidence += from_measuring(zones)
        # A GPU back-end report in which nothing fails is most often about the code that comes out.
        evidence += from_code_quality(zones, 0.3 if held & {"amdgpu", "cuda"} and not facts.paths else 0.16)
    evidence = [
        replace(item, weight=item.weight * _kept(item, held, facts, document.title.lower, failure))
        for item in evidence
    ]
    topics = (_topic(name, [item for item in evidence if item.topic == name]) for name in TOPICS)
    return tuple(topic for topic in topics if topic.confidence > 0)


def _kept(item: Evidence, held: set[TopicName], facts: Facts, title: str, failure: bool) -> float:
    """How much of its weight a clue keeps, given what else the report is about."""
    if item.topic == "performance":
        is_compile_time = facts.symptom == "slow_compile" or (
            failure and facts.headline and facts.headline.phase == "compile"
        )
        if is_compile_time or _DEVELOPER_TOOL.search(title) or _PAPERWORK.search(title):
            return 0.1
        if not failure:
            return 1
        return 0.6 if item.in_title else 0.3
    if item.topic == "openmp":
        return 0.4 if "openacc" in title and "omp" not in item.text and "openmp" not in item.text else 1
    if "openmp" in held:
        return _kept_beside_openmp(item, facts, title)
    if item.text.startswith("nvvm") and "mlir" in title:  # a dialect, which has its own maintainers
        return 0.4
    # HIP borrows CUDA's keywords, and its users compare with CUDA.
    if item.topic == "cuda" and "amdgpu" in held and not item.nvptx and not _CUDA_TAG.search(title):
        return 0.45 if item.in_title else 0.25
    return 0.5 if _OTHER_BACK_END.search(title) and not item.in_title else 1


def _is_failure(facts: Facts, title: str, evidence: Sequence[Evidence]) -> bool:
    """Whether something breaks. A failure that the body mentions in passing yields to a title about speed."""
    if facts.symptom == "slowdown":
        return False
    if _FAILURE.search(title) or facts.crash:
        return True
    if any(place.fact == "symptom" and place.source == "title" for place in facts.places):
        return True
    about_speed = any(item.topic == "performance" and item.in_title for item in evidence)
    return facts.symptom is not None and not about_speed


def _kept_beside_openmp(item: Evidence, facts: Facts, title: str) -> float:
    """Weigh a GPU less in an OpenMP report, because offload always runs on some GPU."""
    if item.topic == "cuda":
        if not item.platform:
            return 1 if item.in_title else 0.7
        return (1 if _CUDA_TAG.search(title) else 0.3) if item.in_title else 0.15
    if item.in_title:
        return 1
    on_both_vendors = any(target.startswith("sm_") for target in (*facts.targets, *facts.inferred_targets))
    return (0.5 if item.platform else 1) * (0.6 if on_both_vendors else 1)


def _chance(evidence: Iterable[Evidence]) -> float:
    """The probability that at least one clue is right, assuming that they are independent."""
    return 1 - math.prod(1 - item.weight for item in evidence)


def _topic(name: TopicName, evidence: list[Evidence]) -> Topic:
    evidence.sort(key=lambda item: -item.weight)
    return Topic(
        name=name,
        confidence=round(min(_chance(evidence), _MAX_CONFIDENCE), 2),
        evidence=tuple(item.text for item in evidence[:_MAX_SHOWN]),
        nvptx=_chance(item for item in evidence if item.nvptx)
        > _chance(item for item in evidence if not item.nvptx),
    )
