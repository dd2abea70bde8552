"""When each of LLVM's releases branched from `main`."""

from datetime import date, timedelta

# The day, and about the number that llvm-project's issues had reached by then.
_BRANCHED = {
    13: (date(2021, 7, 28), 50_600),
    14: (date(2022, 2, 2), 53_550),
    15: (date(2022, 7, 27), 56_750),
    16: (date(2023, 1, 25), 60_300),
    17: (date(2023, 7, 25), 64_100),
    18: (date(2024, 1, 24), 79_250),
    19: (date(2024, 7, 23), 100_100),
    20: (date(2025, 1, 29), 124_850),
    21: (date(2025, 7, 15), 148_850),
    22: (date(2026, 1, 13), 175_750),
}
_CYCLE = timedelta(days=182)
_FIRST, _LAST = min(_BRANCHED), max(_BRANCHED)


def first_release_with(day: date) -> int:
    """The first release that has that day's commits to `main`. Outside the table, assumes two a year."""
    for edge, is_beyond in ((_FIRST, day < _BRANCHED[_FIRST][0]), (_LAST, day >= _BRANCHED[_LAST][0])):
        if is_beyond:
            return edge + 1 + (day - _BRANCHED[edge][0]) // _CYCLE
    return next(release for release, (branched, _) in _BRANCHED.items() if day < branched)


def day_of_issue(number: int) -> date | None:
    """Roughly, for a mail that has no date. None outside the table."""
    for release in range(_FIRST, _LAST):
        (start, low), (end, high) = _BRANCHED[release], _BRANCHED[release + 1]
        if low <= number < high:
            return start + (end - start) * (number - low) / (high - low)
    return None
