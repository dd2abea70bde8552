"""Which of two compilers is the newer, and whether one has a fix. What is not known counts as no."""

import hashlib

from bot.github.commits import holds
from bot.jobs.services import Services
from bot.llvm.banners import read_banner
from bot.model.plan import nightly_day
from bot.model.result import Offer, Run
from bot.store.reports import fixed_by, load_report, recorded_fixes
from bot.store.state import DESCENTS


def is_newer(services: Services, build: Offer | Run, than: Offer | Run) -> bool:
    """Nightlies are ordered by their days, and other builds by their versions and then their commits."""
    if (day := nightly_day(build.toolchain)) and (earlier := nightly_day(than.toolchain)):
        return day > earlier
    new, old = read_banner(build.compiler), read_banner(than.compiler)
    if not (new and old) or new == old:
        return False
    if new.rank != old.rank:
        return new.rank > old.rank
    if not (new.commit and old.commit) or old.commit.startswith(new.commit[:12]):
        return False
    return descends(services, new.commit, old.commit)


def fix_within(services: Services, compiler: str, number: int) -> str | None:
    """The fix of a closed issue, if the compiler was built from a commit or a release that has all of it."""
    banner, resolver = read_banner(compiler), services.analyst.resolver
    with services.engine.connect() as connection:
        stored = load_report(connection, number)
        if stored is None or stored.report.state != "closed":
            return None
        fixes = recorded_fixes(connection, number)[0] or [
            *filter(None, [fixed_by(connection, number, stored.facts)])
        ]
    if not (banner and resolver and fixes):
        return None
    for fix in fixes:
        sha = resolver.change(fix, stored.facts).sha
        if not (sha and any(descends(services, ref, sha) for ref in (banner.commit, banner.tag) if ref)):
            return None
    return fixes[-1]


def descends(services: Services, ref: str, sha: str) -> bool:
    slot = DESCENTS.of(hashlib.sha256(f"{ref} {sha}".encode()).hexdigest())
    with services.engine.connect() as connection:
        known = slot.get(connection)
    if known is None and services.repository:
        known = holds(services.repository, ref, sha)
        with services.engine.begin() as connection:
            slot.set(connection, known)
    return bool(known)
