"""The base of values that are validated, stored or sent as JSON."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Immutable and strict about keys. A field added later needs a default, so stored values still load."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
