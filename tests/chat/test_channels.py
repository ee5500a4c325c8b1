import pytest

from tests.support import unique


def test_names_ignore_case_in_any_script(server):
    alice = server.user()
    name = unique("отчёты")
    assert alice.post("/api/channels", json={"name": f"#{name.upper()}"}).json()["name"] == name
    assert alice.post_message(name.title(), "x")["channel"] == name
    assert alice.post("/api/channels", json={"name": name}).status_code == 409
    assert (
        alice.patch(f"/api/channels/{alice.new_channel()}", json={"name": name}).status_code == 409
    )


@pytest.mark.parametrize("name", ["", "two words", "dm:a", "*", "..", "a/b", "x" * 81])
def test_a_bad_name_is_refused(server, name):
    answer = server.user().post("/api/channels", json={"name": name})
    assert (answer.status_code, "channel name" in answer.json()["detail"]) == (400, True)


def test_an_unknown_member_makes_no_channel(server):
    alice, name = server.user(), unique("room")
    answer = alice.post("/api/channels", json={"name": name, "members": ["nobody"]})
    assert (answer.status_code, "nobody" in answer.json()["detail"]) == (404, True)
    assert alice.get(f"/api/channels/{name}").status_code == 404


def test_posting_in_a_public_channel_joins_it_with_nothing_unread(server):
    alice, bob = server.user(), server.user("bob")
    room = alice.new_channel()
    alice.post_message(room, "before")
    assert bob.get_json("/api/channel_unreads") == {"unreads": {"general": 0}}
    bob.post_message(room, "hello")
    assert bob.get_json("/api/channel_unreads")["unreads"][room] == 0
    assert bob.get_json(f"/api/channels/{room}/members")["members"] == [
        alice.username,
        bob.username,
    ]


def test_an_archived_channel_can_only_be_read(server):
    alice = server.user()
    room = alice.new_channel()
    message = alice.post_message(room, "kept")
    assert alice.patch(f"/api/channels/{room}", json={"archived": True}).json()["archived"]
    assert alice.post("/api/messages", json={"channel": room, "text": "x"}).status_code == 403
    assert alice.put(f"/api/messages/{message['id']}/pin").status_code == 403
    assert alice.get_json("/api/history", channel=room)["messages"] == [message]


def test_a_hidden_conversation_returns_with_its_next_message_and_a_muted_one_is_quiet(server):
    alice, bob = server.user(), server.user("bob")
    conversation = alice.post_message(f"dm:{bob.username}:{alice.username}", "one")["channel"]
    stream = bob.stream(client="tab")
    bob.patch(f"/api/channels/{conversation}/preferences", json={"hidden": True, "muted": True})
    stream.until("dms", lambda data: data == {"dms": []})
    stream.until("sidebar", lambda data: data["channels"][0]["hidden"])

    alice.post_message(conversation, "two")

    users = [alice.username, bob.username]
    assert stream.next("dms").data["dms"] == [
        {"channel": conversation, "users": users, "unread": 2}
    ]
    assert not stream.next("sidebar").data["channels"][0]["hidden"]
    assert bob.get_json("/api/unread_count") == {"count": 0}


def test_a_username_that_is_taken_again_does_not_inherit_conversations(server):
    alice, bob = server.user(), server.user("bob")
    conversation = bob.post_message(f"dm:{alice.username}:{bob.username}", "private")["channel"]
    server.sql("DELETE FROM account WHERE id = %s", [alice.id])
    heir = server.user(username=alice.username)
    assert heir.get_json("/api/history", channel=conversation)["messages"] == []
    heir.post_message(conversation, "new")
    assert len(bob.get_json("/api/dms")["dms"]) == 2
