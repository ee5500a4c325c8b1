import pytest

from tests.accounts.door import Door


@pytest.fixture
def door(server):
    return Door(server)


@pytest.fixture
def admin(door):
    return door.admin
