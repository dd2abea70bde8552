"""What the comparisons of one nightly with an earlier one found in a week."""

from bot.digest.content import MainChange
from bot.digest.week_history import WeekHistory
from bot.llvm.banners import read_banner
from bot.model.plan import nightly_day
from bot.render.suite import movements
from bot.store.digest_queries import compared_within
from bot.store.kept_cases import titles_of_cases

_GRAVEST_FIRST = ("broke", "fails", "hurt", "fixed", "helped")


def main_changes(week: WeekHistory) -> list[MainChange]:
    seen = compared_within(week.connection, week.start, week.end, week.topic)
    titles = titles_of_cases(week.connection, {number for number, _ in seen})
    # A recheck or a new approval finds a change again, and so do the nights after a case began to fail.
    found: dict[tuple[int, bool, str], MainChange] = {}
    for number, one in seen:
        assert one.compared
        good, case = one.compared.good, one.compared.change
        if not (case.is_news and nightly_day(good.toolchain) and nightly_day(one.toolchain)):
            continue
        first, last = (banner and banner.commit for banner in map(read_banner, (good.compiler, one.compiler)))
        kernel = next(iter(case.kernels), None)
        found.setdefault(
            (number, case.stops_working, good.toolchain if case.stops_working else one.toolchain),
            MainChange(
                number=number,
                title=titles[number],
                change="fails" if case.stops_working else case.change,
                good=good.toolchain,
                bad=one.toolchain,
                commits=(first, last) if first and last else None,
                kernel=kernel and kernel.bad.name,
                figures=kernel and movements(kernel),
                pass_name=case.pass_name,
                suspects=tuple(suspect.sha for suspect in case.suspects),
            ),
        )
    return sorted(found.values(), key=lambda change: _GRAVEST_FIRST.index(change.change))
