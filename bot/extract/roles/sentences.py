"""Roles that follow from words anywhere in the sentence, for a mention whose own clause says nothing."""

from dataclasses import replace

from bot.extract.roles.clauses import Clause
from bot.extract.roles.confidence import CITED, GUESSED, IMPLIED, WORDED, Claim
from bot.extract.roles.mentions import Mention
from bot.extract.roles.relations import after_undoing
from bot.extract.roles.vocabulary import Words, has, says


def cited_release(mention: Mention, clause: Clause) -> Claim | None:
    is_cited = has(mention.words, "port") or has(clause.governors[:3], "cite")
    return CITED if is_cited and mention.kind == "release" and not mention.is_output else None


def backport_wanted(mention: Mention, _: Clause) -> Claim | None:
    words = mention.words
    is_wanted = has(words, "want") or says(mention.before[:1], "could", "can")
    is_ported = has(words, "port") or (is_wanted and has(words, "shipment"))
    return Claim("fix", IMPLIED) if is_ported and mention.kind == "change" and not mention.is_output else None


def reverted_later(mention: Mention, clause: Clause) -> Claim | None:
    if not _is_discussed(mention, clause):
        return None
    if has(clause.later[:6], "undo") and not clause.is_governed_by("place"):
        return after_undoing(mention, replace(clause, head=(), tail=()))
    sequel = _sequel(mention)
    if has(sequel[:2], "undo") and says(sequel[1:3], "it", "that", "this"):
        return after_undoing(replace(mention, sequel=()), Clause((), (), (), sequel[1:]))
    return None


def second_cause(mention: Mention, clause: Clause) -> Claim | None:
    """A short clause that repeats the "by" or "from" of a cause shares its verb."""
    is_short = says(clause.governors[:1], "by", "from") and len(clause.governors) <= 4 and not clause.tail
    is_blamed = has(clause.earlier, "cause") and has(clause.earlier, "reference")
    is_denied = has(mention.words, "not", "deny", "doubt", "cure", "contrast")
    return (
        Claim("culprit", WORDED)
        if mention.kind == "change" and is_short and is_blamed and not is_denied
        else None
    )


def near_bisection(mention: Mention, clause: Clause) -> Claim | None:
    sequel = _sequel(mention)
    told = (mention.words, sequel if says(sequel[:1], "that", "this") else ())
    is_bisected = any(has(words, "bisect") and not has(words, "not", "reference") for words in told)
    return Claim("culprit", IMPLIED) if is_bisected and _is_discussed(mention, clause) else None


def near_fix(mention: Mention, clause: Clause) -> Claim | None:
    is_cured = has(mention.words, "cure") and not has(mention.words, "not", "reference")
    return Claim("fix", GUESSED) if is_cured and _is_discussed(mention, clause) else None


def cited_change(mention: Mention, clause: Clause) -> Claim | None:
    return CITED if has(clause.words, "cite") and _is_discussed(mention, clause) else None


def _is_discussed(mention: Mention, clause: Clause) -> bool:
    """Whether it is a change that the prose talks about, and not the build that someone used."""
    return (
        mention.kind == "change" and not mention.is_output and not has(clause.governors[:3], "use", "build")
    )


def _sequel(mention: Mention) -> Words:
    """The next sentence, unless its "it" or "that" could mean another change."""
    return () if has((*mention.after, *mention.sequel), "reference") else mention.sequel
