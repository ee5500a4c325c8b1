"""The STUN and TURN settings. tests/browser/test_calls.py tries the credentials on coturn."""

import time

import pytest

from livechat.chat.calls.ice import IceServer, IceServers
from livechat.errors import BadInput
from livechat.settings import Settings


def test_by_default_no_outside_server_is_named(server):
    alice = server.user()
    taken = alice.post("/api/calls", json={"channel": alice.new_channel()}).json()
    assert taken["ice_servers"] == []
    assert alice.get_json(f"/api/seats/{taken['seat']}/ice_servers") == {"ice_servers": []}


def test_a_turn_credential_lasts_an_hour_and_hides_the_secret():
    settings = Settings(
        stun_urls="STUN:127.0.0.1:3478, stun:[::1]",
        turn_urls="turn:localhost?transport=tcp",
        turn_secret="sesame",
    )
    stun, turn = IceServers(settings).for_account(7)
    assert stun == IceServer(["stun:127.0.0.1:3478", "stun:[::1]"])
    expiry, account = map(int, turn.username.split(":"))
    assert (expiry - time.time(), account) == (pytest.approx(3600, abs=60), 7)
    assert "sesame" not in repr(turn)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"stun_urls": "localhost:3478"}, "LIVECHAT_STUN_URLS"),
        ({"turn_urls": "turn://localhost", "turn_secret": "s"}, "LIVECHAT_TURN_URLS cannot"),
        ({"turn_urls": "turn:localhost"}, "LIVECHAT_TURN_SECRET"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(BadInput, match=cause):
        IceServers(Settings(**settings))
