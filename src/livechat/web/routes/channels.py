from typing import Annotated

import msgspec

from livechat.chat import channels, members
from livechat.chat.channels import Channel, ChannelChange, Channels, NewChannel
from livechat.chat.members import Members, Preferences
from livechat.web.call import Call
from livechat.web.routing import route


class MembersQuery(msgspec.Struct):
    q: str = ""
    after: str = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=500)] = 100


@route("GET", "/api/channels")
async def list_channels(call: Call) -> Channels:
    """Every public channel, and the caller's private ones."""
    return await channels.browse(call.db, call.caller)


@route("POST", "/api/channels", status=201)
async def create_channel(call: Call, body: NewChannel) -> Channel:
    return await channels.create(call.db, call.caller, body)


@route("GET", "/api/channels/<channel>")
async def get_channel(call: Call, channel: str) -> Channel:
    return await channels.describe(call.db, call.caller, channel)


@route("PATCH", "/api/channels/<channel>")
async def change_channel(call: Call, channel: str, body: ChannelChange) -> Channel:
    return await channels.change(call.db, call.caller, channel, body)


@route("PATCH", "/api/channels/<channel>/preferences", status=204)
async def set_preferences(call: Call, channel: str, body: Preferences) -> None:
    await members.set_preferences(call.db, call.caller, channel, body)


@route("GET", "/api/channels/<channel>/members")
async def list_members(call: Call, channel: str, query: MembersQuery) -> Members:
    return await members.page(call.db, call.caller, channel, query.q, query.after, query.limit)


@route("PUT", "/api/channels/<channel>/members/<username>", status=204)
async def add_member(call: Call, channel: str, username: str) -> None:
    await members.add(call.db, call.caller, channel, username)


@route("DELETE", "/api/channels/<channel>/members/<username>", status=204)
async def remove_member(call: Call, channel: str, username: str) -> None:
    await members.remove(call.db, call.caller, channel, username)
