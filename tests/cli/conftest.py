import pytest

from tests.support.service import Deployment


@pytest.fixture
def deployment(github, tmp_path):
    with Deployment(tmp_path, github.app_env) as running:
        yield running
