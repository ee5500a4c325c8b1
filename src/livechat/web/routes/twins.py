"""The REST twin of each event, which can be held until it differs."""

import contextlib
import re
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

import trio

from livechat import limits
from livechat.chat import access, names
from livechat.collectors import all_collectors
from livechat.cursor import parse_cursor
from livechat.db.database import too_slow
from livechat.errors import Unavailable
from livechat.hub.audience import Viewer
from livechat.hub.collector import Collector
from livechat.hub.pages import MessagePage
from livechat.hub.reader import Reader
from livechat.hub.subscription import Subscription
from livechat.web.assets import etag_of, matches
from livechat.web.call import Call
from livechat.web.routing import route
from livechat.web.watching import DERIVE_SECONDS, READ_SECONDS, Watch, WatchMessages, admit
from livechat.web.wire import HELD

_WAIT = re.compile(r'(?:^|[,;])\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)


@route("GET", "/api/messages", returns=MessagePage, wire=HELD)
async def get_messages(call: Call, query: WatchMessages) -> bytes:
    """The messages posted or changed after a cursor; without one, the recent page."""
    after = parse_cursor(query.after)
    async with _held(call, query, in_channel=True) as viewer:
        reader = Reader(call.services.hub, viewer, after)
        page = await reader.next_page()
        with viewer.cancel_scope, contextlib.suppress(Unavailable):
            while not page.more and (not page.has_news or _is_known(call, page.data)):
                await trio.lowlevel.checkpoint()
                await reader.park()
                reader.position = after
                page = await reader.next_page()
    return _answer(call, page.data)


def _add_twin(collector: Collector[Any]) -> None:
    async def get_state(call: Call, query: Watch) -> bytes:
        hub = call.services.hub
        async with _held(call, query, collector.in_channel) as viewer:
            if collector.derived:
                await call.services.deriving.settle(DERIVE_SECONDS)
                await hub.catch_up()
            subscription = Subscription(hub.views[collector.event], viewer)
            state = await _first_state(subscription)
            with viewer.cancel_scope:
                while _is_known(call, state):
                    state = await subscription.next_state()
        return _answer(call, state)

    get_state.__name__ = f"get_{collector.event}"
    get_state.__doc__ = type(collector.empty).__doc__
    route("GET", f"/api/{collector.event}", returns=type(collector.empty), wire=HELD)(get_state)


for _collector in all_collectors():
    _add_twin(_collector)


class _EndWait(NamedTuple):
    """A holder that loses its channel has nothing more to wait for."""

    wait: trio.CancelScope

    def realign(self) -> None:
        self.wait.cancel()

    def release(self) -> None:
        pass


@contextlib.asynccontextmanager
async def _held(call: Call, query: Watch, in_channel: bool) -> AsyncIterator[Viewer]:
    """A viewer whose cancel scope ends with the wait, and whose access is checked around it."""
    asked = _WAIT.search(call.headers.get("prefer", ""))
    seconds = min(float(asked[1]), limits.HOLD_SECONDS) if asked else 0
    if asked:
        call.reply_headers["preference-applied"] = f"wait={seconds:.0f}"
    channel = query.address if in_channel else ""
    with call.services.hub.viewer(
        call.caller, channel, query.client, "held requests", limits.HELD_REQUESTS_PER_USER
    ) as viewer:
        viewer.cancel_scope.deadline = trio.current_time() + seconds
        await admit(call.services, viewer)
        had_channel = viewer.channel_id is not None
        if not had_channel and channel not in ("", names.ALL_CHANNELS):
            await access.require_unbegun_conversation(call.db, call.caller, channel)
        if had_channel:
            viewer.followers.append(_EndWait(viewer.cancel_scope))
        yield viewer
        if viewer.revoked:
            raise access.logged_out()
        if had_channel and viewer.channel_id is None:
            raise access.no_channel(channel)


async def _first_state(subscription: Subscription) -> bytes:
    with trio.move_on_after(READ_SECONDS):
        return await subscription.next_state()
    raise too_slow()


def _is_known(call: Call, state: bytes) -> bool:
    known = call.headers.get("if-none-match")
    return known is not None and matches(known, etag_of(state))


def _answer(call: Call, state: bytes) -> bytes:
    etag = call.reply_headers["etag"] = etag_of(state)
    if matches(call.headers.get("if-none-match", ""), etag):
        call.status = 304
        return b""
    return state
