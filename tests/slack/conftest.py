import pytest

from tests.slack.workspace import Workspace


@pytest.fixture
def slack(server, tmp_path):
    return Workspace(server, tmp_path)


@pytest.fixture
def reader(server):
    return server.user("reader")
