"""The kinds of shared cause. A match is linked when one of them holds, and that one is its reason.

To add a kind, write a function from a `Pair` to its reason or None, and list it in `CAUSES`.
Reasons quote the reports, so they are as untrusted as those are.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from bot.history.similar.pair import Pair
from bot.history.similar.terms import Channel, explorer_links, message_terms, rerun_onset, rerun_site
from bot.history.similar.words import stems
from bot.llvm.crash_match import is_same_function, same_message
from bot.model.facts import THROWAWAY_KERNEL, CommitRole

_MAX_NAMES = 4
_MAX_QUOTE = 100
# With 3,000 reports, this is the rarity of a term that six of them have.
_RARE = 0.77
_SAME_CODE = 0.7  # a cosine
# In terms. With fewer, as in an empty `main`, to be alike means nothing.
_ENOUGH_CODE = 30


def same_culprit(pair: Pair) -> str | None:
    return _naming("same culprit", _shared_changes(pair, "culprit"))


def same_fix(pair: Pair) -> str | None:
    return _naming("same fix", _shared_changes(pair, "fix"))


def same_rerun_site(pair: Pair) -> str | None:
    ours = rerun_site(pair.new.facts)
    is_same = ours and ours == rerun_site(pair.old.facts) and not pair.has_other_rerun_message
    return f"reruns crash in {ours}" if is_same else None


def same_rerun_onset(pair: Pair) -> str | None:
    """A release brings many changes to a pass, so nothing else may tell the two apart."""
    ours = rerun_onset(pair.new.facts)
    if not ours or ours != rerun_onset(pair.old.facts):
        return None
    return None if pair.has_other_cause or pair.has_other_crash else f"reruns first fail on {ours}"


def same_explorer_link(pair: Pair) -> str | None:
    """People reuse a report as a template and leave its link in, so their own code and crash must agree."""
    theirs, (new, old) = explorer_links(pair.old.facts), (pair.new.code, pair.old.code)
    links = [link for link in explorer_links(pair.new.facts) if link in theirs]
    if not links or pair.has_other_crash or pair.has_other_cause:
        return None
    has_other_code = new and old and pair.cosine(Channel.CODE, new, old) < _SAME_CODE
    return None if has_other_code else f"same Compiler Explorer link: {links[0]}"


def same_stack(pair: Pair) -> str | None:
    if not pair.shared_sites or pair.has_other_cause:
        return None
    site, is_close = pair.shared_sites[0], pair.ranked.stands_out
    if pair.has_same_message:
        # A check that many reports trip is as many bugs, unless these two are far closer than the others.
        is_rare = _has_rare_message(pair)
        is_common = pair.new.is_raised_in_header or pair.old.is_raised_in_header
        signs = (is_rare, is_close and not is_common)
        has_other_callers = min(len(pair.new.sites), len(pair.old.sites)) > 1
        if len(pair.shared_sites) > 1:
            is_one_bug = is_rare or is_close or is_common
        else:
            is_one_bug = all(signs) if has_other_callers else any(signs)
        return f"same failure in {site}: {pair.message[:_MAX_QUOTE]}" if is_one_bug else None
    if pair.new.message and pair.old.message:
        return None
    # A build without assertions crashes a little later, and says nothing.
    is_same_path = len(pair.shared_sites) > (1 if is_close else 2)
    is_same_top = is_same_function(pair.new.sites[0], pair.old.sites[0])
    return f"both crash in {site}" if is_close + is_same_path + is_same_top >= 2 else None


def same_assertion(pair: Pair) -> str | None:
    """Match by assertion when the stacks cannot be compared, as when a report has none."""
    if not pair.has_same_message or pair.shared_sites or pair.has_other_crash or pair.has_other_cause:
        return None
    if pair.new.is_raised_in_header or pair.old.is_raised_in_header:
        holds = pair.ranked.stands_out and pair.ranked.channels[Channel.TOPIC] > 0
    else:
        holds = _has_rare_message(pair) or pair.ranked.stands_out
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
    if any(all(map(finding, (ours, theirs))) for finding in (rerun_site, rerun_onset)):
        return None  # Those say more, and have decided.
    return f"reruns blame the same pass: {ours.faulty_pass}" if is_same and pair.is_alike else None


def same_kernel(pair: Pair) -> str | None:
    names = _shared(*([kernel.name for kernel in parts.facts.kernels] for parts in (pair.new, pair.old)))
    own = [name for name in names if not THROWAWAY_KERNEL.fullmatch(name)]
    # One word, such as `stencil`, names many people's kernels.
    return _naming("same kernel", [name for name in own if pair.is_alike or len(stems(name)) > 1][:1])


def same_reproducer(pair: Pair) -> str | None:
    """One fuzzer's programs all look alike, so it takes nearly a copy."""
    if not pair.is_alike or min(len(pair.new.code), len(pair.old.code)) < _ENOUGH_CODE:
        return None
    is_copy = pair.cosine(Channel.CODE, pair.new.code, pair.old.code) >= _SAME_CODE
    return "nearly the same reproducer" if is_copy else None


# For each kind of older report, the most telling first.
CAUSES: dict[str, Sequence[Callable[[Pair], str | None]]] = {
    "issue": (
        same_culprit,
        same_fix,
        same_rerun_site,
        same_rerun_onset,
        same_explorer_link,
        same_stack,
        same_assertion,
        same_line,
        same_error,
        same_pass,
        same_kernel,
        same_reproducer,
    ),
    "pull": (same_kernel,),
}


def shared_causes(pair: Pair) -> tuple[str, ...]:
    return tuple(reason for cause in CAUSES[pair.old.report.kind] if (reason := cause(pair)))


def resemblances(pair: Pair) -> tuple[str, ...]:
    """Why a match that has no shared cause was found. Unrelated reports share these too."""
    if pair.old.report.kind == "pull":
        # A change is titled for its cause and a report for its symptom, so the report's prose counts too.
        names = (
            pair.named_among(pair.old.subject, {*stems(pair.new.opening)}) if pair.ranked.stands_out else []
        )
        return (f"both name: {', '.join(names[:_MAX_NAMES])}",) if len(names) >= 2 else ()
    both = (pair.new.facts, pair.old.facts)
    lines = (
        _naming("same application", _shared(*([one.name for one in facts.applications] for facts in both))),
        _naming("same target", _shared(*((*facts.targets, *facts.inferred_targets) for facts in both))),
        _naming("same pass", _shared(pair.new.passes, pair.old.passes)),
        _naming("same stage", _shared(*([facts.stage or ""] for facts in both))),
    )
    return tuple(filter(None, lines)) or ("similar text only",)


def _has_rare_message(pair: Pair) -> bool:
    return bool(pair.rarities(Channel.ASSERTION, message_terms(pair.message)).max(initial=0) >= _RARE)


def _shared_changes(pair: Pair, role: CommitRole) -> list[str]:
    """Hashes match by prefix. A commit that both name is not listed again as its pull request."""
    shared = _shared(*([one.key for one in parts.facts.with_pulls(role)] for parts in (pair.new, pair.old)))
    return [key for key in shared if not key.startswith("#")] or shared


def _shared(ours: Iterable[str], theirs: Iterable[str]) -> list[str]:
    known = {name.lower() for name in theirs if name}
    return list(dict.fromkeys(name for name in ours if name.lower() in known))


def _naming(what: str, names: Sequence[str]) -> str | None:
    return f"{what}: {', '.join(names[:_MAX_NAMES])}" if names else None
