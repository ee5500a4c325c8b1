"""One collector's states, loaded once for all of this process's viewers."""

import math
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

import trio

from livechat.chat.log import Change
from livechat.faults import Fault
from livechat.hub.collector import EVERY_KEY, Collector, Concerns, Counting, Expiring
from livechat.hub.subscription import Subscription, View
from livechat.sse import frames
from livechat.wakeup import WAKE_COST, Wakeup

if TYPE_CHECKING:
    from livechat.hub.hub import Hub

KEYS_PER_QUERY = 200
RETRY_SECONDS = 0.5
SLICE = 24  # Frames written at a time, between which a message can go first.
YIELD_SECONDS = 0.5  # How long one round may wait, in all, for messages to go first.


class Views:
    def __init__(self, hub: "Hub", collector: Collector[Any]) -> None:
        self.collector = collector
        self.failures = 0
        self._hub = hub
        self._empty = frames.encode(collector.empty)
        self._framed = self._empty, frames.event(collector.event, self._empty)
        self._views: dict[object, View] = {}
        self._loads = 0
        self._dirty: set[object] = set()  # Keys that need a query.
        self._all_dirty_through = 0  # So does every key that no later load has had.
        self._behind: set[object] = set()  # Keys that only need counting again.
        self._expiries: dict[object, float] = {}
        self._changed = Wakeup()
        self._awaited: dict[Subscription, None] = {}
        self._newcomers = Wakeup()
        self._fault = Fault(f"the {collector.event} collector")

    def frame(self, state: bytes) -> frames.Frame:
        if state is not self._framed[0]:
            self._framed = state, frames.event(self.collector.event, state)
        return self._framed[1]

    def attach(self, subscription: Subscription, key: object) -> None:
        view = self._views.get(key)
        if view is None:
            view = self._views[key] = View(key)
            if key is None:
                view.data, view.loaded = self._empty, 1
        subscription.view, subscription.place = view, len(view.subscriptions)
        view.subscriptions.append(subscription)
        subscription.stale_through = 0
        if key is not None and not self._is_current(view):
            subscription.stale_through = self._loads
            self._awaited[subscription] = None
            self._newcomers.wake()

    def detach(self, subscription: Subscription) -> None:
        view = subscription.view
        last = view.subscriptions.pop()
        if last is not subscription:
            view.subscriptions[subscription.place], last.place = last, subscription.place
        self._awaited.pop(subscription, None)
        if not view.subscriptions:
            del self._views[view.key]
            self._expiries.pop(view.key, None)

    def notice(self, changes: list[Change], *, reload: bool) -> None:
        if not self._views:
            return
        before = len(self._dirty) + len(self._behind)
        if reload:
            self._mark_all()
        self._mark(self._dirty, self.collector.concerns, changes)
        if self.collector.advances:
            self._mark(self._behind, self.collector.advances, changes)
        if self.collector.lessens:
            lessened: set[object] = set()
            self._mark(lessened, self.collector.lessens, changes)
            self._dirty.update(key for key in lessened if not self._is_empty(key))
        if len(self._dirty) + len(self._behind) > before:
            self._changed.wake()

    async def serve_newcomers(self) -> None:
        """A first state waits for no interval."""
        while True:
            await self._newcomers.wait()
            while batch := list(islice(self._awaited, KEYS_PER_QUERY)):
                needed = {each.view for each in batch if each.view.loaded <= each.stale_through}
                changed = await self._load(list(needed)) if needed else []
                served = [each for each in batch if each.view.loaded > each.stale_through]
                for subscription in served:
                    self._awaited.pop(subscription, None)
                await self._deliver(served + _subscriptions(changed), YIELD_SECONDS / 10)

    async def follow_changes(self) -> None:
        while True:
            started = trio.current_time()
            due, look_again = self._due(started)
            if not due:
                with trio.move_on_at(look_again):
                    await self._changed.wait()
                continue
            readers = sum(len(view.subscriptions) for view in due)
            for start in range(0, len(due), KEYS_PER_QUERY):
                await self._refresh(due[start : start + KEYS_PER_QUERY], len(due))
            interval = self.collector.interval(readers)
            if self.collector.in_channel:  # A crowded channel slows down only itself.
                interval = min(interval, 1)
                for view in due:
                    view.not_before = started + self.collector.interval(len(view.subscriptions))
            await trio.sleep_until(started + interval)

    def _mark(self, keys: set[object], rule: Concerns[Any], changes: list[Change]) -> None:
        concerned: Iterable[Iterable[object]]
        try:
            concerned = [rule(change, self._hub.audience) for change in changes]
        except Exception as error:
            self._failed(error)
            concerned = [EVERY_KEY]
        # Many changes in one channel give the very same set of members.
        for some in {id(some): some for some in concerned if some}.values():
            if some is EVERY_KEY:
                self._mark_all()
            else:
                keys.update(some)

    def _mark_all(self) -> None:
        """In constant time: in a crowd, presence changes far more often than it is sent."""
        self._all_dirty_through = self._loads
        self._changed.wake()

    def _needs_load(self, view: View) -> bool:
        return bool(
            view.loading or view.key in self._dirty or view.loaded <= self._all_dirty_through
        )

    def _is_empty(self, key: object) -> bool:
        view = self._views.get(key)
        return view is None or (view.data == self._empty and not view.loading)

    def _is_current(self, view: View) -> bool:
        return (
            not self._needs_load(view)
            and view.key not in self._behind
            and self._expiries.get(view.key, math.inf) > trio.current_time()
        )

    def _due(self, now: float) -> tuple[list[View], float]:
        """The views to refresh now, and when to look again if nothing changes."""
        for key in [key for key, expiry in self._expiries.items() if expiry <= now]:
            del self._expiries[key]
            self._dirty.add(key)
        if through := self._all_dirty_through:
            self._all_dirty_through = 0
            self._dirty.update(key for key, view in self._views.items() if view.loaded <= through)
        self._dirty = {key for key in self._dirty if key is not None and key in self._views}
        self._behind = {key for key in self._behind if key in self._views}
        stale = [self._views[key] for key in (*self._dirty, *(self._behind - self._dirty))]
        later = [view.not_before for view in stale if view.not_before > now]
        due = [view for view in stale if view.not_before <= now]
        return due, min([math.inf, *later, *self._expiries.values()])

    async def _refresh(self, views: list[View], of_round: int) -> None:
        patience = YIELD_SECONDS * len(views) / of_round
        await self._hub.urgent.wait_until_idle(min(patience, 0.02))
        changed, to_load = [], []
        for view in views:
            if not view.subscriptions:
                continue
            if view.counting and not self._needs_load(view):
                self._behind.discard(view.key)
                data = frames.encode(view.counting.at(self._hub.ordinals))
                if data != view.data:
                    view.data = data
                    changed.append(view)
            else:
                to_load.append(view)
        if to_load:
            changed += await self._load(to_load)
        await self._deliver(_subscriptions(changed), patience)

    async def _load(self, views: list[View]) -> list[View]:
        """Gives those that changed. After a failure it pauses, and they stay dirty."""
        self._loads += 1
        number = self._loads
        for view in views:
            view.loading += 1
            self._dirty.discard(view.key)
            self._behind.discard(view.key)
        try:
            states = await self.collector.load(self._hub.store, [view.key for view in views])
            loaded = list(zip(views, self._encode(views, states), strict=True))
            if any(data not in (view.data, self._empty) for view, data in loaded):
                # Any removal that came before this snapshot is applied before the states leave.
                await self._hub.catch_up()
        except Exception as error:
            self._failed(error)
            self._dirty.update(view.key for view in views)
            self._changed.wake()
            loaded = []
        finally:
            for view in views:
                view.loading -= 1
        if not loaded:
            await trio.sleep(RETRY_SECONDS)
        changed = []
        for view, data in loaded:
            if number > view.loaded:
                state = states.get(view.key)
                view.loaded, view.counting = number, state if isinstance(state, Counting) else None
                if data != view.data:
                    view.data = data
                    changed.append(view)
        return changed

    def _encode(self, views: list[View], states: Any) -> Iterable[bytes]:
        last_state, data = None, self._empty
        for view in views:
            state = states.get(view.key)
            if isinstance(state, Expiring):
                expiry = trio.current_time() + state.seconds
                self._expiries[view.key] = min(expiry, self._expiries.get(view.key, expiry))
                self._changed.wake()
                state = state.state
            elif isinstance(state, Counting):
                state = state.at({})
            if state is not last_state:  # Keys that share a state share its bytes.
                last_state, data = state, self._empty if state is None else frames.encode(state)
            yield data

    async def _deliver(self, subscriptions: list[Subscription], patience: float) -> None:
        spent = since = 0
        for done, subscription in enumerate(subscriptions, 1):
            spent += WAKE_COST if subscription.hand() else 1
            if spent >= SLICE:
                await trio.lowlevel.checkpoint()
                await self._hub.urgent.wait_until_idle(
                    patience * (done - since) / len(subscriptions)
                )
                spent, since = 0, done

    def _failed(self, error: Exception) -> None:
        self.failures += 1
        self._fault.failed_unless_outage(error)


def _subscriptions(views: list[View]) -> list[Subscription]:
    return [subscription for view in views for subscription in view.subscriptions]
