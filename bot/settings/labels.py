"""The `[labels]` table of the settings file."""

from pydantic import Field

from bot.model.record import Record


class LabelNames(Record):
    """The repository's name for each topic. An empty name turns that label off."""

    openmp: str = "openmp"
    cuda: str = "cuda"
    nvptx: str = "backend:NVPTX"
    amdgpu: str = "backend:AMDGPU"
    performance: str = "performance"


class LabelSettings(Record):
    enabled: bool = True
    names: LabelNames = LabelNames()
    # A topic below this confidence is shown but not applied.
    threshold: float = Field(0.5, ge=0, le=1)
    # LLVM's own labeler acts only on an issue with no label, so it goes first.
    grace_seconds: float = Field(120, ge=0)
    # The brake: no more than this many issues are labelled in any hour.
    issues_per_hour: int = Field(50, ge=1)
