"""What was recorded from each release. Its folder is named after its commit."""

import gzip
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

FOLDER = Path(__file__).parent
DATABASES = ("sqlite", "postgresql")


@dataclass(frozen=True)
class Release:
    commit: str

    @property
    def folder(self):
        return FOLDER / self.commit

    @property
    def surface(self):
        return self.folder / "surface.txt"

    @property
    def facts(self):
        """Its READER_VERSION, and a digest of what it read in each real case."""
        return self.folder / "facts.json"

    @property
    def shipped(self):
        """Files that operators copied, and that an upgrade does not replace."""
        return self.folder / "shipped"

    def snapshot(self, database):
        return self.folder / f"{database}.json.gz"

    @cached_property
    def formats(self):
        """Its JSON schemas, and each sample's plan (as JSON and encoded) and result."""
        return json.loads(gzip.decompress((self.folder / "formats.json.gz").read_bytes()))

    def save_formats(self, formats):
        (self.folder / "formats.json.gz").write_bytes(gzip.compress(json.dumps(formats).encode(), mtime=0))


RELEASES = [Release(path.parent.name) for path in sorted(FOLDER.glob("*/surface.txt"))]
