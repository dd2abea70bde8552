import pytest

from tests.releases.release import DATABASES, RELEASES


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.commit)
def release(request):
    return request.param


@pytest.fixture(scope="module", params=DATABASES)
def database(request):
    return request.param


@pytest.fixture(scope="module")
def empty_database(release, database, request, tmp_path_factory):
    """Its address, anew for each release. The tests of a module share it."""
    if database == "sqlite":
        yield f"sqlite:///{tmp_path_factory.mktemp('database')}/triage.sqlite"
        return
    postgres = request.getfixturevalue("postgres")
    url = postgres.new_database()
    yield url
    postgres.drop_database(url)
