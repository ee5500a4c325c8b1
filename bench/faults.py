"""Times what docs/guarantees.md promises about a bulk write, a crash of PostgreSQL and a stop."""

import os
import signal
import socket
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil

from bench.processes import HOST
from bench.throwaway import Livechat, throwaway_livechat
from livechat.db.cluster.folder import Folder
from livechat.db.connecting import connect
from livechat.errors import Unavailable

AWAY_SECONDS = 5
AFTERMATH_SECONDS = 10  # The server renders and indexes a bulk write after its commit.


class Probe:
    """Posts in a channel of its own, and reads the post back from a stream."""

    def __init__(self, client: httpx.Client, lines: Iterator[str]) -> None:
        self._client = client
        self._lines = lines

    def post(self, text: str) -> httpx.Response:
        body = {"channel": "quiet", "text": text, "client_id": text}
        return self._client.post("/api/messages", json=body)

    def round_trip(self) -> float:
        began, text = time.perf_counter(), uuid.uuid4().hex
        while self.post(text).is_error:
            time.sleep(0.01)
        next(line for line in self._lines if text in line)
        return time.perf_counter() - began


def report(label: str, seconds: float) -> None:
    print(f"{label}: {seconds * 1000:,.0f} ms", flush=True)


def insert(chat: Livechat, messages: int, words: int) -> None:
    with connect(chat.database.url) as connection:
        connection.execute(
            """INSERT INTO message (channel_id, author_id, text)
               SELECT 1, (SELECT min(id) FROM account), repeat('word ', %s) || n
               FROM generate_series(1, %s) n""",
            [words, messages],
        )


def bulk_write(chat: Livechat, probe: Probe) -> None:
    longest, ends = 0.0, float("inf")
    with ThreadPoolExecutor() as pool:
        statement = pool.submit(insert, chat, 100_000, 10)
        while time.perf_counter() < ends:
            longest = max(longest, probe.round_trip())
            time.sleep(0.02)
            if statement.done():
                ends = min(ends, time.perf_counter() + AFTERMATH_SECONDS)
        statement.result()
    report("longest pause of another channel during a statement of 100,000 messages", longest)


def crash(chat: Livechat, probe: Probe) -> None:
    refusals = []
    with Folder(chat.database.folder).turn():  # Nobody can restart it meanwhile.
        os.kill(chat.database.pid, signal.SIGKILL)
        back = time.perf_counter() + AWAY_SECONDS
        while (began := time.perf_counter()) < back:
            if probe.post(uuid.uuid4().hex).status_code == 503:
                refusals.append(time.perf_counter() - began)
            time.sleep(0.02)
    report("slowest 503 while PostgreSQL is away", max(refusals))
    while True:
        try:
            connect(chat.database.url).close()
            break
        except Unavailable:
            time.sleep(0.01)
    report("from its return to the next delivery", probe.round_trip())


def stop(chat: Livechat, token: str) -> None:
    head = f"GET /events?channel=general HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer {token}"
    with socket.create_connection((HOST, chat.port)) as stalled:
        stalled.sendall(f"{head}\r\n\r\n".encode())
        time.sleep(1)
        insert(chat, 300, 7_000)
        time.sleep(3)
        server, began = psutil.Process(chat.pid), time.perf_counter()
        server.terminate()
        while server.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
    report("from SIGTERM to exit, with a stalled reader", time.perf_counter() - began)


def main() -> None:
    with throwaway_livechat(settings={"LIVECHAT_POSTS_PER_MINUTE": "0"}) as chat:
        token = chat.add_users(["alice"])["alice"]
        with chat.client(token) as client:
            client.post("/api/channels", json={"name": "quiet"}).raise_for_status()
            with client.stream("GET", "/events", params={"channel": "quiet"}) as stream:
                probe = Probe(client, stream.iter_lines())
                probe.round_trip()
                bulk_write(chat, probe)
                crash(chat, probe)
        stop(chat, token)


if __name__ == "__main__":
    main()
