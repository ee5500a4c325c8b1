"""Background work that a change to messages calls for, and that some reads must wait for."""

from collections.abc import Awaitable, Callable

import trio

from livechat.faults import Fault
from livechat.wakeup import Wakeup

RETRY_SECONDS = 1


class Chore:
    def __init__(self, name: str, work: Callable[[], Awaitable[None]], delay: float = 0) -> None:
        """`delay` lets work pile up, unless someone waits for it."""
        self._work = work
        self._delay = delay
        self._asked = Wakeup()
        self._hurry = trio.Event()
        self._queued: trio.Event | None = None
        self._running: trio.Event | None = None
        self._fault = Fault(name)

    def request(self) -> None:
        if self._queued is None:
            self._queued = trio.Event()
            self._asked.wake()

    async def settle(self, at_most: float) -> None:
        """Wait for the work that has been requested so far."""
        awaited = self._running if self._queued is None else self._queued
        if awaited is not None:
            self._hurry.set()
            with trio.move_on_after(at_most):
                await awaited.wait()

    async def run(self) -> None:
        while True:
            await self._asked.wait()
            with trio.move_on_after(self._delay):
                await self._hurry.wait()
            self._hurry = trio.Event()
            self._running, self._queued = self._queued, None
            try:
                await self._work()
            except Exception as error:
                self._fault.failed_unless_outage(error)
                await trio.sleep(RETRY_SECONDS)
                self.request()
            assert self._running is not None
            self._running.set()
            self._running = None
