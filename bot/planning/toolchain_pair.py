"""Which two toolchains to compare."""

import re
import shlex
from datetime import date, timedelta

from bot.llvm.releases import first_release_with
from bot.model.errors import InputError
from bot.model.facts import Facts
from bot.model.plan import NEWEST, Builds, is_commit
from bot.model.rerun_options import Options

_TIME_TO_NOTICE = timedelta(days=14)
_NAME = re.compile(r"#\d{1,9}\^?|\w[\w.+-]{0,99}\^?")


def plan_builds(facts: Facts, options: Options, filed: date | None) -> Builds:
    pair = _choose_pair(facts, options)
    has_evidence = facts.culprits or facts.names_side("good") or facts.is_regression
    fields = {
        "around": None if options.good or options.bad else _releases_around(pair, facts, filed),
        "good_is_unproven": not (has_evidence or options.script or options.good_flags or options.bad_flags),
        "older_good_will_do": not options.good and str(pair.good) in facts.llvm_versions.good,
        "are_the_reports": not (options.good or options.bad),
        "only_ready": options.all_builds and not (options.good or options.bad),
        "said_good": facts.llvm_versions.good,
        "said_bad": facts.llvm_versions.bad,
        "good_flags": _split_flags("good", options.good_flags),
        "bad_flags": _split_flags("bad", options.bad_flags),
    }
    return pair.model_copy(update=fields)


def _pair(good: str | None, bad: str, stand_ins: tuple[str, ...] = ()) -> Builds:
    return Builds(good=good, bad=bad, stand_ins=stand_ins)


def _choose_pair(facts: Facts, options: Options) -> Builds:
    good, bad = _checked("good", options.good, options), _checked("bad", options.bad, options)
    reported = _reported(facts)
    if options.good_flags is not None or options.bad_flags is not None:
        if good and bad:
            return _pair(good, bad)
        # The flags are what differs, so one toolchain serves both sides.
        return _pair(None, name) if (name := good or bad) else _alone(facts, reported.bad)
    if good:
        older = good.isdigit() and reported.bad.isdigit() and int(reported.bad) <= int(good)
        if not bad and good.isdigit() and is_commit(reported.bad):  # few runners can build it
            return _pair(good, reported.bad, (NEWEST,))
        return _pair(good, bad or (NEWEST if older or reported.bad == good else reported.bad))
    if bad and bad.isdigit():
        # A release is compared with a release.
        older_ones = (one for one in _numbers(facts.llvm_versions.good) if one < int(bad))
        return _pair(str(max(older_ones, default="")) or None, bad)
    if bad:
        return _pair(reported.good, bad)
    return reported if reported.good else _alone(facts, reported.bad)


def _releases_around(pair: Builds, facts: Facts, filed: date | None) -> tuple[int, int] | None:
    """For a pair of commits: by the releases that the report names, or else by when it was filed."""
    if not (pair.good and is_commit(pair.good) and is_commit(pair.bad)):
        return None
    good, bad = (_numbers(side) for side in (facts.llvm_versions.good, facts.llvm_versions.bad))
    if good and bad and min(good) < max(bad):
        newer = min(one for one in bad if one > min(good))
        return max(one for one in good if one < newer), newer
    if not filed:
        return None
    newer = first_release_with(filed - _TIME_TO_NOTICE)
    return newer - 1, newer


def _reported(facts: Facts) -> Builds:
    if culprits := facts.culprits:
        return _pair(f"{culprits[0].lower()}^", culprits[0].lower())
    good_commits, bad_commits = facts.shas("good"), facts.shas("bad")
    if good_commits and bad_commits:
        return _pair(good_commits[0].lower(), bad_commits[0].lower())
    good, bad = (_numbers(side) for side in (facts.llvm_versions.good, facts.llvm_versions.bad))
    # A good release after the bad ones has the fix, and is not where the regression began.
    last_good = max((one for one in good if not bad or one < max(bad)), default=None)
    first_bad = min((one for one in bad if last_good is None or one > last_good), default=None)
    if last_good is None and not good_commits:
        return _pair(None, bad_commits[0].lower() if bad_commits else str(max(bad, default=NEWEST)))
    return _pair(
        str(last_good or good_commits[0].lower()), str(first_bad or next(iter(bad_commits), NEWEST)).lower()
    )


def _alone(facts: Facts, bad: str) -> Builds:
    """No good side. A runner that lacks `bad` uses another reported release, or else its newest."""
    releases = [str(number) for number in sorted(_numbers(facts.llvm_versions.bad), reverse=True)]
    return _pair(None, bad, tuple(name for name in (*releases, NEWEST) if name != bad))


def _numbers(versions: tuple[str, ...]) -> list[int]:
    return [int(version) for version in versions if version.isdigit()]


def _checked(side: str, name: str | None, options: Options) -> str | None:
    if name in options.folders:
        return name
    if name is not None and not _NAME.fullmatch(name):
        raise InputError(f"{side}: a toolchain is a release (19), a commit or a configured name")
    return name.lower() if name and re.fullmatch(r"[0-9A-F]{7,40}\^?", name) else name


def _split_flags(side: str, flags: str | None) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(flags or ""))
    except ValueError as error:
        raise InputError(f"{side}-flags: {str(error).lower()}") from None
