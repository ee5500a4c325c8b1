import stat

from tests.support import free_port, unique


def test_a_password_is_traded_for_a_token_that_only_its_owner_can_read(server, livechat, home):
    name, password = unique("dana"), " pass wörd 123 "
    invite = server.user(admin=True).post("/api/invites", json={}).json()["code"]
    browser = server.stranger()
    browser.post("/api/signup", json={"invite": invite, "username": name, "password": password})

    refused = livechat(None, "login", server.url, "--username", name, input=b"not this one\n")
    assert "refused the login" in refused.error()
    assert not list(home.rglob("login.json"))

    login = livechat(None, "login", f"{server.url}/", input=f"{name}\n{password}\n".encode())
    assert f"as {name}" in login.output()
    [saved] = home.rglob("login.json")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert "pass w" not in saved.read_text()
    assert [login["current"] for login in browser.get_json("/api/logins")["logins"]] == [True]
    assert name in livechat(None, "send", f"dm:{name}", "hi", "--json").output()


def test_a_saved_token_goes_only_to_its_own_server(server, livechat, bot, alice, room):
    assert "livechat login" in livechat(None, "send", room, "hi").error()
    assert "refused" in livechat(None, "login", server.url, "--token", input=b"wrong").error()
    livechat(None, "login", server.url, "--token", input=f"\ufeff{bot.token}\r\n".encode()).output()

    send = ("send", room, "hi", "--json")
    assert bot.username in livechat(None, *send, url=f"{server.url.upper()}/").output()
    assert alice.username in livechat(None, *send, token=alice.token).output()
    assert "no token for" in livechat(None, *send, url=f"http://127.0.0.1:{free_port()}").error()
