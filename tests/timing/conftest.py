import pytest

from tests.support.rig import Rig


@pytest.fixture(params=["socket", "asgi"])
async def rig(request, nursery):
    """Every test runs over the direct hand-off and over plain ASGI."""
    return Rig(nursery, direct=request.param == "socket")
