"""The one writer of a stream's frames, so that no frame ever lands inside another."""

from typing import Protocol

import trio

from livechat.sse.asgi import Send
from livechat.sse.frames import Frame

CLOSE_SECONDS = 2  # A reader that takes no bytes for this long at the end has stalled.


class Socket(Protocol):
    def write_now(self, data: bytes | memoryview) -> int: ...
    async def wait_writable(self) -> None: ...
    def abort(self) -> None: ...


class Outbox:
    """Writes through ASGI, which suits any connection."""

    stalled = False  # Part of an accepted frame is still unsent: someone must call flush().

    def __init__(self, send: Send, socket: Socket) -> None:
        self._send = send
        self._socket = socket
        self._turn = trio.Lock()

    def offer(self, frame: Frame) -> bool:
        """Accept the frame if that takes no waiting."""
        return False

    async def send(self, frame: Frame) -> None:
        if self.offer(frame):
            if self.stalled:
                await self.flush()
            return
        try:
            self._turn.acquire_nowait()
        except trio.WouldBlock:
            await self._turn.acquire()
        try:
            await self._write(frame)
        finally:
            self._turn.release()

    async def flush(self) -> None:
        """Return once every accepted frame has left."""

    async def close(self, last: Frame | None = None) -> None:
        with trio.move_on_after(CLOSE_SECONDS):
            await (self.send(last) if last else self.flush())
            await self._send({"type": "http.response.body"})
            return
        self._socket.abort()

    async def _write(self, frame: Frame) -> None:
        await self._send({"type": "http.response.body", "body": frame.data, "more_body": True})


class SocketOutbox(Outbox):
    """Writes straight to a plain HTTP/1 socket, which takes no task switch."""

    def __init__(self, send: Send, socket: Socket, *, chunked: bool) -> None:
        super().__init__(send, socket)
        self._write_now = socket.write_now
        self._chunked = chunked
        self._unsent = memoryview(b"")

    def offer(self, frame: Frame) -> bool:
        if self.stalled:
            return False
        data = frame.chunk if self._chunked else frame.data
        written = self._write_now(data)
        if written < len(data):
            self._unsent = memoryview(data)[written:]
            self.stalled = True
        return True

    async def flush(self) -> None:
        if self.stalled:
            async with self._turn:
                await self._drain()

    async def _write(self, frame: Frame) -> None:
        while not self.offer(frame):
            await self._drain()
        await self._drain()

    async def _drain(self) -> None:
        while self._unsent:
            await self._socket.wait_writable()
            self._unsent = self._unsent[self._write_now(self._unsent) :]
        self._unsent = memoryview(b"")
        self.stalled = False
