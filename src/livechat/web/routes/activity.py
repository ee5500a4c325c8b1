"""Reading, typing and presence."""

import msgspec

from livechat.chat import presence
from livechat.chat.messages import MessageId
from livechat.web.call import Call
from livechat.web.routing import route


class InChannel(msgspec.Struct):
    channel: str


class Mark(msgspec.Struct):
    channel: str
    message_id: MessageId


class NewPresence(msgspec.Struct):
    state: presence.State


@route("POST", "/api/read", status=204, direct=True, rechecks_login=True)
async def mark_read(call: Call, body: Mark) -> None:
    """Mark as read everything posted through this message. The mark only moves forward."""
    await call.services.marks.move(call.caller, body.channel, body.message_id, unread=False)


@route("POST", "/api/unread", status=204)
async def mark_unread(call: Call, body: Mark) -> None:
    """Mark this message and all later ones as unread."""
    await call.services.marks.move(call.caller, body.channel, body.message_id, unread=True)


@route("POST", "/api/typing", status=204, direct=True, rechecks_login=True)
async def start_typing(call: Call, body: InChannel) -> None:
    await call.services.typists.start(call.caller, body.channel)


@route("POST", "/api/presence", status=204)
async def set_presence(call: Call, body: NewPresence) -> None:
    await presence.set_state(call.db, call.caller, body.state)
