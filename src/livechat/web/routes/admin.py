"""What only an admin may do."""

from typing import Annotated

import msgspec

from livechat.chat import accounts, audit, invites
from livechat.chat.accounts import StandingChange
from livechat.chat.audit import AuditPage
from livechat.chat.invites import Invite, Terms
from livechat.chat.users import User
from livechat.web.call import Call
from livechat.web.routes.logins import Id
from livechat.web.routing import route


class NewInvite(msgspec.Struct):
    id: int
    code: str
    url: str


class Invites(msgspec.Struct):
    invites: list[Invite]


class ResetLink(msgspec.Struct):
    url: str


class AuditQuery(msgspec.Struct):
    before: Id | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=500)] = 100


@route("POST", "/api/invites", access="admin", status=201)
async def create_invite(call: Call, body: Terms) -> NewInvite:
    """The code is shown this once."""
    invite_id, code = await invites.create(call.db, call.actor, body)
    return NewInvite(invite_id, code, f"{call.base_url}/join/{code}")


@route("GET", "/api/invites", access="admin")
async def list_invites(call: Call) -> Invites:
    return Invites(await invites.list_open(call.db))


@route("DELETE", "/api/invites/<invite_id>", access="admin", status=204)
async def revoke_invite(call: Call, invite_id: Id) -> None:
    await invites.revoke(call.db, call.actor, invite_id)


@route("PATCH", "/api/users/<username>", access="admin")
async def change_user(call: Call, username: str, body: StandingChange) -> User:
    """The last admin cannot be demoted or deactivated."""
    return await accounts.change(call.db, call.actor, username, body)


@route("POST", "/api/users/<username>/reset-link", access="admin", status=201)
async def create_reset_link(call: Call, username: str) -> ResetLink:
    """Ends that user's logins and any earlier link."""
    code = await accounts.make_reset_link(call.db, call.actor, username)
    return ResetLink(f"{call.base_url}/reset/{code}")


@route("GET", "/api/audit", access="admin")
async def read_audit_log(call: Call, query: AuditQuery) -> AuditPage:
    """Newest first."""
    return await audit.page(call.db, query.before, query.limit)
