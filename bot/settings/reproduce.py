"""The `[reproduce]` table of the settings file."""

from typing import Literal

from pydantic import Field

from bot.model.record import Record


class RunnerPool(Record):
    name: str = Field(pattern=r"^[\w.-]+$")
    labels: tuple[str, ...] = Field(min_length=1)
    # Patterns such as "gfx90a" or "sm_*". A pool with none takes what needs no GPU.
    targets: tuple[str, ...] = ()


class ReproduceSettings(Record):
    least_role: Literal["triage", "write", "maintain", "admin"] = "write"
    runners: tuple[RunnerPool, ...] = ()
    workflow: str = Field("reproduce.yml", pattern=r"^[\w.-]+$")
    ref: str = "main"
    runs_per_issue_per_day: int = Field(5, ge=1)
    runs_per_person_per_day: int = Field(10, ge=1)
    poll_seconds: float = Field(60, gt=0)
    gpu_wait_minutes: float = Field(10, gt=0)
    queue_minutes: float = Field(120, gt=0)
    run_minutes: float = Field(720, gt=0)
