"""The usual way to stream chat from Python, as fast as that way allows.

A post is one statement that stores the row and notifies with its content, so nothing is read back.
The listener encodes the frame once and puts it on each subscriber's queue.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

SCHEMA = """
CREATE TABLE message (
    id bigserial PRIMARY KEY,
    channel text NOT NULL,
    author text NOT NULL,
    text text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
)
"""
POST = """
WITH new AS (INSERT INTO message (channel, author, text) VALUES ($1, $2, $3) RETURNING *)
SELECT id, pg_notify('message', concat_ws(' ', id, channel, row_to_json(new))) FROM new
"""

subscribers: defaultdict[str, set[asyncio.Queue[bytes]]] = defaultdict(set)


def fan_out(connection: object, pid: int, topic: str, payload: str) -> None:
    message_id, channel, message = payload.split(" ", 2)
    frame = ServerSentEvent(message, event="messages", id=message_id).encode()
    for queue in subscribers[channel]:
        queue.put_nowait(frame)


async def events(request: Request) -> EventSourceResponse:
    queues = subscribers[request.query_params["channel"]]

    async def frames() -> AsyncIterator[bytes]:
        queue: asyncio.Queue[bytes] = asyncio.Queue()
        queues.add(queue)
        try:
            while True:
                yield await queue.get()
        finally:
            queues.remove(queue)

    return EventSourceResponse(frames())


async def post(request: Request) -> JSONResponse:
    body = await request.json()
    channel = request.query_params["channel"]
    message_id = await request.state.pool.fetchval(POST, channel, body["author"], body["text"])
    return JSONResponse({"id": message_id}, status_code=201)


async def keep_session(connection: object) -> None:
    """Spare each post the round trip in which the pool would reset its connection."""


@asynccontextmanager
async def lifespan(app: Starlette) -> AsyncIterator[dict[str, object]]:
    listener = await asyncpg.connect()
    await listener.execute(SCHEMA)
    await listener.add_listener("message", fan_out)
    async with asyncpg.create_pool(reset=keep_session) as pool:
        yield {"pool": pool}
    await listener.close()


app = Starlette(
    routes=[Route("/events", events), Route("/messages", post, methods=["POST"])], lifespan=lifespan
)
