"""What the searches after a verdict found: the stage and pass, a small test, and the suspect commits."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from bot.model.notes import Note
from bot.model.record import Record
from bot.model.size_limits import Log, Name, Text, at_most

# "optimizer" is what opt runs, and "backend" what llc runs.
# "runtime" is all that is not device code: the runtime libraries and the host's code.
Stage = Literal["frontend", "optimizer", "backend", "runtime"]
STAGE_NAMES = {
    "frontend": "front end",
    "optimizer": "optimizer",
    "backend": "back end",
    "runtime": "runtime or host code",
}
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]{0,60}$")]


class Cause(Record):
    """A stage or pass is None where the evidence does not decide, and `evidence` then says why."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    stage: Stage | None = None
    pass_name: Name | None = Field(None, validation_alias="pass", serialization_alias="pass")
    evidence: Annotated[tuple[Note, ...], at_most(8)] = ()
    # Shell lines that repeat the evidence. $GOOD and $BAD stand for the two toolchains' folders.
    commands: Annotated[tuple[Log, ...], at_most(12)] = ()


class Reduced(Record):
    """A small test that was checked afresh. Its text begins with a RUN line."""

    name: FileName
    text: Text
    command: Log
    lines_before: int = Field(0, ge=0)


class SuspectCommit(Record):
    """A commit between the good and the bad toolchain that changed a file which the evidence points to."""

    sha: str = Field(pattern=r"^[0-9a-f]{40}$")
    subject: Name
    reason: Note


class Attachment(Record):
    """Text for the run's artifact and the dashboard, which is too long for a comment."""

    name: FileName
    text: Text
