"""What a maintainer may change in a plan."""

from bot.model.record import Record


class Options(Record):
    good: str | None = None
    bad: str | None = None
    folders: frozenset[str] = frozenset()  # which of the two are folders; only the command line sets this
    good_flags: str | None = None  # as typed in a shell: "-O2 -fno-unroll-loops"
    bad_flags: str | None = None
    all_builds: bool = False
    bisect: bool = False
    explain: bool = False
    reduce: bool = False
    script: str | None = None  # replaces the report's steps
