"""The kinds of shared cause. A match is linked when one of them holds, and that one is its reason.

To add a kind, write a function from a `Pair` to its reason or None, and list it in `CAUSES`.
Reasons quote the reports, so they are as untrusted as those are.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from bot.history.similar.pair import Pair
from bot.history.similar.terms import Channel, message_terms
from bot.history.similar.words import stems
from bot.llvm.crash_match import is_same_function, same_message
from bot.model.facts import THROWAWAY_KERNEL
from bot.model.references import Reference

_MAX_NAMES = 4
_MAX_QUOTE = 100
# With 3,000 reports, this is the rarity of a term that six of them have.
_RARE = 0.77
# Cosines.
_SAME_CODE = 0.7
_SIMILAR_CODE = 0.5
_SAME_TITLE = 0.5
_SIMILAR_TITLE = 0.4
_NEAR_TITLE = 0.3
_SIMILAR_TEXT = 0.2
# In terms. With fewer, as in an empty `main`, to be alike means nothing.
_ENOUGH_CODE = 30


def same_culprit(pair: Pair) -> str | None:
    return _naming("same culprit", _shared_changes(pair.new.facts.culprits, pair.old.facts.culprits))


def same_fix(pair: Pair) -> str | None:
    return _naming(
        "same fix", _shared_changes(pair.new.facts.references("fix"), pair.old.facts.references("fix"))
    )


def same_stack(pair: Pair) -> str | None:
    if not pair.shared_sites:
        return None
    site, is_close = pair.shared_sites[0], pair.ranked.stands_out
    if pair.has_same_message:
        # A common check that different callers trip is as many bugs.
        is_common = pair.new.is_raised_in_header or pair.old.is_raised_in_header
        signs = (_has_rare_message(pair), is_close and not is_common)
        has_other_callers = min(len(pair.new.sites), len(pair.old.sites)) > 1
        is_one_bug = len(pair.shared_sites) > 1 or (all(signs) if has_other_callers else any(signs))
        return f"same failure in {site}: {pair.message[:_MAX_QUOTE]}" if is_one_bug else None
    # A build without assertions crashes a little later, and says nothing.
    is_same_path = len(pair.shared_sites) > (1 if is_close else 2) and not (
        pair.new.message and pair.old.message
    )
    is_same_top = is_same_function(pair.new.sites[0], pair.old.sites[0])
    return f"both crash in {site}" if is_close + is_same_path + is_same_top >= 2 else None


def same_assertion(pair: Pair) -> str | None:
    """Match by assertion when the stacks cannot be compared, as when a report has none."""
    both, ranked = (pair.new, pair.old), pair.ranked
    if not pair.has_same_message or pair.shared_sites:
        return None
    is_rare = _has_rare_message(pair)
    is_elsewhere = pair.has_other_crash or len({parts.crash.pass_name for parts in both} - {None}) > 1
    if any(parts.is_raised_in_header for parts in both):
        holds = ranked.stands_out and ranked.channels[Channel.TOPIC] > 0 and not is_elsewhere
    else:
        holds = (is_rare and ranked.stands_out) if is_elsewhere else (is_rare or ranked.stands_out)
    return f"same failure: {pair.message[:_MAX_QUOTE]}" if holds else None


def same_line(pair: Pair) -> str | None:
    """One report quotes the assertion, and the other only points at it."""
    for one, other in ((pair.new, pair.old), (pair.old, pair.new)):
        if not one.place or other.message or other.facts.symptom != "crash" or pair.has_other_crash:
            continue
        file, line = one.place
        if re.search(rf"\b{re.escape(file)}(?::|\(|#L){line}\b", other.text) and not one.is_raised_in_header:
            return f"both fail at {file}:{line}"
    return None


def same_error(pair: Pair) -> str | None:
    """For tools that stop with a diagnostic. Many mistakes give one error, so the rest must be close too."""
    both = (pair.new, pair.old)
    if not pair.is_alike or any(
        one.message or one.sites or one.facts.symptom == "wrong_result" for one in both
    ):
        return None
    ours, theirs = pair.new.first_error, pair.old.first_error
    return f"same error: {ours[:_MAX_QUOTE]}" if ours and theirs and same_message(ours, theirs) else None


def same_pass(pair: Pair) -> str | None:
    """The texts must be close too: a pass has many bugs, and may crash on another's bad output."""
    ours, theirs = pair.new.facts, pair.old.facts
    is_same = ours.faulty_pass and ours.faulty_pass == theirs.faulty_pass
    return f"reruns blame the same pass: {ours.faulty_pass}" if is_same and pair.is_alike else None


def same_kernel(pair: Pair) -> str | None:
    names = _shared(*([kernel.name for kernel in parts.facts.kernels] for parts in (pair.new, pair.old)))
    own = [name for name in names if not THROWAWAY_KERNEL.fullmatch(name)]
    # One word, such as `stencil`, names many people's kernels.
    return _naming("same kernel", [name for name in own if pair.is_alike or len(stems(name)) > 1][:1])


def same_construct(pair: Pair) -> str | None:
    """Match by the names in the titles. A single name is too little, as a feature has many bugs."""
    new, old, stands_out = pair.new, pair.old, pair.ranked.stands_out
    has_similar_code = stands_out and pair.ranked.channels[Channel.CODE] >= _SIMILAR_CODE
    if pair.has_other_symptom or pair.has_other_cause or (pair.has_other_crash and not has_similar_code):
        return None
    ours, theirs = ({*stems(" ".join(pair.telling(parts.subject)))} for parts in (new, old))
    names = max(pair.named_among(new.subject, theirs), pair.named_among(old.subject, ours), key=len)
    is_same_symptom = new.facts.symptom is not None and new.facts.symptom == old.facts.symptom
    fewest = 2 if stands_out else 3
    closeness = (_NEAR_TITLE if is_same_symptom else _SIMILAR_TITLE) if stands_out else _SAME_TITLE
    is_close = pair.cosine(Channel.WORDS, ours, theirs) >= closeness
    is_close = is_close and pair.ranked.channels[Channel.WORDS] >= _SIMILAR_TEXT
    is_enough = len(names) >= fewest and not _is_one_phrase(names, new.subject, old.subject)
    return _naming("both are about", names) if is_close and is_enough else None


def same_directive(pair: Pair) -> str | None:
    """An OpenMP construct is in the code, so one title that names it is enough."""
    new, old = pair.new, pair.old
    if not new.facts.symptom or new.facts.symptom != old.facts.symptom or pair.has_other_crash:
        return None
    names = pair.named_among((*new.subject, *old.subject), new.directives & old.directives)
    is_close = names and pair.cosine(Channel.CODE, new.code, old.code) >= _SIMILAR_CODE
    return _naming("same symptom with OpenMP's", names) if is_close else None


def same_reproducer(pair: Pair) -> str | None:
    """One fuzzer's programs all look alike, so it takes nearly a copy."""
    if not pair.is_alike or min(len(pair.new.code), len(pair.old.code)) < _ENOUGH_CODE:
        return None
    is_copy = pair.cosine(Channel.CODE, pair.new.code, pair.old.code) >= _SAME_CODE
    return "nearly the same reproducer" if is_copy else None


def changes_the_construct(pair: Pair) -> str | None:
    """A change is titled for its cause and a report for its symptom, so the report's prose counts too."""
    names = pair.named_among(pair.old.subject, {*stems(pair.new.opening)}) if pair.ranked.stands_out else []
    return _naming("both are about", names) if len(names) >= 2 else None


# For each kind of older report, the most telling first.
CAUSES: dict[str, Sequence[Callable[[Pair], str | None]]] = {
    "issue": (
        same_culprit,
        same_fix,
        same_stack,
        same_assertion,
        same_line,
        same_error,
        same_pass,
        same_kernel,
        same_construct,
        same_directive,
        same_reproducer,
    ),
    "pull": (same_kernel, changes_the_construct),
}


def shared_causes(pair: Pair) -> tuple[str, ...]:
    return tuple(reason for cause in CAUSES[pair.old.report.kind] if (reason := cause(pair)))


def resemblances(pair: Pair) -> tuple[str, ...]:
    """Why a match that has no shared cause was found. Unrelated reports share these too."""
    both = (pair.new.facts, pair.old.facts)
    lines = (
        _naming("same application", _shared(*([one.name for one in facts.applications] for facts in both))),
        _naming("same target", _shared(*((*facts.targets, *facts.inferred_targets) for facts in both))),
        _naming("same pass", _shared(pair.new.passes, pair.old.passes)),
        _naming("same stage", _shared(*([facts.stage or ""] for facts in both))),
    )
    return tuple(filter(None, lines)) or ("similar text only",)


def _is_one_phrase(names: Sequence[str], *titles: Sequence[str]) -> bool:
    """Words that stand together in both titles, as "immediately invoked lambda" does, name one feature."""
    phrase = " ".join(stems(" ".join(names)))
    is_plain = len(names) > 2 and all(name.isalpha() for name in names)
    stemmed = {" ".join(stems(" ".join(title))) for title in titles}
    # Two titles that say nothing else are one title.
    return is_plain and len(stemmed) > 1 and all(phrase in title for title in stemmed)


def _has_rare_message(pair: Pair) -> bool:
    return bool(pair.rarities(Channel.ASSERTION, message_terms(pair.message)).max(initial=0) >= _RARE)


def _shared_changes(ours: Iterable[Reference], theirs: Iterable[Reference]) -> list[str]:
    """Return shared references, matching hashes by prefix."""
    return _shared((one.key for one in ours), (one.key for one in theirs))


def _shared(ours: Iterable[str], theirs: Iterable[str]) -> list[str]:
    known = {name.lower() for name in theirs if name}
    return list(dict.fromkeys(name for name in ours if name.lower() in known))


def _naming(what: str, names: Sequence[str]) -> str | None:
    return f"{what}: {', '.join(names[:_MAX_NAMES])}" if names else None
