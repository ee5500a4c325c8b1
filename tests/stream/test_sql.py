"""Writes that do not come through the server."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

INSERT = """INSERT INTO message (channel_id, author_id, text)
            SELECT id, %s, %s FROM channel WHERE name = %s RETURNING id"""


def test_an_insert_an_update_and_a_delete_are_live_and_derive_the_rest(server):
    alice, bob = server.user(), server.user("bob")
    room = alice.new_channel([bob])
    stream = bob.stream(room)
    stream.next("messages")

    [(message_id,)] = server.sql(INSERT, [alice.id, f"**hi** @{bob.username}", room])
    assert bob.get_json("/api/unread_count") == {"count": 1}
    assert "<strong>hi</strong>" in stream.message(id=message_id)["html"]
    stream.until("mentions", lambda data: data["mentions"])

    server.sql("UPDATE message SET text = '_bye_' WHERE id = %s", [message_id])
    edited = stream.message(text="_bye_")
    assert edited["html"] == "<p><em>bye</em></p>\n" and edited["edited_at"]
    assert bob.get_json("/api/mentions") == {"mentions": []}

    server.sql("DELETE FROM message WHERE id = %s", [message_id])
    stream.message(deleted=True)
    assert len(stream.messages) == 3
    assert bob.get_json("/api/channel_unreads")["unreads"][room] == 0


def test_a_transaction_that_commits_late_is_not_skipped(server):
    alice, bob = server.user(), server.user("bob")
    room = alice.new_channel([bob])
    stream = bob.stream(room)
    with server.connect() as slow, slow.transaction():
        slow.execute(INSERT, [alice.id, "early id", room])
        quick = alice.post_message(room, "early commit")
        stream.message(text="early commit")
        bob.post("/api/read", json={"channel": room, "message_id": quick["id"]})
    late = stream.message(text="early id")
    assert late["id"] < quick["id"] and late["posted"] > quick["posted"]
    assert bob.get_json("/api/channel_unreads")["unreads"][room] == 1


def test_an_open_transaction_holds_up_only_those_who_write_its_rows(server):
    alice = server.user()
    room = alice.new_channel()
    message = alice.post_message(room, "one")
    path = f"/api/messages/{message['id']}"
    stream = alice.stream(room)
    with ThreadPoolExecutor(12) as threads:
        with server.connect() as open_one, open_one.transaction():
            open_one.execute("UPDATE message SET text = 'two' WHERE id = %s", [message["id"]])
            open_one.execute("UPDATE channel SET name = name || 'x' WHERE name = %s", [room])
            edits = [threads.submit(alice.patch, path, json={"text": "3"}) for _ in range(12)]

            assert alice.put(f"{path}/reactions/👍").status_code == 204
            alice.post_message(room, "not held up", reply_to=message["id"])
            stream.message(text="not held up")
            assert not any(edit.done() for edit in edits)
        assert {edit.result().status_code for edit in edits} == {200}
    assert stream.message(text="3")["reactions"] == {"👍": [alice.username]}


def test_one_bad_post_does_not_fail_those_that_share_its_commit(start_server):
    server = start_server()
    alice = server.user()
    server.sql("ALTER TABLE message ADD CHECK (text <> 'bad')")
    wanted = ["bad" if n % 5 == 0 else str(n) for n in range(30)]

    def post(text):
        return alice.post("/api/messages", json={"channel": "general", "text": text}).is_success

    with ThreadPoolExecutor(30) as threads:
        assert list(threads.map(post, wanted)) == [text != "bad" for text in wanted]
    assert server.sql("SELECT count(*) FROM message") == [(24,)]


def test_savepoints_and_early_constraints_keep_the_log_right(server):
    alice = server.user()
    room = alice.new_channel()
    stream = alice.stream(room)
    stream.next("messages")
    with server.connect() as connection, connection.transaction():
        with connection.transaction() as savepoint:
            connection.execute(INSERT, [alice.id, "undone", room])
            raise psycopg.Rollback(savepoint)
        connection.execute(INSERT, [alice.id, "one", room])
        connection.execute("SET CONSTRAINTS ALL IMMEDIATE")
        connection.execute(INSERT, [alice.id, "two", room])
        connection.execute(INSERT, [alice.id, "three", room])
    stream.message(text="three")
    assert [each["text"] for each in stream.messages] == ["one", "two", "three"]


@pytest.mark.parametrize(
    "statement", ["TRUNCATE message CASCADE", "DELETE FROM account WHERE id = 1"]
)
def test_a_message_is_delivered_as_deleted_however_it_goes(start_server, statement):
    server = start_server()
    alice, bob = server.user(), server.user("bob")
    message = alice.post_message("general", "doomed")
    stream = bob.stream("general")
    stream.message(text="doomed")
    server.sql(statement)
    assert stream.message(deleted=True)["id"] == message["id"]
