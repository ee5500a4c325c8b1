import random

import pytest

from tests.support.files import image_bytes, upload


def test_a_file_of_many_pieces_comes_back_whole(server):
    alice, content = server.user(), random.Random(1).randbytes(3_500_001)
    file = upload(alice, "data.bin", content)
    assert (file["name"], file["size"]) == ("data.bin", len(content))
    assert alice.get(file["url"]).content == content
    part = alice.get(file["url"], headers={"Range": "bytes=1000-2000000"})
    assert part.content == content[1000:2000001]
    head = alice.head(file["url"])
    assert (head.status_code, head.headers["content-length"]) == (200, str(len(content)))


def test_an_empty_file(server):
    alice = server.user()
    response = alice.get(upload(alice, content=b"")["url"], headers={"Range": "bytes=0-"})
    assert (response.status_code, response.content) == (200, b"")


@pytest.mark.parametrize(
    ("asked", "status", "content", "content_range"),
    [
        ("bytes=0-0", 206, b"0", "bytes 0-0/10"),
        ("bytes=7-", 206, b"789", "bytes 7-9/10"),
        ("bytes=-2", 206, b"89", "bytes 8-9/10"),
        ("bytes=-100", 206, b"0123456789", "bytes 0-9/10"),
        ("bytes=8-100", 206, b"89", "bytes 8-9/10"),
        ("bytes=10-", 416, None, "bytes */10"),
        ("bytes=" + "9" * 30 + "-", 416, None, "bytes */10"),
        ("bytes=-0", 416, None, "bytes */10"),
        ("bytes=5-2", 200, b"0123456789", None),
        ("bytes=0-1,4-5", 200, b"0123456789", None),
        ("lines=1-2", 200, b"0123456789", None),
    ],
)
def test_ranges(server, asked, status, content, content_range):
    alice = server.user()
    response = alice.get(upload(alice)["url"], headers={"Range": asked})
    assert (response.status_code, response.headers.get("content-range")) == (status, content_range)
    assert status == 416 or response.content == content


def test_conditions(server):
    alice = server.user()
    url = upload(alice)["url"]
    first = alice.get(url)
    etag = first.headers["etag"]
    assert first.headers["cache-control"] == "private, no-cache"
    assert alice.get(url, headers={"If-None-Match": f'"other", W/{etag}'}).status_code == 304
    assert alice.get(url, headers={"Range": "bytes=8-", "If-Range": etag}).content == b"89"
    assert alice.get(url, headers={"Range": "bytes=8-", "If-Range": '"other"'}).status_code == 200
    assert server.user().get(url, headers={"If-None-Match": etag}).status_code == 404


@pytest.mark.parametrize(
    ("name", "declared"),
    [
        ("page.html", "text/html"),
        ("drawing.svg", "image/svg+xml"),
        ("script.js", "text/javascript"),
        ("disguised.png", "image/png"),
        ("bare", "video/x+xml"),
    ],
)
def test_what_could_run_is_only_saved(server, name, declared):
    alice = server.user()
    headers = alice.get(upload(alice, name, b"<script>1</script>", declared)["url"]).headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"].startswith("attachment;")
    assert headers["x-content-type-options"] == "nosniff"
    assert "sandbox" in headers["content-security-policy"]


@pytest.mark.parametrize(
    ("name", "content", "declared", "kind"),
    [
        ("misnamed.html", image_bytes(), "text/html", "image/png"),
        ("SONG.MP3", b"x", "application/octet-stream", "audio/mpeg"),
        ("blob", b"x", "video/webm;codecs=vp8", "video/webm"),
    ],
    ids=["image", "audio", "video"],
)
def test_pictures_and_recordings_are_shown(server, name, content, declared, kind):
    alice = server.user()
    file = upload(alice, name, content, declared)
    headers = alice.get(file["url"]).headers
    assert file["type"] == headers["content-type"] == kind
    assert headers["content-disposition"].startswith("inline;")
    saved = alice.get(file["url"], params={"download": 1})
    assert saved.headers["content-disposition"].startswith("attachment;")


def test_a_file_is_seen_by_those_who_see_its_message(server):
    alice, bob, admin = server.user("alice"), server.user("bob"), server.user(admin=True)
    file = upload(alice, "plan.png", image_bytes())

    def statuses(person):
        return {person.get(file[path]).status_code for path in ("url", "thumbnail")}

    assert (statuses(alice), statuses(bob), statuses(server.stranger())) == ({200}, {404}, {401})
    channel = bob.new_channel(members=[alice], private=True)
    alice.post_message(channel, "", files=[file["id"]])
    assert (statuses(bob), statuses(admin)) == ({200}, {404})
    alice.delete(f"/api/channels/{channel}/members/{alice.username}")
    assert statuses(alice) == {404}


def test_an_avatar_is_seen_by_every_user_but_not_its_original(server):
    alice = server.user()
    file = upload(alice, "me.png", image_bytes())
    avatar = alice.patch("/api/me", json={"avatar": file["id"]}).json()["avatar"]
    assert server.user().get(avatar).status_code == 200
    assert server.stranger().get(avatar).status_code == 401
    assert server.user().get(file["url"]).status_code == 404
    assert alice.get(file["url"]).status_code == 200
