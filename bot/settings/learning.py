"""The `[learning]` table of the settings file."""

from pydantic import Field

from bot.model.record import Record
from bot.settings.cron import CronLine


class LearningSettings(Record):
    # Learned labels that the bot may apply, from this confidence on; all others are only shown.
    apply: tuple[str, ...] = ()
    apply_confidence: float = Field(0.8, ge=0, le=1)
    retrain: CronLine = "0 3 * * 0"
    ignore: tuple[str, ...] = ("new issue",)
    min_examples: int = Field(20, ge=4)
    # The share of suggestions that should be right on held-out issues; it sets the thresholds.
    precision: float = Field(0.85, gt=0, lt=1)
    # Training reads this many of the newest issues, and older ones only for labels that are rare in those.
    recent_issues: int = Field(15_000, ge=100)
