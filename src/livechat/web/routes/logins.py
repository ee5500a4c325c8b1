"""Getting in and out, and one's own logins and tokens."""

import re
from typing import Annotated

import msgspec
from werkzeug.http import dump_cookie, parse_cookie

from livechat import limits
from livechat.chat import credentials, logins
from livechat.chat.credentials import Credential, NewToken
from livechat.chat.logins import Login, Visitor
from livechat.chat.users import User
from livechat.web.call import SESSION_COOKIE, Call
from livechat.web.routing import route

DEVICE_COOKIE = "livechat_device"
Id = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Signup(msgspec.Struct):
    invite: str
    username: str
    password: str


class NameAndPassword(msgspec.Struct):
    username: str
    password: str


class Reset(msgspec.Struct):
    code: str
    password: str


class PasswordChange(msgspec.Struct):
    current: str
    new: str


class TokenLabel(msgspec.Struct):
    label: Annotated[str, msgspec.Meta(max_length=limits.LABEL_CHARACTERS)] = ""


class Logins(msgspec.Struct):
    logins: list[Credential]


class Tokens(msgspec.Struct):
    tokens: list[Credential]


@route("POST", "/api/signup", access="anyone", status=201)
async def sign_up(call: Call, body: Signup) -> User:
    """Make an account with an invite's code, and log in."""
    visitor = _visitor(call)
    login = await logins.sign_up(call.db, visitor, body.invite, body.username, body.password)
    return _welcome(call, visitor, login)


@route("POST", "/api/login", access="anyone")
async def log_in(call: Call, body: NameAndPassword) -> User:
    """Trade a password for the session cookie."""
    visitor = _visitor(call)
    login = await logins.log_in(call.db, visitor, body.username, body.password)
    return _welcome(call, visitor, login)


@route("POST", "/api/reset", access="anyone")
async def reset_password(call: Call, body: Reset) -> User:
    """Choose a password with a reset link's code, and log in."""
    visitor = _visitor(call)
    login = await logins.reset_password(call.db, visitor, body.code, body.password)
    return _welcome(call, visitor, login)


@route("POST", "/api/logout", status=204)
async def log_out(call: Call) -> None:
    """End the login, or revoke the token, that made this request."""
    await credentials.revoke(call.db, call.caller, call.actor, call.caller.credential_id)
    _set_cookie(call, SESSION_COOKIE, "", days=0)


@route("POST", "/api/me/password", status=204)
async def change_password(call: Call, body: PasswordChange) -> None:
    """Ends the caller's other logins. Tokens stay."""
    await logins.change_password(call.db, _visitor(call), call.caller, body.current, body.new)


@route("GET", "/api/logins")
async def list_logins(call: Call) -> Logins:
    return Logins(await credentials.of(call.db, call.caller, "login"))


@route("DELETE", "/api/logins/<login_id>", status=204)
async def end_login(call: Call, login_id: Id) -> None:
    await credentials.revoke(call.db, call.caller, call.actor, login_id, "login")


@route("GET", "/api/tokens")
async def list_tokens(call: Call) -> Tokens:
    return Tokens(await credentials.of(call.db, call.caller, "token"))


@route("POST", "/api/tokens", status=201)
async def create_token(call: Call, body: TokenLabel) -> NewToken:
    """The token is shown this once."""
    return await credentials.create_token(call.db, call.caller, call.actor, body.label)


@route("DELETE", "/api/tokens/<token_id>", status=204)
async def revoke_token(call: Call, token_id: Id) -> None:
    await credentials.revoke(call.db, call.caller, call.actor, token_id, "token")


def _visitor(call: Call) -> Visitor:
    device = parse_cookie(call.headers.get("cookie", "")).get(DEVICE_COOKIE, "")
    if not re.fullmatch("[0-9a-f]{48}", device):
        device = credentials.new_secret()
    return Visitor(call.address, call.headers.get("user-agent", ""), device)


def _welcome(call: Call, visitor: Visitor, login: Login) -> User:
    _set_cookie(call, SESSION_COOKIE, login.secret, days=limits.LOGIN_DAYS)
    _set_cookie(call, DEVICE_COOKIE, visitor.device, days=logins.DEVICE_DAYS)
    return login.user


def _set_cookie(call: Call, name: str, value: str, *, days: int) -> None:
    call.reply_cookies.append(
        dump_cookie(
            name, value, days * 86_400, secure=call.is_secure, httponly=True, samesite="Lax"
        )
    )
