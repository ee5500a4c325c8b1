import io

from PIL import Image

from tests.support import unique


def upload(person, name="me.png"):
    picture = io.BytesIO()
    Image.new("RGB", (40, 40), "teal").save(picture, "PNG")
    content = picture.getvalue() if name.endswith(".png") else b"words"
    return person.post("/api/files", files={"file": (name, content)}).json()["id"]


def test_a_display_name_is_one_tidy_line(server):
    alice = server.user()
    assert alice.patch("/api/me", json={"display_name": " Ada\n 李 "}).is_success
    for bad in ("x" * 81, "\x1b[31m", "\u202eadmin"):
        assert alice.patch("/api/me", json={"display_name": bad}).status_code == 400
    assert alice.patch("/api/me", json={"admin": True}).json() == {
        "username": alice.username, "display_name": "Ada 李", "avatar": None, "admin": False,
        "bot": False, "active": True, "presence": "active",
    }  # fmt: skip
    alice.post("/api/presence", json={"state": "hidden"})
    assert alice.get_json("/api/me")["presence"] == "hidden"


def test_users_are_found_by_either_name_and_in_pages(server):
    team, surname = unique("team"), unique("Surname")
    people = [server.user(username=f"{team}.{letter}") for letter in "abc"]
    a, b, c = (person.username for person in people)
    people[1].patch("/api/me", json={"display_name": f"Ada {surname}"})

    def found(**query):
        page = people[0].get_json("/api/users", **query)
        return [user["username"] for user in page["users"]], page["more"]

    assert found(q=team.upper(), limit=2) == ([a, b], True)
    assert found(q=team, after=b) == ([c], False)
    assert found(q=surname.lower()) == ([b], False)
    assert found(names=f"{c.upper()},nobody,{a}") == ([a, c], False)
    assert found(q="%") == ([], False)


def test_an_avatar_is_shown_to_all_until_it_is_replaced_or_its_owner_deleted(server, admin):
    alice, bob = server.user(), server.user()
    first, second = upload(alice), upload(alice)
    for _ in range(2):
        path = alice.patch("/api/me", json={"avatar": first}).json()["avatar"]
        assert bob.get(path).headers["content-type"].startswith("image/")

    replacement = alice.patch("/api/me", json={"avatar": second}).json()["avatar"]
    assert (alice.get(path).status_code, bob.get(replacement).status_code) == (404, 200)
    admin.delete(f"/api/users/{alice.username}")
    assert server.sql("SELECT 1 FROM file WHERE owner_id = %s", [alice.id]) == []


def test_an_avatar_cannot_publish_any_other_file(server):
    alice, bob = server.user(), server.user()
    posted = upload(alice)
    alice.post_message(alice.new_channel(private=True), "", files=[posted])
    for file_id in (upload(bob), posted, upload(alice, "notes.txt"), "no id"):
        assert alice.patch("/api/me", json={"avatar": file_id}).status_code == 400
    assert alice.get_json("/api/me")["avatar"] is None
