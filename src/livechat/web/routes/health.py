import msgspec
import trio

from livechat.db.database import too_slow
from livechat.errors import Unavailable
from livechat.web.call import Call
from livechat.web.routing import route

ANSWER_SECONDS = 2


class Health(msgspec.Struct):
    status: str = "ok"


@route("GET", "/healthz", access="anyone")
async def healthz(call: Call) -> Health:
    """The process is running."""
    return Health()


@route("GET", "/readyz", access="anyone")
async def readyz(call: Call) -> Health:
    """The database takes writes and the listener hears them; else 503."""
    if call.services.hub.stopping:
        raise Unavailable("the server is stopping")
    if problem := call.services.listener.problem:
        raise Unavailable(problem)
    with trio.move_on_after(ANSWER_SECONDS):
        await call.db.check_writable()
        return Health()
    raise too_slow()
