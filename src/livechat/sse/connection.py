"""The only module that knows Hypercorn's insides, which is why Hypercorn's version is pinned.

As it comes, its Trio worker ends the whole process on any error in one connection's protocol,
cannot cancel a write to a reader that has stalled, and buffers HTTP/2 without bound. install()
swaps in subclasses that mend this, and that lend a stream its socket.
"""

import contextlib
import logging
import math
import os
import socket
import sys
from collections.abc import Callable
from typing import Any

import h2.events
import h2.exceptions
import h2.settings
import hypercorn.protocol
import hypercorn.protocol.h2
import hypercorn.protocol.h11
import hypercorn.trio.run
import trio
from hypercorn.events import Closed, Event, RawData, Updated
from hypercorn.protocol import events as http
from hypercorn.protocol.h2 import BUFFER_HIGH_WATER, H2Protocol, StreamBuffer
from hypercorn.protocol.ws_stream import WSStream
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import TrioSingleTask, WorkerContext

from livechat.sse.asgi import Scope

IDLE_SECONDS = 30  # Between requests, and for a request's headers to arrive.
UNACKNOWLEDGED_SECONDS = 60  # A peer that takes none of our bytes for this long is dropped.
GRACE_SECONDS = 5  # For requests in flight when the server stops.
_GOODBYE_SECONDS = 2
_H2_WINDOW_BYTES = 2 * 1024 * 1024

log = logging.getLogger(__name__)
_worker: trio.lowlevel.RunVar["_Worker"] = trio.lowlevel.RunVar("worker")


def install() -> None:
    vars(hypercorn.trio.run).update(TCPServer=Connection, WorkerContext=_Worker)
    vars(hypercorn.protocol).update(H2Protocol=_H2Protocol)
    vars(hypercorn.protocol.h2).update(StreamBuffer=_StreamBuffer, WSStream=_NoWebSocket)
    vars(hypercorn.protocol.h11).update(WSStream=_NoWebSocket)


def connection_of(scope: Scope) -> "Connection":
    connection: Connection = scope["state"]["livechat.connection"]
    return connection


async def drain_when_stopping(end_streams: Callable[[], None]) -> None:
    """Hypercorn tells the app to stop only after the connections end, which streams never do."""
    worker = _worker.get()
    await worker.terminated.wait()
    end_streams()
    for connection in list(worker.connections):
        if connection.is_idle:
            connection.abort()
    await trio.sleep(GRACE_SECONDS)
    for connection in list(worker.connections):
        connection.abort()


class _Worker(WorkerContext):
    def __init__(self, max_requests: int | None) -> None:
        super().__init__(max_requests)
        self.connections: set[Connection] = set()
        _worker.set(self)


class _NoIdleTask(TrioSingleTask):
    """A deadline does its work, and spares each request the start of a task."""

    async def restart(self, *_: Any) -> None:
        pass


_NO_IDLE_TASK = _NoIdleTask()


class Connection(TCPServer):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        transport: Any = getattr(self.stream, "transport_stream", self.stream)
        self.is_plain = transport is self.stream
        self._socket: trio.socket.SocketType = transport.socket
        self._scope = trio.CancelScope(deadline=trio.current_time() + IDLE_SECONDS)
        self._hold_next = False
        self._held = b""
        self.idle_task = _NO_IDLE_TASK
        self.state = {**self.state, "livechat.connection": self}
        # Set here so as to hold under the `hypercorn` command too.
        self.config.keep_alive_max_requests = sys.maxsize
        self.config.graceful_timeout = GRACE_SECONDS + 1
        self.config.include_server_header = False

    @property
    def is_idle(self) -> bool:
        return self._scope.deadline != math.inf

    def write_now(self, data: bytes | memoryview) -> int:
        """Write to a plain socket what it takes at once. A failure ends the connection."""
        try:
            return os.write(self._socket.fileno(), data)
        except BlockingIOError:
            return 0
        except OSError:
            self.abort()
            return len(data)

    async def wait_writable(self) -> None:
        with contextlib.suppress(trio.ClosedResourceError, OSError, ValueError):
            await self._socket.wait_writable()

    def join_next_two_writes(self) -> None:
        """So that an HTTP/1 response's head and body leave in one packet."""
        self._hold_next = True

    def abort(self) -> None:
        self._scope.cancel()
        self._socket.close()  # Also ends the writes that are shielded from cancellation.

    async def run(self) -> None:
        connections = _worker.get().connections
        connections.add(self)
        try:
            with self._scope:
                self._drop_stalled_peer()
                await super().run()
        except Exception as error:
            # Only the type: the text of a protocol error can quote a header.
            log.debug("A connection ended with %s", type(error).__name__)
        finally:
            connections.remove(self)
            self._socket.close()
            self.state.clear()

    async def protocol_send(self, event: Event) -> None:
        if isinstance(event, RawData):
            if isinstance(self.protocol.protocol, H2Protocol):
                await super().protocol_send(event)
            elif self._hold_next:
                self._hold_next, self._held = False, self._held + event.data
            else:
                data, self._held = self._held + event.data, b""
                await self._send_http1(data)
        elif isinstance(event, Updated):
            self._scope.deadline = trio.current_time() + IDLE_SECONDS if event.idle else math.inf
            if event.idle and self.context.terminated.is_set():
                self._scope.deadline = trio.current_time() + 0.1
        elif isinstance(event, Closed):
            await self._close()
            self.abort()

    async def _send_http1(self, data: bytes) -> None:
        rest = memoryview(data)[self.write_now(data) if self.is_plain and data else 0 :]
        try:
            if rest:
                await self.stream.send_all(rest)
        except (trio.BrokenResourceError, trio.ClosedResourceError):
            self.abort()
        except trio.Cancelled:
            self.abort()  # Part of it may have left, and nothing can follow a part.
            raise

    async def _close(self) -> None:
        with trio.move_on_after(_GOODBYE_SECONDS):
            await super()._close()

    def _drop_stalled_peer(self) -> None:
        if hasattr(socket, "TCP_USER_TIMEOUT") and self._socket.family != socket.AF_UNIX:
            milliseconds = UNACKNOWLEDGED_SECONDS * 1000
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)


class _NoWebSocket(WSStream):
    """Hypercorn's leaves the connection open for ever after it has refused a handshake."""

    async def handle(self, event: http.Event) -> None:
        if isinstance(event, http.Request):
            headers = [(b"content-length", b"0")]
            await self.send(http.Response(self.stream_id, headers, status_code=400))
            await self.send(http.EndBody(self.stream_id))
            await self.send(http.StreamClosed(self.stream_id))


class _StreamBuffer(StreamBuffer):
    """Hypercorn's lets the writer go on whenever a pop is small, as it is when the peer stalls."""

    async def push(self, data: bytes) -> None:
        await super().push(data)
        while len(self.buffer) >= BUFFER_HIGH_WATER:
            await self._paused.clear()
            await self._paused.wait()


class _H2Protocol(H2Protocol):
    async def initiate(self, *arguments: Any, **options: Any) -> None:
        """With the default window, an upload moves 64 KB in each round trip."""
        await super().initiate(*arguments, **options)
        window = h2.settings.SettingCodes.INITIAL_WINDOW_SIZE
        self.connection.update_settings({window: _H2_WINDOW_BYTES})
        self.connection.increment_flow_control_window(_H2_WINDOW_BYTES)
        await self._flush()
        await self.send(Updated(idle=self.idle))  # On a plain port, the preface was a request.

    async def _handle_events(self, events: list[h2.events.Event]) -> None:
        for event in events:
            if isinstance(event, h2.events.DataReceived) and event.stream_id not in self.streams:
                # The rest of a body whose request was answered early: ask for no more.
                self.connection.acknowledge_received_data(
                    event.flow_controlled_length, event.stream_id
                )
                with contextlib.suppress(h2.exceptions.StreamClosedError):
                    self.connection.reset_stream(event.stream_id)
                continue
            await super()._handle_events([event])
            if isinstance(event, h2.events.StreamReset):
                await self._release(event.stream_id)
            if isinstance(event, h2.events.StreamReset | h2.events.RequestReceived):
                await self.send(Updated(idle=self.idle))
        await self._flush()

    async def handle(self, event: Event) -> None:
        if isinstance(event, Closed):
            for stream_id in list(self.stream_buffers):
                await self._release(stream_id)
        await super().handle(event)

    async def _release(self, stream_id: int) -> None:
        """Free a writer that waits for a window which will never open."""
        if buffer := self.stream_buffers.get(stream_id):
            await buffer.close()
