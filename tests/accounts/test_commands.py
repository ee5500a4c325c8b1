import json
import subprocess

import pytest
from click.testing import CliRunner

from livechat.cli import main
from tests.accounts.door import is_in, reset, sign_up
from tests.support import unique
from tests.support.server import LIVECHAT, environment


@pytest.fixture
def livechat(server):
    """Runs a command in this process, which spares each its imports."""

    def run(*args, status=0, input=None):
        settings = {"LIVECHAT_DATABASE_URL": server.database_url, "LIVECHAT_PUBLIC_URL": server.url}
        result = CliRunner().invoke(main, args, input, settings, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return (result.stderr if status else result.stdout).strip()

    return run


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_user_add_needs_no_server_and_no_database(tmp_path):
    names = [f"user{number}" for number in range(1000)]
    done = subprocess.run(
        [*LIVECHAT, "user", "add", "--token", *names],
        env=environment(data_dir=tmp_path),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert [record["username"] for record in records(done.stdout)] == names


def test_each_added_user_gets_their_own_token(livechat, door):
    first, second = unique("zoe"), unique("al")
    output = livechat("user", "add", "--token", "--admin", f"\ufeff{first}\r", second.upper())
    made = [door.with_token(record["token"]).get_json("/api/me") for record in records(output)]
    assert [(me["username"], me["admin"]) for me in made] == [(first, True), (second, True)]
    assert door.audited(first) == [("command line", "add admin", first)]


def test_without_a_token_each_gets_a_link(livechat, server):
    name, url = livechat("user", "add", unique("new")).split()
    assert url.startswith(f"{server.url}/reset/")
    assert reset(server.stranger(), url.rpartition("/")[2]).json()["username"] == name


def test_one_bad_name_adds_nobody(livechat, admin):
    good = unique("good")
    for bad, cause in [(admin.username, "taken"), (good.upper(), "twice"), ("a b", "letters")]:
        assert cause in livechat("user", "add", good, bad, status=1)
    assert admin.get_json("/api/users", names=good)["users"] == []


def test_managing_a_user(livechat, server, door):
    name = server.user().username

    def listed():
        rows = [line.split() for line in livechat("user", "list").splitlines()]
        return [row[1:3] for row in rows if row[0] == name]

    script = door.with_token(livechat("user", "token", name))
    livechat("user", "promote", f"@{name.upper()}")
    livechat("user", "deactivate", name)
    assert (listed(), is_in(script)) == ([["admin", "deactivated"]], False)
    assert "deactivated" in livechat("user", "reset-link", name, status=1)
    livechat("user", "activate", name)
    livechat("user", "demote", name)
    assert "/reset/" in livechat("user", "reset-link", name)
    livechat("user", "delete", name, input="n\n", status=1)
    assert (listed(), is_in(script)) == ([["user", "active"]], True)
    livechat("user", "delete", name, "--yes")
    assert listed() == []

    assert [entry["action"] for entry in records(livechat("audit", "--json", "--limit", "7"))] == [
        "make token", "promote", "deactivate", "activate", "demote", "make reset link",
        "delete user",
    ]  # fmt: skip
    assert "not in the range" in livechat("audit", "--before", "9" * 20, status=2)
    assert "no user named" in livechat("user", "promote", name, status=1)
    assert "UTF-8" in livechat("user", "promote", "caf\udce9", status=1)


def test_inviting(livechat, server):
    code = livechat("invite", "--uses", "3").removeprefix(f"{server.url}/join/")
    assert sign_up(server.stranger(), code, unique("new")).status_code == 201
    invite = records(livechat("invite", "list", "--json"))[0]
    assert (invite["uses_left"], invite["created_by"]) == (2, "command line")
    livechat("invite", "revoke", str(invite["id"]))
    assert sign_up(server.stranger(), code, unique("new")).status_code == 403


def test_managing_a_bot(livechat, server, door):
    name = unique("ci")
    first = door.with_token(livechat("bot", "add", name, "--name", "Builds"))
    assert first.get_json("/api/me")["display_name"] == "Builds"
    second = door.with_token(livechat("bot", "token", name))
    assert (is_in(first), is_in(second)) == (False, True)

    server.sql("UPDATE account SET display_name = %s WHERE username = %s", ["a\n\x1b[2J", name])
    [row] = [line for line in livechat("bot", "list").splitlines() if name in line]
    assert row.endswith("a \\u001b[2J")
