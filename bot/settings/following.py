"""The `[branches]` and `[recheck]` tables of the settings file."""

from pydantic import Field

from bot.model.record import Record


class BranchSettings(Record):
    enabled: bool = True
    main: str = Field("main", min_length=1)
    releases: int = Field(2, ge=0, le=10)
    # The newest release branch is always open, and an older one until it has been quiet for this long.
    open_days: float = Field(45, ge=0, le=3650)
    history_days: float = Field(365, ge=0, le=3650)
    requests_per_round: int = Field(100, ge=10)
    quota_reserve: int = Field(1000, ge=0)


class RecheckSettings(Record):
    enabled: bool = False
    runs_per_week: int = Field(20, ge=2)
    keep_days: float = Field(365, gt=0, le=3650)
    # How often a pool of runners is asked whether it has a newer toolchain.
    ask_hours: float = Field(24, gt=0, le=8760)
