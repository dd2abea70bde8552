"""Running every extractor, and joining what they find into one report's facts."""

from collections.abc import Callable, Sequence
from itertools import groupby

from bot.extract.applications import read_applications
from bot.extract.commits import read_commits
from bot.extract.document import Document
from bot.extract.kernels import read_kernels
from bot.extract.links import read_repositories
from bot.extract.missing_info import is_complaint, read_offers
from bot.extract.performance import read_performance
from bot.extract.pulls import read_blamed_reviews, read_closed_issues, read_pulls
from bot.extract.reproducer import is_enough, read_reproducer
from bot.extract.spans import Found, values
from bot.extract.symptom import read_printed_symptom, read_regression, read_symptom
from bot.extract.targets import read_gpus, read_targets, read_triples
from bot.extract.versions import Release, read_versions
from bot.llvm.crashes import crash_message, read_crash
from bot.llvm.gpu_products import architecture_of
from bot.model.facts import Commit, Crash, Facts, Place, Series, Symptom, Timing, Versions
from bot.model.report import Report


def read_facts(report: Report, document: Document) -> Facts:
    blocks = document.abridged
    performance = read_performance(document, is_pull=report.kind == "pull")
    pulls, reviews, regression = read_pulls(document), read_blamed_reviews(document), read_regression(blocks)
    blames_a_review = bool(reviews) or any(pull.role == "culprit" for pull in values(pulls))
    got_worse = (regression is not None or performance.slowdown is not None) and not blames_a_review
    named_commits = read_commits(document, performance.timings, got_worse=got_worse)
    closes = read_closed_issues(blocks) if report.kind == "pull" else []
    targets, triples, gpus = read_targets(blocks), read_triples(blocks), read_gpus(blocks)
    kernels = read_kernels(document)
    repositories = read_repositories(blocks, values(named_commits))
    applications = read_applications(blocks, repositories)
    reproducer, reproducer_places = read_reproducer(blocks, repositories)
    crash, crash_places = _crash(document)
    symptom = read_symptom(blocks, crashed=crash is not None)
    if not (symptom or crash or performance.timings):
        symptom = read_printed_symptom(blocks)
    blamed = blames_a_review or any(commit.role == "culprit" for commit in values(named_commits))
    kind = _symptom(symptom.value if symptom else None, crash, performance.timings)
    is_slow = kind in ("slowdown", "slow_compile") or any(one.before for one in performance.resources)
    releases = read_versions(document, is_regression=blamed or regression is not None, is_slow=is_slow)
    firm = [release for release in values(releases) if release.is_firm]
    versions = _versions(firm, lambda release: release.major)
    if named_commits and (good_majors := set(versions.good) - set(versions.bad)):
        named_commits = read_commits(
            document, performance.timings, got_worse=got_worse, good_majors=good_majors
        )
    commits = _with_step(values(named_commits), performance.series)
    inferred = dict.fromkeys(filter(None, map(architecture_of, values(gpus))))
    return Facts(
        commits=commits,
        pulls=values(pulls),
        targets=values(targets),
        inferred_targets=tuple(target for target in inferred if target not in values(targets)),
        triples=values(triples),
        gpus=values(gpus),
        kernels=values(kernels),
        applications=values(applications),
        llvm_versions=versions,
        point_releases=_versions(firm, lambda release: release.point),
        guessed_versions=_versions(values(releases), lambda one: None if one.is_firm else one.major),
        blamed_reviews=values(reviews),
        timings=performance.timings,
        slowdown=performance.slowdown,
        series=performance.series,
        resources=performance.resources,
        symptom=kind,
        is_regression=blamed or regression is not None or _got_worse(versions, commits),
        crash=crash,
        reproducer=reproducer,
        has_reproducer=is_enough(reproducer, blocks),
        may_offer=read_offers(document),
        is_complaint=is_complaint(document),
        paths=report.paths,
        closes=values(closes),
        places=(
            *(found.place("commit", found.value.sha) for found in named_commits),
            *(found.place("pull", found.value.number) for found in pulls),
            *(found.place("closes", found.value) for found in closes),
            *(found.place("target", found.value) for found in targets),
            *(found.place("triple", found.value) for found in triples),
            *(found.place("gpu", found.value) for found in gpus),
            *(found.place("kernel", found.value.name) for found in kernels),
            *(found.place("application", found.value.name) for found in applications),
            *(found.place("version", found.value.major) for found in releases),
            *([symptom.place("symptom", symptom.value)] if symptom else []),
            *([regression.place("regression", "true")] if regression else []),
            *performance.places,
            *crash_places,
            *reproducer_places,
        ),
    )


def _versions(releases: Sequence[Release], name_of: Callable[[Release], str | None]) -> Versions:
    good, bad = (
        tuple(name for release in releases if release.side == side and (name := name_of(release)))
        for side in ("good", "bad")
    )
    return Versions(good=good, bad=bad)


def _with_step(commits: tuple[Commit, ...], series: Series | None) -> tuple[Commit, ...]:
    """The commits on either side of a series' step are good and bad, unless the text says more of them."""
    if series is None or not series.step:
        return commits
    good, bad = (point.sha.lower() for point in series.points[series.step - 1 : series.step + 1])
    step = [Commit(sha=good, role="good"), Commit(sha=bad, role="bad")]
    firm = [commit for commit in commits if commit.role in ("culprit", "fix", "external")]
    merged: dict[str, Commit] = {}
    for commit in (*firm, *step, *commits):
        merged.setdefault(commit.sha[:7], commit)
    return tuple(merged.values())


def _crash(document: Document) -> tuple[Crash | None, list[Place]]:
    """The first source that shows a crash. The title comes last, as it abridges."""
    title, *rest = document.blocks
    for _, group in groupby([*rest, title], key=lambda block: block.source):
        blocks = list(group)
        if crash := read_crash("\n".join(block.text for block in blocks)):
            for block in blocks:
                if crash.assertion and (message := crash_message(block.text)):
                    return crash, [Found.at(crash, block, message, 1).place("crash", crash.assertion)]
            return crash, []
    return None, []


def _symptom(stated: Symptom | None, crash: Crash | None, timings: Sequence[Timing]) -> Symptom | None:
    """What was timed tells whether it is the program or the compiler that is slow."""
    if stated is None and crash:
        return "crash"
    is_an_aside = stated == "slow_compile" and any(timing.phase == "compile" for timing in timings[1:])
    if (is_an_aside or stated in (None, "slowdown")) and timings and timings[0].ratio > 1:
        return "slow_compile" if timings[0].phase == "compile" else "slowdown"
    return stated


def _got_worse(versions: Versions, commits: Sequence[Commit]) -> bool:
    if any(int(good) < int(bad) for good in versions.good for bad in versions.bad):
        return True
    return not versions.good and {"good", "bad"} <= {commit.role for commit in commits}
