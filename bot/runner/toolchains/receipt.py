"""What `toolchains install` notes in a release's folder."""

from pathlib import Path

from bot.model.record import Record

_FILE = "receipt.json"
OWNERS_ARCHIVE = "an archive"


class Receipt(Record, extra="ignore"):
    source: str  # in words, or the address of a build from `builds_url`
    extras: frozenset[str] = frozenset()  # as they were asked for
    checksum: str = ""  # of an archive

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_text(self.model_dump_json())


def read_receipt(folder: Path) -> Receipt | None:
    try:
        return Receipt.model_validate_json((folder / _FILE).read_bytes())
    except (OSError, ValueError):
        return None
