import pytest

from bot.readers.files import read_files


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "reports"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_files([path], **options))

    return read
