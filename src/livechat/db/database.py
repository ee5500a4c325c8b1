"""The pool of psycopg connections, and the bridge from Trio to the asyncio loop that they run on.

Cancelling psycopg in mid-query costs the connection, and still does not say whether the work
committed. So no cancellation crosses the bridge: a unit of work runs to its end in an asyncio
task that owns the connection, and a Trio task that is cancelled merely stops waiting for it.

The pool connects on demand, in the unit that needs it. That makes a refusal immediate while
the database is away, and the first try after its return succeed; psycopg_pool does neither.
"""

import asyncio
import contextlib
import contextvars
import math
import os
import select
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar

import psycopg
import trio
import trio_asyncio
from psycopg.adapt import Buffer, Loader

from livechat.db.connecting import QueryFailed, connection_options, explain
from livechat.errors import Unavailable
from livechat.faults import Fault

T = TypeVar("T")
Connection = psycopg.AsyncConnection[Any]
Parameters = Sequence[Any] | Mapping[str, Any]
Row = tuple[Any, ...]

POOL_SIZE = 8
QUEUE_SECONDS = 5  # A queue this long means that the database hangs.
QUERY_SECONDS = 30  # Longer than any query of ours, shorter than a user's patience.
ROW_LOCK_SECONDS = 30  # How long a write waits for someone else's open transaction.
FULL_DISK_SECONDS = 5  # No probe can show that there is room again, so it counts this long.
_CONTENDED = {"55P03", "40P01"}  # A lock timeout, a deadlock.


class _JsonBytes(Loader):
    """Leaves JSON undecoded, for msgspec to decode straight into its types."""

    def load(self, data: Buffer) -> bytes:
        return bytes(data)


class Database:
    def __init__(self, url: str, loop: asyncio.AbstractEventLoop, *, pooled: bool) -> None:
        self.url = url
        self._loop = loop
        self._pooled = pooled
        self._idle: list[Connection] = []
        self._slots = trio.Semaphore(POOL_SIZE)
        self._running: set[asyncio.Task[Any]] = set()
        self._outage = Fault("the database")
        self._full_until = -math.inf
        self.queries = 0

    @property
    def connections_in_use(self) -> int:
        return POOL_SIZE - self._slots.value

    @property
    def connections_idle(self) -> int:
        return len(self._idle)

    @property
    def queue_length(self) -> int:
        return self._slots.statistics().tasks_waiting

    async def fetch(self, query: str, parameters: Parameters = ()) -> list[Row]:
        """Run one statement in autocommit. `json` columns come as bytes."""
        return await self.run(lambda connection: rows(connection, query, parameters))

    async def value(self, query: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        found = await self.fetch(query, parameters)
        return found[0][0] if found else None

    async def check_writable(self) -> None:
        """Fails as a write would while the database is read-only, or its disk is full."""
        if trio.current_time() < self._full_until:
            raise Unavailable("the database's disk is full")
        await self.fetch("DELETE FROM lease WHERE false")

    async def write(self, query: str, parameters: Parameters = ()) -> list[Row]:
        """Run one statement that may have to wait for a row."""
        return await self.transaction(lambda connection: rows(connection, query, parameters))

    async def transaction(self, work: Callable[[Connection], Awaitable[T]]) -> T:
        """Run asyncio code in a transaction, from the start again if a row is locked."""

        async def unit(connection: Connection) -> T:
            try:
                await connection.execute("BEGIN; SET LOCAL lock_timeout = '100ms'", prepare=False)
                result = await work(connection)
            except Exception:
                if not connection.closed:
                    await connection.rollback()
                raise
            await connection.commit()
            return result

        return await outwait_locks(lambda: self.run(unit))

    async def run(
        self,
        work: Callable[[Connection], Awaitable[T]],
        *,
        seconds: float = QUERY_SECONDS,
        jump_queue: bool = False,
    ) -> T:
        """Run asyncio code on a connection in autocommit. Only the hub may jump the queue."""
        if not jump_queue:
            await self._queue_for_slot()

        async def unit() -> T:
            try:
                return await self._on_connection(work, seconds)
            finally:
                if not jump_queue:
                    self._slots.release()

        self.queries += 1
        try:
            return await self.bridge(unit)
        except Unavailable as error:
            self._outage.failed(error)
            raise

    async def _queue_for_slot(self) -> None:
        try:
            self._slots.acquire_nowait()
        except trio.WouldBlock:
            with trio.move_on_after(QUEUE_SECONDS) as queue:
                await self._slots.acquire()
            if queue.cancelled_caught:
                raise Unavailable("the database does not answer in time") from None

    async def bridge(self, work: Callable[[], Awaitable[T]]) -> T:
        """Run asyncio code to its end, whether or not the caller stays to hear of it."""
        done = trio.Event()
        results: list[T] = []
        errors: list[Exception] = []

        async def unit() -> None:
            try:
                results.append(await work())
            except psycopg.Error as error:
                errors.append(explain(error))
            except Exception as error:
                errors.append(error)
            finally:
                self._running.discard(task)
                done.set()

        # A fresh context, so that idle connections keep no request alive.
        context = contextvars.Context()
        context.run(trio_asyncio.current_loop.set, self._loop)
        task = self._loop.create_task(unit(), context=context)
        self._running.add(task)
        await done.wait()
        if not results:
            raise errors.pop() if errors else Unavailable("the server is stopping")
        return results[0]

    async def _on_connection(self, work: Callable[[Connection], Awaitable[T]], seconds: float) -> T:
        try:
            connection = await self._take()
            watchdog = self._loop.call_later(seconds, _sever, connection)
            try:
                return await work(connection)
            finally:
                watchdog.cancel()
                if connection.pgconn.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                    self._idle.append(connection)
                else:
                    await connection.close()
        except psycopg.errors.ReadOnlySqlTransaction:
            # After a failover, or a change of the default, only new connections can write.
            await self._close_idle()
            raise
        except psycopg.errors.DiskFull:
            self._full_until = trio.current_time() + FULL_DISK_SECONDS
            raise

    async def _take(self) -> Connection:
        while self._idle:
            connection = self._idle.pop()
            if not _has_input(connection):
                return connection
            # A server speaks unasked only to say goodbye.
            await connection.close()
        connection = await psycopg.AsyncConnection.connect(**connection_options(self.url))
        connection.adapters.register_loader("json", _JsonBytes)
        if self._pooled:
            connection.prepare_threshold = None
        else:
            connection.prepare_threshold = 1
            await connection.execute("SET jit = off")
        return connection

    async def _close_idle(self) -> None:
        while self._idle:
            await self._idle.pop().close()


async def rows(connection: Connection, query: str, parameters: Parameters = ()) -> list[Row]:
    """Run a statement inside a unit of work."""
    cursor = await connection.execute(query.encode(), parameters or None)
    return await cursor.fetchall() if cursor.rownumber is not None else []


async def outwait_locks(attempt: Callable[[], Awaitable[T]]) -> T:
    """Wait for a locked row without holding a connection, which other writers need."""
    deadline = trio.current_time() + ROW_LOCK_SECONDS
    pause = 0.02
    while True:
        try:
            return await attempt()
        except QueryFailed as error:
            if error.sqlstate not in _CONTENDED:
                raise
        if trio.current_time() > deadline:
            raise Unavailable("another transaction holds a lock on what this request writes")
        await trio.sleep(pause)
        pause = min(pause * 2, 1)


@contextlib.asynccontextmanager
async def open_database(url: str, *, pooled: bool = False) -> AsyncIterator[Database]:
    """`pooled` says that a transaction pooler is in between, so that no session state lasts."""
    async with trio_asyncio.open_loop() as loop:
        database = Database(url, loop, pooled=pooled)
        try:
            yield database
        finally:
            with trio.move_on_after(1, shield=True):
                await database.bridge(database._close_idle)


def _has_input(connection: Connection) -> bool:
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))


def _sever(connection: Connection) -> None:
    with contextlib.suppress(OSError), socket.socket(fileno=os.dup(connection.fileno())) as twin:
        twin.shutdown(socket.SHUT_RDWR)
