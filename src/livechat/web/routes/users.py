from typing import Annotated

import msgspec

from livechat.chat import users
from livechat.chat.users import Me, ProfileChange, Users
from livechat.web.call import Call
from livechat.web.routing import route


class UsersQuery(msgspec.Struct):
    q: str = ""
    names: str | None = None
    after: str = ""
    limit: Annotated[int, msgspec.Meta(ge=1, le=500)] | None = None


@route("GET", "/api/me")
async def get_me(call: Call) -> Me:
    return await users.me(call.db, call.caller)


@route("PATCH", "/api/me")
async def change_profile(call: Call, body: ProfileChange) -> Me:
    """`avatar` is the id of an image that the caller uploaded, or null for none."""
    return await users.change_profile(call.db, call.caller, body)


@route("GET", "/api/users")
async def list_users(call: Call, query: UsersQuery) -> Users:
    """By username. `q` begins a name; `names` is exact usernames with commas between them."""
    usernames = None if query.names is None else query.names.split(",")
    limit = query.limit or (500 if usernames else 50)
    return await users.page(
        call.db, prefix=query.q, usernames=usernames, after=query.after, limit=limit
    )
