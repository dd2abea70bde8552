"""A report as weighted terms in separate channels, each of which is compared on its own."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bot.extract.document import Document
from bot.history.similar.words import IDENTIFIER, initials, stems
from bot.llvm.crash_match import is_telling
from bot.llvm.line_kinds import kind_of
from bot.model.facts import Crash, Facts
from bot.triage.understand import Understanding

# Raise this when a term comes to mean something else: stored terms are then made again, and stored label
# models retire. For a change in which lines give terms, the reader's version has every report read again.
TERMS_VERSION = 2

HASH_BITS = 24
TERM = np.dtype([("id", "<u4"), ("weight", "<f2")])
Terms = NDArray[np.void]  # of TERM, by rising id
Ids = NDArray[np.uint32]
Floats = NDArray[np.float32]

_CODE_TOKEN = re.compile(r"[A-Za-z_][\w.]*|\d+|\.\.\.|::|->|\[\[|[^\s\w]")
_TITLE_WEIGHT = 2
_PASTED_WEIGHT = 0.7
_FRAMES_AS_WORDS = 8
_MAX_FACTS = 20
_AREAS = {"openmp": "OpenMP", "cuda": "CUDA", "amdgpu": "AMDGPU"}
_MAX_PROSE = 8000
_MAX_CODE = 2500
_MAX_MESSAGES = 2500
_MAX_LINE = 500
_SHORTEST_LINK = len("z/abcd")

# Of no use to a search, though they are messages or source: a driver's last words, `clang -v`'s search
# paths, a build's configuration, a module's preamble, and Alive2's tally.
_SAME_EVERYWHERE = re.compile(
    r"""
      PLEASE | Program\ arguments | Stack\ dump | diagnostic\ msg | command\ failed | Preprocessed\ source
    | Compiler\ returned | Program\ terminated | core\ dumped | unable\ to\ execute | Exception\ Code
    | parser\ at\ end\ of\ file | errors?\ generated | in\ compound\ statement | current\ parser\ token
    | \(in-process\) | search\ (?:starts|list) | ignoring\ (?:nonexistent|duplicate) | ^\ /\S+$
    | -cc1\ (?:-triple|version) | -D(?:CMAKE|LLVM)_ | ^--\ [A-Z]
    | target\ datalayout | ^attributes\ \# | ^! | ^;\ (?:ModuleID|Function\ Attrs) | ^source_filename
    | \d\ (?:\S+\ transformations|Alive2\ errors)
    """,
    re.VERBOSE,
)
_WHEREABOUTS = re.compile(r"https?://\S+|(?:[/\\][\w.+-]+){2,}[/\\]|0x[0-9a-fA-F]+")


class Channel(IntEnum):
    """The numbers are stored."""

    WORDS = 0
    CODE = 1
    FRAMES = 2
    ASSERTION = 3
    CAUSE = 4
    COMMIT = 5
    KERNEL = 6
    APPLICATION = 7
    TARGET = 8
    PASS = 9
    TOPIC = 10
    SLOWDOWN = 11


# Those before it are compared as texts, by their cosine. From it on, one shared term is a match.
FIRST_FACT = Channel.CAUSE


def term_id(channel: int, term: str) -> int:
    """The channel in the high bits, and a hash below."""
    return channel << HASH_BITS | zlib.crc32(term.encode(), channel) & ((1 << HASH_BITS) - 1)


def channels_of(ids: Ids) -> Ids:
    return ids >> np.uint32(HASH_BITS)


def locate(ids: Ids, vocabulary: Ids) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The places of those `ids` that a sorted vocabulary has, and which they are."""
    places = np.searchsorted(vocabulary, ids)
    known = places < len(vocabulary)
    known[known] = vocabulary[places[known]] == ids[known]
    return places[known], known


@lru_cache(maxsize=1)  # The search and the label model ask for the same report's.
def terms_of(understood: Understanding) -> Terms:
    code, messages = _code_and_messages(understood.document)
    crash = understood.facts.crash or Crash()
    channels: dict[Channel, Mapping[str, float]] = {
        Channel.WORDS: _words(understood.document, code, messages, crash),
        Channel.CODE: code_terms(code),
        Channel.FRAMES: _by_depth(crash.frames),
        Channel.ASSERTION: message_terms(crash.assertion or ""),
    }
    channels |= {channel: dict.fromkeys(named, 1) for channel, named in _fact_terms(understood).items()}
    return hashed(channels.items())


def hashed(channels: Iterable[tuple[int, Mapping[str, float]]]) -> Terms:
    weights = {
        term_id(channel, term): weight for channel, terms in channels for term, weight in terms.items()
    }
    return np.array(sorted(weights.items()), TERM)


def _fact_terms(understood: Understanding) -> dict[Channel, list[str]]:
    facts, topics = understood.facts, understood.topic_names
    culprits = [culprit.key for culprit in facts.with_pulls("culprit")]
    # These link two reports whose texts have nothing in common, as a culprit does.
    causes = [*culprits, *explorer_links(facts), *filter(None, (rerun_site(facts), rerun_onset(facts)))]
    # Good and bad commits say only which build the reporter happened to have.
    cited = [commit.reference.key for commit in facts.commits if commit.role in ("fix", "mention")]
    cited += [pull.reference for pull in facts.pulls]
    named: dict[Channel, Sequence[str]] = {
        Channel.CAUSE: causes,
        Channel.COMMIT: culprits + cited,
        Channel.KERNEL: [kernel.name for kernel in facts.kernels],
        Channel.APPLICATION: [application.name for application in facts.applications],
        Channel.TARGET: [*facts.targets, *facts.inferred_targets],
        Channel.PASS: [facts.crash.pass_name] if facts.crash and facts.crash.pass_name else [],
        Channel.TOPIC: topics,
        Channel.SLOWDOWN: [_AREAS[name] for name in topics if name in _AREAS and facts.symptom == "slowdown"],
    }
    return {channel: [name.lower() for name in names[:_MAX_FACTS]] for channel, names in named.items()}


def explorer_links(facts: Facts) -> list[str]:
    """Compiler Explorer has several hosts for one set of short links."""
    paths = (link.url.split("/", 3)[3] for link in facts.reproducer.links if link.kind == "compiler_explorer")
    return [f"godbolt.org/{path.rstrip('/')}" for path in paths if len(path) >= _SHORTEST_LINK]


def rerun_site(facts: Facts) -> str | None:
    """Where a rerun crashed, and in which pass. A build without symbols may still give its message."""
    crash = facts.rerun_crash or Crash()
    site = next(iter(crash.frames), crash.assertion if is_telling(crash.assertion or "") else None)
    name = crash.pass_name or facts.faulty_pass
    return f"{site} ({name})" if site and name else None


def rerun_onset(facts: Facts) -> str | None:
    """The first build that a rerun found affected, and the pass."""
    name = facts.faulty_pass or (facts.rerun_crash or Crash()).pass_name
    return f"{facts.first_affected} ({name})" if facts.first_affected and name else None


def code_terms(code: str) -> dict[str, float]:
    return _with_pairs([_shape(token) for token in _CODE_TOKEN.findall(code)])


def message_terms(message: str) -> dict[str, float]:
    return _with_pairs(IDENTIFIER.findall(message))


def _frame_term(frame: str) -> str:
    """Debuggers and symbolizers qualify names differently, and agree on the last part."""
    return frame.partition("<")[0].rpartition("::")[2] if frame.endswith(">") else frame.rpartition("::")[2]


def damped(words: Iterable[str]) -> dict[str, float]:
    """Give repeats of a word less weight than its first use."""
    return {word: 1 + math.log(count) for word, count in Counter(words).items()}


def _words(document: Document, code: str, messages: str, crash: Crash) -> dict[str, float]:
    """What the reporter wrote counts for more than what they pasted, where repeats mean nothing."""
    title, prose = _WHEREABOUTS.sub(" ", document.title.text[:_MAX_LINE]), document.prose[:_MAX_PROSE]
    printed = stems("\n".join((messages, *crash.frames[:_FRAMES_AS_WORDS])))
    # Not the likes of `bb12` and `x`, which say nothing of the bug.
    named = [word for word in stems(code) if len(word) > 2 and word.replace("_", "").isalpha()]
    weights: dict[str, float] = defaultdict(float)
    for weight, words in (
        (_TITLE_WEIGHT, stems(title) + initials(title)),
        (1, stems(prose) + initials(prose)),
        (_PASTED_WEIGHT, set(printed)),
        (_PASTED_WEIGHT, set(named)),
    ):
        for word, count in damped(words).items():
            weights[word] += weight * count
    return weights


def _with_pairs(tokens: Sequence[str]) -> dict[str, float]:
    return dict.fromkeys([*tokens, *map(" ".join, pairwise(tokens))], 1)


def _shape(token: str) -> str:
    """Two reductions of one bug differ in their constants and their throwaway names."""
    if token.isdigit():
        return "0"
    return "x" if len(token) <= 2 and token.isalpha() else token


def _by_depth(frames: Sequence[str]) -> dict[str, float]:
    """Give more weight to the frames nearest the crash."""
    return {name: 1 / (1 + depth / 3) for depth, name in enumerate(dict.fromkeys(map(_frame_term, frames)))}


def is_boilerplate(line: str) -> bool:
    return kind_of(line[:_MAX_LINE]) == "banner" or bool(_SAME_EVERYWHERE.search(line[:_MAX_LINE]))


def _code_and_messages(document: Document) -> tuple[str, str]:
    """Replies are left out: they go off topic, and the facts already hold what they add."""
    code: list[str] = []
    messages: list[str] = []  # commands, diagnostics, failed assertions and the like
    for block in document.of_kind("code"):
        if block.source != "body":
            continue
        for whole_line in block.text.split("\n"):
            line = whole_line[:_MAX_LINE]
            kind = kind_of(line)
            # Frames are compared as the crash's signature. The dump's numbered lines name the pass.
            if is_boilerplate(line) or (kind == "frame" and line.lstrip()[1:2] != "."):
                continue
            # Everybody's command line has the same shape, so only its words are compared.
            (code if kind in ("source", None) else messages).append(_WHEREABOUTS.sub(" ", line))
    return "\n".join(code)[:_MAX_CODE], "\n".join(dict.fromkeys(messages))[:_MAX_MESSAGES]
