import json
import socket

import pytest

from tests.support import free_port


def test_every_command_rides_out_a_crash(start_server, livechat):
    server = start_server()
    bot, alice = server.user("bot"), server.user("alice")
    cursor = livechat(bot, "send", "general", "start").output().strip()
    tail = livechat(bot, "tail", "general", "--json", "--after", cursor)
    wait = livechat(bot, "wait", "general", "--match", "^during$", "--after", cursor)
    ask = livechat(bot, "ask", "general", "Deploy?")
    question = alice.stream("general").message(text="Deploy?")
    wait.shows("Deploy?")

    server.kill()
    # It starts in the outage, and outlasts --connect-timeout because the URL has answered before.
    send = livechat(bot, "send", "general", "during", "--connect-timeout", 0.01)
    for command in (send, tail, wait, ask):
        command.shows("will keep trying")
    server.start()

    send.output()
    assert wait.output() == "during\n"
    alice.put(f"/api/messages/{question['id']}/reactions/👍").raise_for_status()
    assert ask.output() == f"approved by {alice.username}\n"
    tail.shows("Approved by")
    lines = [json.loads(line) for line in tail.out.splitlines()]
    assert len({(line["id"], line["cursor"]) for line in lines}) == len(lines)
    assert [line["text"] for line in lines].count("during") == 1


def test_the_timeout_holds_when_the_server_hangs_or_is_away(livechat):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        hanging, away = (
            f"http://127.0.0.1:{port}" for port in (mute.getsockname()[1], free_port())
        )
        ask = livechat(None, "ask", "ops", "Deploy?", "--timeout", 1, url=hanging, token="x")
        wait = livechat(None, "wait", "ops", "--timeout", 1, url=away, token="x")
        assert "timed out" in ask.error(124)
        assert "refused" in wait.error(124)


def test_a_wrong_port_is_not_waited_for(livechat):
    url = f"http://127.0.0.1:{free_port()}"
    ask = livechat(None, "ask", "ops", "Deploy?", url=url, token="x", connect_timeout=0.2)
    assert f"cannot reach {url}" in ask.error()
    assert "refused" in ask.err


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("token", "wrong", "refused the token"),
        ("token", "two\nlines", "character"),
        ("url", "127.0.0.1:{port}", "must look like"),
        ("url", "https://127.0.0.1:{port}", "cannot reach"),
        ("url", "http://127.0.0.1:{port}/chat", "/chat"),
    ],
)
def test_a_wrong_setting_gives_one_line(server, livechat, bot, setting, value, cause):
    wrong = {setting: value.format(port=server.port), "connect_timeout": 0.2}
    assert cause in livechat(bot, "wait", "general", **wrong).error()
