"""A maintainer's `/triage culprit=… good=… bad=… slowdown=…`, which wins over what was read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from markdown_it import MarkdownIt

from bot.extract.facts import Commit, CommitRole, Facts, Place, Pull, Versions
from bot.extract.normal_form import normalize
from bot.reports.report import Comment

USAGE = (
    "Usage: /triage culprit=COMMIT|#PULL good=COMMIT|RELEASE bad=COMMIT|RELEASE slowdown=1.5|30%. "
    "Give any of the four; the value none clears one."
)
_MARKDOWN = MarkdownIt("commonmark").disable(["inline", "text_join", "lheading"])
_COMMAND = re.compile(r" {0,3}/triage(?!\S)", re.IGNORECASE)
_PAIR = re.compile(r"(\w+) ?= ?(\S+)|\S+")
_COMMIT = re.compile(r"(?:https://github\.com/llvm/llvm-project/commit/)?([0-9a-f]{7,40})")
_PULL = re.compile(r"(?:https://github\.com/llvm/llvm-project/pull/|#|pr#?)?([1-9]\d{0,5})/?")
_RELEASE = re.compile(r"(?:(?:llvm|llvmorg|clang)-?)?([1-9]\d?)(?:\.(?:\d{1,2}|x)){0,2}")
_SLOWDOWN = re.compile(r"\+?(\d{1,6}(?:[.,]\d{1,6})?)([x×%]?)")
_EXPECTED = {
    "culprit": "a commit or a pull request",
    "good": "a commit or a release",
    "bad": "a commit or a release",
    "slowdown": "a ratio or a percentage above zero",
}


class CorrectionError(ValueError):
    """A malformed `/triage`. The message quotes nothing from the comment, so it is safe to post."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} {USAGE}")


@dataclass(frozen=True)
class Setting:
    """One `key=value`. With none of the four values, it clears the fact."""

    key: str
    start: int
    end: int
    sha: str | None = None
    pull: int | None = None
    release: str | None = None
    ratio: float | None = None


def parse_correction(body: str) -> tuple[Setting, ...] | None:
    """None when no line of the comment, outside code and quotes, starts with `/triage`."""
    if "/triage" not in body.lower():
        return None
    text = normalize(body)
    settings: list[Setting] = []
    for start, end in _arguments(text):
        pairs = list(_PAIR.finditer(text, start, end))
        if not pairs:
            raise CorrectionError("There is nothing to correct.")
        settings += map(_setting, pairs)
    return tuple(settings) or None


def apply_corrections(facts: Facts, comments: Sequence[Comment]) -> Facts:
    """For each key, the latest well-formed correction by a maintainer."""
    latest: dict[str, tuple[Setting, Comment]] = {}
    for comment in comments:
        if comment.maintainer:
            with suppress(CorrectionError):
                latest |= {
                    setting.key: (setting, comment) for setting in parse_correction(comment.body) or ()
                }
    for setting, comment in latest.values():
        facts = _with_place(_corrected(facts, setting), setting, f"comment:{comment.id}")
    return facts.model_copy(update={"corrected": tuple(key for key in _EXPECTED if key in latest)})


def _arguments(text: str) -> Iterator[tuple[int, int]]:
    paragraphs = (
        token for token in _MARKDOWN.parse(text) if token.type == "paragraph_open" and token.level == 0
    )
    shown = {number for token in paragraphs if token.map for number in range(*token.map)}
    start = 0
    for number, line in enumerate(text.split("\n")):
        if number in shown and (command := _COMMAND.match(line)):
            yield start + command.end(), start + len(line)
        start += len(line) + 1


def _setting(pair: re.Match[str]) -> Setting:
    key = (pair[1] or "").lower()
    if key not in _EXPECTED:
        raise CorrectionError("Each argument must be culprit=, good=, bad= or slowdown= with a value.")
    value, (start, end) = pair[2].lower().rstrip(",;").strip("`"), pair.span(2)
    if value == "none":
        return Setting(key, start, end)
    if key == "slowdown":
        if (figure := _SLOWDOWN.fullmatch(value)) and (number := float(figure[1].replace(",", "."))) > 0:
            return Setting(key, start, end, ratio=round(1 + number / 100, 6) if figure[2] == "%" else number)
    elif commit := _COMMIT.fullmatch(value):
        return Setting(key, start, end, sha=commit[1])
    elif key == "culprit" and (pull := _PULL.fullmatch(value)):
        return Setting(key, start, end, pull=int(pull[1]))
    elif key != "culprit" and (release := _RELEASE.fullmatch(value)):
        return Setting(key, start, end, release=release[1])
    raise CorrectionError(f"The value of {key} must be {_EXPECTED[key]}.")


def _corrected(facts: Facts, setting: Setting) -> Facts:
    if setting.key == "slowdown":
        symptom = facts.symptom or ("slowdown" if setting.ratio else None)
        return facts.model_copy(update={"slowdown": setting.ratio, "symptom": symptom})
    role: CommitRole = "culprit" if setting.key == "culprit" else "good" if setting.key == "good" else "bad"
    update: dict[str, object] = {"commits": _recast(facts.commits, role, setting.sha)}
    if role == "culprit":
        others = (pull for pull in facts.pulls if pull.number != setting.pull)
        pulls = [Pull(number=pull.number, role="mention") if pull.role == role else pull for pull in others]
        update["pulls"] = (*([Pull(number=setting.pull, role="culprit")] if setting.pull else []), *pulls)
    else:
        sides = {
            side: tuple(v for v in majors if v != setting.release) for side, majors in facts.llvm_versions
        }
        update["llvm_versions"] = Versions(**sides | {role: (setting.release,) if setting.release else ()})
    if role != "bad" and (setting.sha or setting.pull or setting.release):
        update["is_regression"] = True
    return facts.model_copy(update=update)


def _recast(commits: Sequence[Commit], role: CommitRole, sha: str | None) -> tuple[Commit, ...]:
    """With `sha` alone in the role; those that had it become mentions."""
    same = [
        commit.sha for commit in commits if sha and (commit.sha.startswith(sha) or sha.startswith(commit.sha))
    ]
    others = [
        Commit(sha=commit.sha, role="mention") if commit.role == role else commit
        for commit in commits
        if commit.sha not in same
    ]
    return (Commit(sha=max([sha, *same], key=len), role=role), *others) if sha else tuple(others)


def _with_place(facts: Facts, setting: Setting, source: str) -> Facts:
    values = {
        "commit": setting.sha,
        "pull": setting.pull,
        "version": setting.release,
        "slowdown": setting.ratio,
    }
    places = [
        Place(fact=fact, value=str(value), source=source, start=setting.start, end=setting.end)
        for fact, value in values.items()
        if value is not None
    ]
    return facts.model_copy(update={"places": (*facts.places, *places)})
