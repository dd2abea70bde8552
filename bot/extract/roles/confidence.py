"""A role with its confidence."""

from typing import NamedTuple

from bot.model.facts import CommitRole

# These rank kinds of evidence; they are not probabilities. Below IMPLIED, a role is only a guess.
GUESSED, IMPLIED, WORDED, STATED, CERTAIN = 0.3, 0.6, 0.75, 0.9, 1.0
# The ends of a range, whose sides follow only from which is written first.
ORDERED = 0.85


class Claim(NamedTuple):
    role: CommitRole
    confidence: float

    @property
    def is_firm(self) -> bool:
        return self.confidence >= IMPLIED


SILENT = Claim("mention", 0.0)
CITED = Claim("mention", GUESSED)  # named for another reason, such as "see also"
CLEARED = Claim("mention", STATED)  # said not to be the cause, or not the cure
