import pytest

from tests.calls.phone import Phone


@pytest.fixture
def phones(server):
    """Alice, Bob and Carol, each with one tab open."""
    return [Phone(server.user(name)) for name in ("alice", "bob", "carol")]
