from typing import Annotated

import msgspec

from livechat.chat import messages, revising
from livechat.chat.messages import History, Message, MessageId, Thread
from livechat.chat.posting import NewMessage
from livechat.errors import BadInput
from livechat.web.call import Call
from livechat.web.routing import route
from livechat.web.wire import Wire

HISTORY_MESSAGES = 200
_REPEATABLE = Wire(other_statuses={200: "The message that this `client_id` posted before."})


class Edit(msgspec.Struct):
    text: str


class HistoryQuery(msgspec.Struct):
    channel: str
    before: MessageId | None = None
    after: MessageId | None = None
    around: MessageId | None = None
    limit: Annotated[int, msgspec.Meta(ge=1)] = 50


@route("POST", "/api/messages", status=201, direct=True, rechecks_login=True, wire=_REPEATABLE)
async def post_message(call: Call, body: NewMessage) -> Message:
    """Post a message. A `client_id` that was used before gives 200 and that message."""
    hub = call.services.hub
    with hub.urgent, hub.sweep.posts:
        message, is_new = await call.services.poster.post(
            call.caller.id, call.caller.secret_hash, body
        )
    if not is_new:
        call.status = 200
    await hub.let_messages_go_first()
    return message


@route("GET", "/api/messages/<message_id>")
async def get_message(call: Call, message_id: MessageId) -> Message:
    return await messages.get(call.services.store, call.caller, message_id)


@route("PATCH", "/api/messages/<message_id>")
async def edit_message(call: Call, message_id: MessageId, body: Edit) -> Message:
    return await revising.edit(call.services.store, call.caller, message_id, body.text)


@route("DELETE", "/api/messages/<message_id>", status=204)
async def delete_message(call: Call, message_id: MessageId) -> None:
    await revising.delete(call.db, call.caller, message_id)


@route("GET", "/api/messages/<message_id>/thread")
async def get_thread(call: Call, message_id: MessageId) -> Thread:
    """The thread's first message and every reply under it, oldest first."""
    return await messages.thread(call.services.store, call.caller, message_id)


@route("PUT", "/api/messages/<message_id>/reactions/<emoji>", status=204)
async def add_reaction(call: Call, message_id: MessageId, emoji: str) -> None:
    await revising.react(call.db, call.caller, message_id, emoji)


@route("DELETE", "/api/messages/<message_id>/reactions/<emoji>", status=204)
async def remove_reaction(call: Call, message_id: MessageId, emoji: str) -> None:
    await revising.unreact(call.db, call.caller, message_id, emoji)


@route("PUT", "/api/messages/<message_id>/pin", status=204)
async def pin_message(call: Call, message_id: MessageId) -> None:
    await revising.pin(call.db, call.caller, message_id)


@route("DELETE", "/api/messages/<message_id>/pin", status=204)
async def unpin_message(call: Call, message_id: MessageId) -> None:
    await revising.unpin(call.db, call.caller, message_id)


@route("GET", "/api/history")
async def get_history(call: Call, query: HistoryQuery) -> History:
    """A page of a channel in order of time: its latest, or before, after or around a message."""
    if [query.before, query.after, query.around].count(None) < 2:
        raise BadInput("give only one of before, after and around")
    return await messages.history(
        call.services.store,
        call.caller,
        query.channel,
        min(query.limit, HISTORY_MESSAGES),
        before=query.before,
        after=query.after,
        around=query.around,
    )
