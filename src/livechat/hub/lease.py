"""Keeps this process's tabs online in the database, for as long as the process lives."""

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator

import trio

from livechat.chat.presence import LEASE_SECONDS, Tab
from livechat.faults import Fault
from livechat.wakeup import Wakeup

RENEW_SECONDS = LEASE_SECONDS / 3
LINGER_SECONDS = 4  # Longer than a recycle takes, so that it does not flicker.
_DEPARTURE_SLACK = 0.5  # Lets departures share a write.

Renew = Callable[[Collection[Tab], Collection[Tab]], Awaitable[bool]]


class Lease:
    def __init__(self, renew: Renew) -> None:
        self._renew = renew
        self._streams: Counter[Tab] = Counter()
        self._leaving: dict[Tab, float] = {}  # In order of time.
        self._stored: set[Tab] = set()
        self._unstored: set[Tab] = set()
        self._next_write = trio.Event()
        self._wakeup = Wakeup()
        self._fault = Fault("presence")

    @contextlib.contextmanager
    def online(self, tab: Tab) -> Iterator[None]:
        self._streams[tab] += 1
        self._leaving.pop(tab, None)
        if tab not in self._stored:
            self._unstored.add(tab)
            self._wakeup.wake()
        try:
            yield
        finally:
            self._streams[tab] -= 1
            if not self._streams[tab]:
                del self._streams[tab]
                if not self._leaving:
                    self._wakeup.wake()
                self._leaving[tab] = trio.current_time() + LINGER_SECONDS

    async def wait_until_stored(self, tab: Tab) -> None:
        """Returns after a failure too: a stream works without presence."""
        if tab not in self._stored:
            self._wakeup.wake()
            await self._next_write.wait()

    def renew_now(self) -> None:
        self._wakeup.wake()

    async def run(self) -> None:
        while True:
            wake_at = trio.current_time() + RENEW_SECONDS
            await self._write()
            if self._leaving:
                wake_at = min(wake_at, next(iter(self._leaving.values())) + _DEPARTURE_SLACK)
            with trio.move_on_at(max(wake_at, trio.current_time() + _DEPARTURE_SLACK)):
                await self._wakeup.wait()

    async def _write(self) -> None:
        written, self._next_write = self._next_write, trio.Event()
        now = trio.current_time()
        left = {tab for tab, deadline in self._leaving.items() if deadline <= now}
        self._stored -= left
        self._unstored -= left
        came = set(self._unstored)
        try:
            if await self._renew(came, left) and self._stored:
                # The lease had run out, or PostgreSQL crashed: its rows are gone.
                self._unstored |= self._stored
                self._stored = set()
                self._wakeup.wake()
        except Exception as error:
            self._fault.failed_unless_outage(error)
        else:
            self._stored |= came
            self._unstored -= came
            self._leaving = {tab: at for tab, at in self._leaving.items() if at > now}
        finally:
            written.set()
