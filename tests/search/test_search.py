"""Each test runs twice: on messages that are not indexed yet, and on indexed ones."""

import pytest

from livechat.chat.search.indexing import catch_up


class Room:
    def __init__(self, server, indexed):
        self.server, self.indexed = server, indexed
        self.alice, self.bob = server.user("alice"), server.user("bob")
        self.name = self.alice.new_channel(members=[self.bob])

    def say(self, *texts, by=None, **fields):
        return [(by or self.alice).post_message(self.name, text, **fields) for text in texts][-1]

    def search(self, q, by=None, **params):
        if self.indexed:
            catch_up(self.server.connect(autocommit=True))
        return (by or self.alice).get_json("/api/search", q=q, **params)

    def find(self, q, **options):
        return [each["text"] for each in self.search(f"in:{self.name} {q}", **options)["messages"]]


@pytest.fixture(params=["scanned", "indexed"])
def room(request, server):
    return Room(server, request.param == "indexed")


FOUND_BY = {
    "明日東京へ行く": ["東京", "京", "東京へ行く"],
    "Un Café crème": ["cafe", "CAFÉ", "cafe\u0301", "creme un", "fé", "è"],
    "released v2.3 today": ["v2.3", "today released", "leas", "2."],
    "ОТЧЁТ готов": ["отчет", "Отчёт", "ё"],
    "Straße in Łódź": ["STRASSE", "lodz"],
    "ΟΔΟΣ İstanbul": ["οδος", "οδοσ", "istanbul"],
    "ﾃｽﾄ ＡＢＣ 한국어": ["テスト", "abc", "국어"],
    "don’t ship 👍🏽 ❤️": ["don't", "👍", "❤"],
    "disk\n  FULL again": ['"disk full"', "“disk full”", '"sk fu" again', '"k f"'],
    "100% a_b C:\\temp": ["%", "0%", "_", "a_b", "\\", "c:\\temp"],
    'a 5" nail, has:magic from:': ['5"', '"', "has:magic", "from:"],
}
NOT_FOUND_BY = [
    "京東",
    "v2x3",
    '"full disk"',
    "v2_3",
    "c%e",
    "\\%",
    "cafe today",
    "하",
    '"disk',
    "\u0301",
]


def test_words_are_found_however_they_are_typed(room):
    room.say(*FOUND_BY)
    for text, queries in FOUND_BY.items():
        for q in queries:
            assert text in room.find(q), q
    for q in NOT_FOUND_BY:
        assert room.find(q) == [], q
    assert room.find("%") == room.find("_") == room.find("\\") == ["100% a_b C:\\temp"]


def test_the_terms_are_given_for_highlighting(room):
    assert room.search('from:x Café "a  b" has:file')["terms"] == ["Café", "a b"]


def test_filters(room):
    alice, bob = room.alice, room.bob
    old = room.say("plan old")
    room.server.sql(
        "UPDATE message SET created_at = '2020-06-15 23:30Z' WHERE id = %s", [old["id"]]
    )
    room.say("plan of bob", by=bob)
    file = alice.post("/api/files", files={"file": ("a.txt", b"a")}).json()
    room.say("plan attached", files=[file["id"]])
    alice.post_message(f"dm:{alice.username}:{bob.username}", "plan between us")

    assert room.find(f"plan From:@{bob.username.upper()}") == ["plan of bob"]
    assert len(room.find(f"from:{bob.username} from:{alice.username}")) == 3
    assert room.find("from:nobody-at-all") == []
    assert room.find("has:file") == ["plan attached"]
    assert room.find("before:2020-06-16 after:2020-06-14") == ["plan old"]
    assert room.find("before:2020-06-15") == []
    assert room.find("after:2020-06-15") == ["plan attached", "plan of bob"]
    assert room.find("after:2020-06-16T08:00+09:00 before:2021-01-01") == ["plan old"]
    for address in (f"@{bob.username}", f"DM:{bob.username}:{alice.username}"):
        [found] = room.search(f"in:{address}")["messages"]
        assert found["text"] == "plan between us"


def test_only_what_the_caller_may_see(room, server):
    alice, bob, admin = room.alice, room.bob, server.user(admin=True)
    private = alice.new_channel(members=[bob], private=True)
    word = f"secret-{private}"
    alice.post_message(private, word)
    alice.post_message(f"dm:{alice.username}", word)
    room.say(word)

    def channels(person, q=word):
        return [each["channel"] for each in room.search(q, by=person)["messages"]]

    assert channels(alice) == [room.name, f"dm:{alice.username}", private]
    assert channels(bob) == [room.name, private]
    assert channels(admin) == [room.name]
    assert channels(admin, f"in:{private}") == []
    bob.delete(f"/api/channels/{private}/members/{bob.username}")
    assert channels(bob) == [room.name]


def test_every_acknowledged_write_is_seen(room):
    edited, corrected, deleted = room.say("apple 1"), room.say("apple 2"), room.say("apple 3")
    assert len(room.find("apple")) == 3
    room.indexed = False
    room.alice.patch(f"/api/messages/{edited['id']}", json={"text": "pear 1"})
    room.server.sql("UPDATE message SET text = 'pear 2' WHERE id = %s", [corrected["id"]])
    room.alice.delete(f"/api/messages/{deleted['id']}")
    assert room.find("apple") == []
    assert room.find("pear") == ["pear 2", "pear 1"]


def test_paging_goes_on_from_a_message_that_was_deleted(room):
    room.say(*(f"item {number}" for number in range(5)))
    page = room.search(f"item in:{room.name}", limit=2)
    assert [each["text"] for each in page["messages"]] == ["item 4", "item 3"]
    assert page["more"]
    last = page["messages"][-1]["id"]
    room.alice.delete(f"/api/messages/{last}")
    page = room.search(f"item in:{room.name}", limit=3, before=last)
    assert [each["text"] for each in page["messages"]] == ["item 2", "item 1", "item 0"]
    assert not page["more"]


@pytest.mark.parametrize(
    ("q", "cause"),
    [(" ", "blank"), ("before:soon", "date"), ("a" * 1001, "at most"), ("a\0", "NUL")],
)
def test_a_bad_query_is_refused_with_its_cause(server, q, cause):
    response = server.user().get("/api/search", params={"q": q})
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_phrase_is_found_across_a_unicode_line_break(server):
    alice = server.user()
    room = alice.new_channel()
    ids = [alice.post_message(room, f"disk{end}full")["id"] for end in "\x1c\x85\u2028\u2029"]
    found = alice.get_json("/api/search", q=f'"disk full" in:{room}')["messages"]
    assert [message["id"] for message in found] == ids[::-1]
