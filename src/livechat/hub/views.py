"""One collector's states, loaded once for all of this process's viewers."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

import trio

from livechat.chat.log import Change
from livechat.faults import Fault
from livechat.hub.audience import Viewer
from livechat.hub.collector import EVERY_KEY, Collector, Expiring
from livechat.sse.frames import encode
from livechat.wakeup import Wakeup

if TYPE_CHECKING:
    from livechat.hub.hub import Hub

KEYS_PER_QUERY = 1000
RETRY_SECONDS = 0.5
WAKE_SLICE = 16  # Collector tasks woken at a time: Trio runs them all before anything else.
YIELD_SECONDS = 0.5  # How long a round of wake-ups may wait, in all, for messages to go first.


class View:
    __slots__ = ("data", "key", "loaded", "loading", "not_before", "subscriptions")

    def __init__(self, key: object) -> None:
        self.key = key
        self.data: bytes | None = None
        self.loaded = 0  # The number of the load that gave `data`.
        self.loading = 0
        self.not_before = -math.inf
        self.subscriptions: set[Subscription] | list[Subscription] = []


class Subscription(Wakeup):
    """A viewer's hold on the view that its key names."""

    __slots__ = ("_viewer", "_views", "stale_through", "view")

    view: View
    stale_through: int  # Loads up to this number began too early to count as current.

    def __init__(self, views: "Views", viewer: Viewer) -> None:
        super().__init__()
        self._views = views
        self._viewer = viewer

    def __enter__(self) -> Self:
        self._views.attach(self, self._views.collector.key(self._viewer))
        self._viewer.followers.append(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._viewer.followers.remove(self)
        self._views.detach(self)

    async def state_other_than(self, known: bytes | None) -> bytes:
        while True:
            data = self.view.data
            if data is not None and data != known and self.view.loaded > self.stale_through:
                return data
            await self.wait()

    def realign(self) -> None:
        if (key := self._views.collector.key(self._viewer)) != self.view.key:
            self._views.detach(self)
            self._views.attach(self, key)
            self.wake()


class Views:
    def __init__(self, hub: "Hub", collector: Collector[Any]) -> None:
        self.collector = collector
        self.failures = 0
        self._hub = hub
        self._empty = encode(collector.empty)
        self._views: dict[object, View] = {}
        self._loads = 0
        self._dirty: set[object] = set()
        self._expiries: dict[object, float] = {}
        self._changed = Wakeup()
        self._awaited: dict[Subscription, None] = {}
        self._newcomers = Wakeup()
        self._fault = Fault(f"the {collector.event} collector")

    def attach(self, subscription: Subscription, key: object) -> None:
        view = self._views.get(key)
        if view is None:
            view = self._views[key] = View(key)
            if key is None:
                view.data, view.loaded = self._empty, 1
        # Most views have one subscription, and a set costs four times what a list does.
        if isinstance(view.subscriptions, list) and len(view.subscriptions) > 8:
            view.subscriptions = set(view.subscriptions)
        if isinstance(view.subscriptions, list):
            view.subscriptions.append(subscription)
        else:
            view.subscriptions.add(subscription)
        subscription.view, subscription.stale_through = view, 0
        if key is not None and not self._is_current(view):
            subscription.stale_through = self._loads
            self._awaited[subscription] = None
            self._newcomers.wake()

    def detach(self, subscription: Subscription) -> None:
        view = subscription.view
        view.subscriptions.remove(subscription)
        self._awaited.pop(subscription, None)
        if not view.subscriptions:
            del self._views[view.key]
            self._expiries.pop(view.key, None)

    def notice(self, changes: Iterable[Change], *, reload: bool) -> None:
        if not self._views:
            return
        before = len(self._dirty)
        try:
            concerned = [self.collector.concerns(each, self._hub.audience) for each in changes]
        except Exception as error:
            self._failed(error)
            concerned = [EVERY_KEY]
        # Many changes in one channel give the very same set of members.
        distinct = {id(keys): keys for keys in concerned}
        for keys in [self._views] if reload or id(EVERY_KEY) in distinct else distinct.values():
            self._dirty.update(keys)
        if len(self._dirty) > before:
            self._changed.wake()

    async def serve_newcomers(self) -> None:
        """A first state waits for no interval."""
        while True:
            await self._newcomers.wait()
            while batch := list(islice(self._awaited, KEYS_PER_QUERY)):
                needed = {each.view for each in batch if each.view.loaded <= each.stale_through}
                if needed and not await self._refresh(list(needed), YIELD_SECONDS):
                    continue
                for subscription in batch:
                    if subscription.view.loaded > subscription.stale_through:
                        self._awaited.pop(subscription, None)
                        subscription.wake()

    async def follow_changes(self) -> None:
        while True:
            started = trio.current_time()
            due, look_again = self._due(started)
            if not due:
                with trio.move_on_at(look_again):
                    await self._changed.wait()
                continue
            for start in range(0, len(due), KEYS_PER_QUERY):
                views = due[start : start + KEYS_PER_QUERY]
                patience = YIELD_SECONDS * len(views) / len(due)
                await self._hub.urgent.wait_until_idle(min(patience, 0.02))
                await self._refresh(views, patience)
            # A crowded channel slows down only itself.
            for view in due if self.collector.in_channel else ():
                view.not_before = started + self.collector.interval(len(view.subscriptions))
            readers = 1 if self.collector.in_channel else len(due)
            await trio.sleep_until(started + self.collector.interval(readers))

    def _is_current(self, view: View) -> bool:
        return (
            view.data is not None
            and not view.loading
            and view.key not in self._dirty
            and self._expiries.get(view.key, math.inf) > trio.current_time()
        )

    def _due(self, now: float) -> tuple[list[View], float]:
        """The views to load now, and when to look again if nothing changes."""
        for key in [key for key, expiry in self._expiries.items() if expiry <= now]:
            del self._expiries[key]
            self._dirty.add(key)
        self._dirty = {key for key in self._dirty if key is not None and key in self._views}
        dirty = [self._views[key] for key in self._dirty]
        later = [view.not_before for view in dirty if view.not_before > now]
        due = [view for view in dirty if view.not_before <= now]
        return due, min([math.inf, *later, *self._expiries.values()])

    async def _refresh(self, views: list[View], patience: float) -> bool:
        """False, after a pause, if it failed; the views are then still dirty."""
        self._loads += 1
        number = self._loads
        for view in views:
            view.loading += 1
            if self._views.get(view.key) is view:
                self._dirty.discard(view.key)
        try:
            loaded = await self._load(views)
        except Exception as error:
            self._failed(error)
            self._dirty.update(view.key for view in views)
            self._changed.wake()
            loaded = None
        finally:
            for view in views:
                view.loading -= 1
        if loaded is None:
            await trio.sleep(RETRY_SECONDS)
            return False
        woken: list[Subscription] = []
        for view, data in zip(views, loaded, strict=True):
            if number > view.loaded:
                if data != view.data:
                    view.data = data
                    woken += view.subscriptions
                view.loaded = number
        await self._wake(woken, patience)
        return True

    async def _load(self, views: list[View]) -> list[bytes]:
        states = await self.collector.load(self._hub.store, [view.key for view in views])
        loaded = []
        last_state, data = self.collector.empty, self._empty
        for view in views:
            state = states.get(view.key, self.collector.empty)
            if isinstance(state, Expiring):
                expiry = trio.current_time() + state.seconds
                self._expiries[view.key] = min(expiry, self._expiries.get(view.key, expiry))
                self._changed.wake()
                state = state.state
            if state is not last_state:
                last_state, data = (
                    state,
                    self._empty if state is self.collector.empty else encode(state),
                )
            loaded.append(data)
        if any(
            new not in (view.data, self._empty) for view, new in zip(views, loaded, strict=True)
        ):
            # Any removal that came before this snapshot is applied before the states leave.
            await self._hub.catch_up()
        return loaded

    async def _wake(self, subscriptions: list[Subscription], patience: float) -> None:
        for start in range(0, len(subscriptions), WAKE_SLICE):
            if start:
                await trio.lowlevel.checkpoint()
                await self._hub.urgent.wait_until_idle(patience * WAKE_SLICE / len(subscriptions))
            for subscription in subscriptions[start : start + WAKE_SLICE]:
                subscription.wake()

    def _failed(self, error: Exception) -> None:
        self.failures += 1
        self._fault.failed_unless_outage(error)
