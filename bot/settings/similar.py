"""The `[similar]` table of the settings file."""

from pydantic import Field

from bot.model.record import Record


class SimilarSettings(Record):
    # A sentence-transformers model's name on the Hugging Face hub, or its folder.
    model: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    # A match is a candidate with this score, and this lead over the eighth best report.
    min_score: float = Field(0.35, ge=0)
    min_lead: float = Field(0.17, ge=0)
    # A match with this share of an exact copy's score needs no lead: a bug may have many duplicates.
    sure_share: float = Field(0.85, ge=0)
