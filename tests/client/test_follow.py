import random
from itertools import islice, takewhile

import pytest
import trio

from livechat.client import AsyncClient, CursorReset
from livechat.errors import NotFound
from tests.support import unique

ODD_TEXT = "a\u2028b\rc\ndata: d\x85e\x1b[2J\u202ef"


def texts(messages, count):
    return [message.text for message in islice(messages, count)]


def write_in_sql(server, person, room, count, imported=False):
    server.sql(
        """
        INSERT INTO message (channel_id, author_id, text, imported)
        SELECT c.id, %s, '' || n, %s FROM channel c, generate_series(1, %s) n
        WHERE c.name = %s ORDER BY n
        """,
        (person.id, imported, count, room),
    )


def test_text_arrives_unchanged(chat, room):
    start = chat.post(room, "start")
    chat.post(room, ODD_TEXT)
    assert texts(chat.follow(room, start.posted), 1) == [ODD_TEXT]


def test_zero_begins_with_the_recent_messages(chat, room):
    chat.post(room, "old")
    messages = chat.follow(room, 0)
    assert texts(messages, 1) == ["old"]
    chat.post(room, "new")
    assert texts(messages, 1) == ["new"]


@pytest.mark.parametrize("only_new", [False, True])
def test_resuming_anywhere_neither_repeats_nor_skips(chat, room, only_new):
    chance = random.Random(5)
    cursor = chat.changes(room).cursor
    posted, seen = [], []
    for step in range(30):
        posted += [chat.post(room, f"{step}.{n}").id for n in range(2)]
        chat.edit(chance.choice(posted), f"edited in {step}")
        messages = chat.follow(room, cursor, only_new=only_new)
        seen += islice(messages, chance.randint(1, 2))
        cursor = messages.cursor
    stored = chat.history(room, limit=100)
    chat.post(room, "end")
    seen += takewhile(lambda m: m.text != "end", chat.follow(room, cursor, only_new=only_new))

    if only_new:
        assert [message.id for message in seen] == posted
    else:
        assert len({(message.id, message.cursor) for message in seen}) == len(seen)
        assert {message.id: message for message in seen} == {m.id: m for m in stored}


def test_new_messages_keep_their_order_across_pages(server, chat, room, alice):
    old = chat.post(room, "old")
    first, deleted = chat.post(room, "first"), chat.post(room, "deleted")
    write_in_sql(server, alice, room, 3, imported=True)
    write_in_sql(server, alice, room, 450)
    chat.delete(deleted.id)
    for message in (old, first):
        chat.react(message.id, "👀")

    messages = chat.follow(room, old.posted, only_new=True)

    assert texts(messages, 451) == ["first", *map(str, range(1, 451))]
    chat.react(first.id, "🎉")
    chat.post(room, "last")
    assert texts(messages, 1) == ["last"]


def test_a_reset_is_raised_and_can_be_passed(chat, room):
    chat.post(room, "recent")
    messages = chat.follow(room, 10**15)
    with pytest.raises(CursorReset, match="may have been missed"):
        next(messages)
    chat.post(room, "next")
    assert texts(messages, 2) == ["recent", "next"]


def test_a_purge_resets_without_repeating(server, chat, room):
    chat.post(room, "seen")
    messages = chat.follow(room, 0)
    assert texts(messages, 1) == ["seen"]
    unseen = chat.post(room, "unseen")
    server.sql(
        "UPDATE channel_head SET floor = %s FROM channel c WHERE c.id = channel_id AND c.name = %s",
        (unseen.cursor, room),
    )
    with pytest.raises(CursorReset):
        next(messages)
    assert texts(messages, 1) == ["unseen"]


def test_following_outlives_a_rename_but_not_a_removal(chat, alice, bot):
    room, renamed = alice.new_channel(members=[bot], private=True), unique("renamed")
    chat.post(room, "before")
    messages = chat.follow(room, 0)
    assert texts(messages, 1) == ["before"]
    alice.patch(f"/api/channels/{room}", json={"name": renamed}).raise_for_status()
    alice.post_message(renamed, "after")
    assert texts(messages, 1) == ["after"]

    alice.delete(f"/api/channels/{renamed}/members/{bot.username}").raise_for_status()
    alice.post_message(renamed, "secret")
    with pytest.raises(NotFound):
        next(messages)


async def test_it_begins_now_and_survives_being_cancelled(server, bot, room):
    async with AsyncClient(server.url, bot.token) as chat:
        await chat.post(room, "too early")
        messages = chat.follow(room)
        while messages.cursor is None:
            with trio.move_on_after(0.2):
                await anext(messages)
                pytest.fail("nothing has been posted since")
        await chat.post(room, "in time")
        assert (await anext(messages)).text == "in time"
