"""The URLs in a digest or on a page. None means that there is nothing to link to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

from bot.digest.content import Digest
from bot.model.references import Reference
from bot.model.topic import TopicName
from bot.store.mentions import MentionKind, has_page, key_of

_LABEL_LISTS: dict[str, dict[str, str]] = {
    "applied": {"status": "done"},
    "would-apply": {"status": "dry_run"},
    "removed": {"status": "done", "removed": "true"},
}


@dataclass(frozen=True)
class Addresses:
    repository: str | None  # None where commits are invented, or may be another tracker's
    dashboard: str | None  # ends with a slash
    is_dashboard: bool = False
    trackers: Mapping[int, str] = field(default_factory=dict)  # the URLs of other trackers, by report

    def tracker(self, number: int) -> str | None:
        return self.trackers.get(number, self.repository)

    def issue(self, number: int) -> str:
        return (
            f"{self.dashboard}reports/{number}"
            if self.is_dashboard
            else f"{self.tracker(number)}/issues/{number}"
        )

    def change(self, reference: str) -> str | None:
        pull = Reference(reference).pull
        path = f"commit/{quote(reference, safe='')}" if pull is None else f"pull/{pull}"
        return self.repository and f"{self.repository}/{path}"

    def culprit(self, reference: str) -> str | None:
        pull = Reference(reference).pull
        name = reference if pull is None else f"pr{pull}"
        return self.page("culprit", name) or self.change(reference)

    def page(self, kind: MentionKind, name: str) -> str | None:
        if not has_page(kind, name):
            return None
        return self.dashboard and f"{self.dashboard}{kind}s/{quote(key_of(kind, name), safe='')}"

    def reruns(self, number: int) -> str | None:
        return self._at(f"reports/{number}#reruns")

    def search(self, words: str) -> str | None:
        return self._at("", q=words)

    def digest(self, digest: Digest) -> str | None:
        return self._at(f"digests/{digest.week}", topic=digest.topic)

    def counted(self, digest: Digest, name: str, topic: TopicName | None = None) -> str | None:
        """The list behind one of a digest's counts."""
        topic = topic or digest.topic
        if name == "main":
            return self._at("comparisons")
        if name in _LABEL_LISTS:
            return self._at("activity", kind="label", **_LABEL_LISTS[name], week=digest.week, topic=topic)
        return self._at(f"digests/{digest.week}/{name}", topic=topic)

    def _at(self, path: str, **parameters: str | None) -> str | None:
        query = urlencode({name: value for name, value in parameters.items() if value})
        return self.dashboard and f"{self.dashboard}{path}{'?' * bool(query)}{query}"
