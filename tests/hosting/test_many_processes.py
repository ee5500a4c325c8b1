import os
import signal
import socket
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import eventually
from tests.support.processes import children, connections, is_running, postmaster
from tests.support.raw import dial, read_until, request_head
from tests.support.traffic import Traffic


def workers_of(server):
    def is_worker(pid):
        with suppress(FileNotFoundError, ProcessLookupError):
            return b"livechat.server.worker" in Path(f"/proc/{pid}/cmdline").read_bytes()

    return [pid for pid in children(server.process.pid) if is_worker(pid)]


def test_workers_share_the_load_and_a_dead_one_is_replaced(start_server):
    server = start_server(args=["--workers", 2], stream_lifetime=0.5, stream_jitter=0.5)
    first, second = workers_of(server)
    ports = set()
    for _ in range(100):
        connection = dial(server)
        connection.sendall(request_head(None, "GET", "/healthz"))
        read_until(connection, b'"ok"')
        ports.add(connection.getsockname()[1])
    # Six standard deviations from an even split.
    assert all(len(ports & connections(worker)) >= 20 for worker in (first, second))

    with Traffic(server) as traffic:
        os.kill(first, signal.SIGKILL)
        [replacement] = eventually(lambda: set(workers_of(server)) - {first, second})
        os.kill(second, signal.SIGKILL)
        traffic.flows()

    survivors = workers_of(server)
    assert replacement in survivors
    assert server.stop() == 0
    assert not any(map(is_running, survivors))


def test_nothing_outlives_a_killed_supervisor(start_server):
    server = start_server(args=["--workers", 2], database_url=None)
    left_behind = [*workers_of(server), postmaster(server.data_dir)]
    assert len(left_behind) == 3

    server.process.kill()

    eventually(lambda: not any(map(is_running, left_behind)))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", server.port))


def test_two_servers_are_one_chat(start_server):
    east = start_server()
    west = start_server(database_url=east.database_url)
    alice, bob = east.user("alice"), west.user("bob")
    stream = bob.stream("general")

    alice.stream("general")
    stream.until("online_users", lambda online: alice.username in online["users"])
    alice.post("/api/typing", json={"channel": "general"})
    stream.until("typing", lambda typing: typing["users"] == [alice.username])

    sent = alice.post_message("general", "once", client_id="c1")
    assert alice.on(west).post_message("general", "once", client_id="c1") == sent
    assert stream.message(text="once") == sent

    stream.close()
    later = alice.post_message("general", "later")
    resumed = bob.on(east).stream("general", last_event_id=stream.last_event_id)
    assert resumed.next("messages").data["messages"] == [later]


def test_the_users_of_a_killed_server_go_offline(start_server):
    doomed = start_server()
    survivor = start_server(database_url=doomed.database_url)
    alice, bob = doomed.user("alice"), survivor.user("bob")
    alice.stream()
    stream = bob.stream()
    stream.until("online_users", lambda online: alice.username in online["users"])

    doomed.kill()
    survivor.sql("UPDATE lease SET expires_at = expires_at - interval '15 s'")  # Spares the wait.

    stream.until("online_users", lambda online: list(online["users"]) == [bob.username])
