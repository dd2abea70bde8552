"""The four topics, and a finding that a report belongs to one."""

from typing import Literal, get_args

from bot.model.record import Record

TopicName = Literal["openmp", "cuda", "amdgpu", "performance"]
TOPICS: tuple[TopicName, ...] = get_args(TopicName)


class Topic(Record):
    name: TopicName
    confidence: float
    evidence: tuple[str, ...]
    # True when a `cuda` report is about the NVPTX back end and not the language: LLVM labels them apart.
    nvptx: bool = False
