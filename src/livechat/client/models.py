"""What the server answers. Fields that a newer server adds are ignored."""

from datetime import datetime

from msgspec import Struct


class File(Struct, frozen=True):
    id: str
    name: str
    size: int
    url: str
    type: str
    width: int | None = None
    height: int | None = None
    thumbnail: str | None = None


class Message(Struct, frozen=True):
    id: int
    cursor: int
    posted: int
    channel: str
    author: str | None
    text: str
    html: str
    created_at: datetime | None
    edited_at: datetime | None
    deleted: bool
    reply_to: int | None
    reactions: dict[str, list[str]]
    pinned: bool
    files: list[File]
    client_id: str | None
    imported: bool


class Listing(Struct, frozen=True):
    messages: list[Message]
    more: bool


class Page(Listing, frozen=True):
    cursor: int
    reset: bool


class Channel(Struct, frozen=True):
    id: int
    name: str
    kind: str
    topic: str
    archived: bool
    member: bool


class Channels(Struct, frozen=True):
    channels: list[Channel]


class User(Struct, frozen=True):
    username: str
    display_name: str
    admin: bool
    bot: bool


class Token(Struct, frozen=True):
    token: str
