"""Which build the label of a figure means. A label is no sentence, so all of its words count."""

from bot.extract.roles.clauses import Clause
from bot.extract.roles.confidence import WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.vocabulary import has, says


def unpatched(mention: Mention, _: Clause) -> Claim | None:
    words = mention.words
    is_undone = any(word.means("undo", "back") and word.text != "without" for word in words)
    is_without = says(words[-5:], "without") and has(words[-4:], "change")
    return Claim("good", WORDED) if is_undone or is_without else None


def old_or_new(mention: Mention, _: Clause) -> Claim | None:
    age = has(mention.words, "later") - has(mention.words, "earlier")
    return Claim("good" if age < 0 else "bad", WORDED) if age else None
