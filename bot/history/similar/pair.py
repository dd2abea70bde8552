"""Two reports side by side, and the measures of what they share."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bot.extract.document import Document
from bot.history.similar.ranking import Ranked
from bot.history.similar.terms import Channel, Floats, Ids, code_terms, is_boilerplate, term_id
from bot.history.similar.words import GENERAL_STEMS, IDENTIFIER, TITLE_TAGS, stem, stems
from bot.llvm.crash_match import crash_sites, is_same_function, is_telling, message_of, same_message
from bot.llvm.crashes import read_crash
from bot.model.facts import Crash, Facts
from bot.model.report import Report

_MAX_TITLE = 500
_MAX_PROSE = 2000
_MAX_SOURCE = 2500
_MAX_TEXT = 20_000
_QUOTABLE = 25
# With 3,000 reports, this is the rarity of a word that one in five has.
_UNCOMMON = 0.2
# `slp-vectorizer` and `shape.from_extents` each name one thing.
_NAME = re.compile(r"\b[A-Za-z_]\w\w+(?:(?:[-.]|::)\w+)*")
_PLACE_OR_HASH = re.compile(r"\S*/\S+/\S*|\S+\.(?:cpp|h|inc)\b|\b[0-9a-f]{7,}\b|\S*linux\S*|\brv(?:32|64)\w*")
_ERROR = re.compile(r"(?:rror|atal) {0,4}: +(.{10,200})")
_FILE_AND_LINE = r"(?P<file>\w{1,60}\.(?:cpp|h|inc))(?::|\(|#L)(?P<line>\d{1,6})"
_FAILED_AT = (
    re.compile(rf"(?:Assertion failure|UNREACHABLE executed) at (?:\S{{0,300}}[/\\])?{_FILE_AND_LINE}"),
    re.compile(rf"[/\\ ]{_FILE_AND_LINE}: [^\n]{{0,1000}}Assertion"),
)
# Reporters tell these apart loosely: a backend's fatal error is a crash, and fails the build.
_SAME_TROUBLE = {"build_failure": "crash", "slow_compile": "hang"}


@dataclass(frozen=True)
class ReportParts:
    """The parts of one report that are compared, each computed on first use."""

    report: Report
    facts: Facts

    @property
    def crash(self) -> Crash:
        return self.facts.crash or Crash()

    @property
    def passes(self) -> list[str]:
        """The pass that a rerun found, and the pass that the crash dump names."""
        return [name for name in (self.facts.faulty_pass, self.crash.pass_name) if name]

    @cached_property
    def sites(self) -> list[str]:
        return crash_sites(self.crash.frames)

    @cached_property
    def text(self) -> str:
        return f"{self.report.title[:_MAX_TITLE]}\n{self.report.body[:_MAX_TEXT]}"

    @cached_property
    def message(self) -> str:
        """The failed assertion or fatal error, which some give in the title alone. Empty if there is none."""
        message = self.crash.assertion or (read_crash(self.report.title[:_MAX_TITLE]) or Crash()).assertion
        return message if message and is_telling(message) else ""

    @cached_property
    def place(self) -> tuple[str, str] | None:
        """The source file and the line of the assertion that it quotes."""
        matches = (pattern.search(self.text) for pattern in _FAILED_AT if self.facts.crash)
        return next(((found["file"], found["line"]) for found in matches if found), None)

    @property
    def is_raised_in_header(self) -> bool:
        """An assertion in a public header, such as a failed cast's, has callers all over the compiler."""
        file = self.place and re.escape(self.place[0])
        return bool(file and re.search(rf"include[/\\]\S{{0,100}}\b{file}", self.text))

    @property
    def first_error(self) -> str | None:
        """Later errors mostly follow from the first."""
        return next(filter(is_telling, (found[1].strip() for found in _ERROR.finditer(self.text))), None)

    @cached_property
    def code(self) -> list[str]:
        """The terms of its source files, without commands or logs."""
        text = "\n".join(source.text[:_MAX_TEXT] for source in self.facts.reproducer.sources)[:_MAX_TEXT]
        own = "\n".join(line for line in text.split("\n") if not is_boilerplate(line))
        return list(code_terms(own[:_MAX_SOURCE]))

    @cached_property
    def subject(self) -> list[str]:
        """The title's names, without its tags, paths and hashes."""
        return _NAME.findall(_PLACE_OR_HASH.sub(" ", TITLE_TAGS.sub("", self.report.title[:_MAX_TITLE])))

    @cached_property
    def setting(self) -> set[str]:
        """The stems that name the platform or belong to the error message, and so name no construct."""
        facts, tags = self.facts, TITLE_TAGS.match(self.report.title[:_MAX_TITLE])
        names = (*facts.targets, *facts.gpus, *(application.name for application in facts.applications))
        return set(stems(" ".join((tags[0] if tags else "", self.crash.assertion or self.message, *names))))

    @cached_property
    def opening(self) -> str:
        prose = Document.of(self.report.model_copy(update={"comments": ()})).prose
        return f"{self.report.title[:_MAX_TITLE]} {prose[:_MAX_PROSE]}"


@dataclass(frozen=True)
class Pair:
    new: ReportParts
    old: ReportParts
    ranked: Ranked
    rarity_of: Callable[[Ids], Floats]

    def rarities(self, channel: Channel, terms: Collection[str]) -> Floats:
        return self.rarity_of(np.array([term_id(channel, term) for term in terms], np.uint32))

    def cosine(self, channel: Channel, ours: Collection[str], theirs: Collection[str]) -> float:
        """Of two sets of terms, in which the rare ones count most."""
        shared, one, other = (
            float(np.square(self.rarities(channel, terms)).sum())
            for terms in ({*ours} & {*theirs}, {*ours}, {*theirs})
        )
        return shared / (one * other) ** 0.5 if shared else 0

    @property
    def message(self) -> str:
        """The shorter of the two, which is the part that both have."""
        return min(filter(None, (self.new.message, self.old.message)), key=len, default="")

    @cached_property
    def has_same_message(self) -> bool:
        new, old = self.new, self.old
        if new.message and old.message:
            return same_message(new.message, old.message)
        # People also quote a message in a sentence, without the words around it that a compiler prints.
        return len(self.message) >= _QUOTABLE and self.message in (old if new.message else new).text

    @cached_property
    def shared_sites(self) -> list[str]:
        return [ours for ours in self.new.sites if any(is_same_function(ours, one) for one in self.old.sites)]

    @property
    def has_other_symptom(self) -> bool:
        symptoms = (self.new.facts.symptom, self.old.facts.symptom)
        return len({_SAME_TROUBLE.get(symptom, symptom) for symptom in symptoms if symptom}) > 1

    @property
    def has_other_crash(self) -> bool:
        new, old = self.new, self.old
        if new.sites and old.sites:
            return not self.shared_sites
        return bool(new.message and old.message and not self.has_same_message)

    @property
    def has_other_rerun_message(self) -> bool:
        """One function raises many errors: every "Cannot select" has the same stack."""
        ours, theirs = (message_of(parts.facts.rerun_crash or Crash()) for parts in (self.new, self.old))
        return bool(ours and theirs and not same_message(ours, theirs))

    @property
    def has_other_cause(self) -> bool:
        """Whether the two differ in their culprit, their crashing pass, or what reruns found."""
        both = (self.new.facts, self.old.facts)
        findings = (
            [facts.stage for facts in both],
            [facts.rerun_crash.frames[:1] for facts in both if facts.rerun_crash],
            [parts.crash.pass_name for parts in (self.new, self.old)],
        )
        # A hash and a pull request may be one change, so each is compared with its own kind.
        ours, theirs = ({one.key for one in facts.with_pulls("culprit")} for facts in both)
        is_comparable = {key.startswith("#") for key in ours} & {key.startswith("#") for key in theirs}
        has_other_culprit = bool(is_comparable) and ours.isdisjoint(theirs)
        has_other_finding = any(len({*filter(None, found)}) > 1 for found in findings)
        return has_other_culprit or has_other_finding or self.has_other_rerun_message

    @property
    def is_alike(self) -> bool:
        """Whether the texts are closer than a shared subject explains, and the failures do not differ."""
        return self.ranked.stands_out and not (
            self.has_other_symptom or self.has_other_crash or self.has_other_cause
        )

    def telling(self, names: Collection[str]) -> dict[str, set[str]]:
        """Those names that could be a construct's, each with its stems."""
        empty = GENERAL_STEMS | self.new.setting | self.old.setting
        found = {
            name: {stem(word) for word in IDENTIFIER.findall(name) if stems(word)} - empty for name in names
        }
        return {name: parts for name, parts in found.items() if parts}

    def named_among(self, names: Collection[str], words: set[str]) -> list[str]:
        """The telling and uncommon `names` whose every stem is one of `words`, each in one spelling."""
        found: dict[frozenset[str], str] = {}
        for name, parts in self.telling(names).items():
            is_new = not any(parts <= known for known in found)
            if is_new and parts <= words and self.rarities(Channel.WORDS, parts).max() >= _UNCOMMON:
                found[frozenset(parts)] = name
        # "Tail" adds nothing to "musttail".
        whole = [name.lower() for name in found.values()]
        return [name for name in found.values() if sum(name.lower() in other for other in whole) == 1]
