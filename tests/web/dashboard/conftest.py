import pytest

from bot.store.database import open_database
from examples.load import load
from tests.digest.stories import Story
from tests.web.dashboard.site import serving, settings_for


@pytest.fixture(scope="session")
def example_url(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('examples')}/triage.sqlite"
    engine = open_database(url)
    load(settings_for(), engine)
    engine.dispose()
    return url


@pytest.fixture(scope="module")
def examples(example_url):
    """The dashboard on the example history, which no test may change."""
    engine = open_database(example_url)
    with serving(engine) as site:
        yield site
    engine.dispose()


@pytest.fixture
def site(engine):
    with serving(engine) as site:
        yield site


@pytest.fixture
def story(engine):
    return Story(engine)
