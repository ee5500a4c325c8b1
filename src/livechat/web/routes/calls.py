"""Calls and screen shares. Their state comes as events: see the collectors."""

from typing import Annotated

import msgspec

from livechat.chat.calls import rings, seats, signals
from livechat.chat.calls.ice import IceServer
from livechat.chat.calls.seats import Id
from livechat.web.call import Call
from livechat.web.routing import route
from livechat.web.watching import ClientName


class FromTab(msgspec.Struct, kw_only=True):
    client: ClientName = ""


class NewScreenshare(FromTab):
    channel: str


class NewCall(NewScreenshare):
    video: bool = False


class TakenSeat(msgspec.Struct):
    id: int  # The call's or the screen share's.
    seat: int
    ice_servers: list[IceServer]


class FreshIceServers(msgspec.Struct):
    ice_servers: list[IceServer]


class Acknowledged(msgspec.Struct):
    through: Annotated[int, msgspec.Meta(ge=0, le=2**53)]


@route("POST", "/api/calls", status=201)
async def start_call(call: Call, body: NewCall) -> TakenSeat:
    """Start the channel's call, or join it. In a conversation, a new call rings the others."""
    call.services.call_rate.spend(call.caller.id)
    seated = await seats.start_call(call.db, call.caller, body.channel, body.client, body.video)
    return _taken(call, seated)


@route("POST", "/api/calls/<call_id>/seats", status=201)
async def join_call(call: Call, call_id: Id, body: FromTab) -> TakenSeat:
    """Accept a call, or join it late."""
    call.services.call_rate.spend(call.caller.id)
    return _taken(call, await seats.join(call.db, call.caller, call_id, body.client, share=False))


@route("PUT", "/api/calls/<call_id>/rings/<username>", status=204)
async def invite_to_call(call: Call, call_id: Id, username: str) -> None:
    """Ring someone. If the conversation lacks them, the call moves to one that has them too."""
    call.services.call_rate.spend(call.caller.id)
    await rings.invite(call.db, call.caller, call_id, username)


@route("POST", "/api/calls/<call_id>/decline", status=204)
async def decline_call(call: Call, call_id: Id) -> None:
    await rings.decline(call.db, call.caller, call_id)


@route("POST", "/api/screenshares", status=201)
async def start_screenshare(call: Call, body: NewScreenshare) -> TakenSeat:
    call.services.call_rate.spend(call.caller.id)
    return _taken(call, await seats.start_share(call.db, call.caller, body.channel, body.client))


@route("POST", "/api/screenshares/<share_id>/seats", status=201)
async def watch_screenshare(call: Call, share_id: Id, body: FromTab) -> TakenSeat:
    call.services.call_rate.spend(call.caller.id)
    return _taken(call, await seats.join(call.db, call.caller, share_id, body.client, share=True))


@route("DELETE", "/api/seats/<seat_id>", status=204)
async def leave_seat(call: Call, seat_id: Id) -> None:
    """Leave, cancel a call that still rings, or stop sharing or watching."""
    await seats.leave(call.db, call.caller, seat_id)


@route("POST", "/api/seats/<seat_id>/signals", status=204)
async def send_signal(call: Call, seat_id: Id, body: signals.NewSignal) -> None:
    call.services.signal_rate.spend(call.caller.id)
    await signals.send(call.db, call.caller, seat_id, body)


@route("DELETE", "/api/seats/<seat_id>/signals", status=204)
async def acknowledge_signals(call: Call, seat_id: Id, query: Acknowledged) -> None:
    await signals.acknowledge(call.db, call.caller, seat_id, query.through)


@route("GET", "/api/seats/<seat_id>/ice_servers")
async def get_ice_servers(call: Call, seat_id: Id) -> FreshIceServers:
    """New TURN credentials, for a connection that is made late in a long call."""
    await seats.require_seat(call.db, call.caller, seat_id)
    return FreshIceServers(call.services.ice_servers.for_account(call.caller.id))


def _taken(call: Call, seated: seats.Seated) -> TakenSeat:
    return TakenSeat(*seated, call.services.ice_servers.for_account(call.caller.id))
