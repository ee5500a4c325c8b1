"""What people and scripts do."""

import os
from collections.abc import Iterator, Sized
from typing import Any

from bench import BenchError
from bench.wide import baselines
from bench.wide.baselines import in_a_process
from bench.wide.site import LAST, PASSWORD, PLANTED, Case, Site

HTTP, CLIENT, COMMAND = "HTTP", "Python client", "command"


def _expect(found: Sized, count: int) -> None:
    if len(found) != count:
        raise BenchError(f"expected {count:,}, and got {len(found):,}")


def _get(site: Site, path: str, **query: str | int) -> Any:
    return site.http.get(path, params=query).raise_for_status().json()


def logging_in(site: Site) -> Iterator[Case]:
    def log_in() -> None:
        body = {"username": "alice", "password": PASSWORD}
        site.http.post("/api/login", json=body).raise_for_status()

    yield Case("log in", HTTP, log_in, baselines.HASHING)


def reading(site: Site) -> Iterator[Case]:
    page = site.size.page
    feature, raw = f"history, {page} messages", baselines.newest(site, page)

    def history() -> None:
        _expect(_get(site, "/api/history", channel="general", limit=page)["messages"], page)

    yield Case(feature, HTTP, history, raw)
    yield Case(
        feature, CLIENT, lambda: _expect(site.client.history("general", limit=page), page), raw
    )

    hits = site.size.hits
    feature, raw = f"search, {hits} hits", baselines.searching(site)

    def search() -> None:
        _expect(_get(site, "/api/search", q=PLANTED, limit=hits)["messages"], hits)

    def search_command() -> None:
        _expect(site.command("search", PLANTED, f"--limit={hits}", "--json").splitlines(), hits)

    yield Case(feature, HTTP, search, raw)
    yield Case(feature, CLIENT, lambda: _expect(site.client.search(PLANTED, limit=hits), hits), raw)
    yield Case(feature, COMMAND, search_command, in_a_process(raw))


def catching_up(site: Site) -> Iterator[Case]:
    """From before the first message to the last one of the history."""

    def by_pages() -> None:
        page: dict[str, Any] = {"cursor": 1, "more": True}
        seen: set[int] = set()
        while page["more"]:
            page = _get(site, "/api/messages", channel="general", after=page["cursor"])
            seen.update(message["id"] for message in page["messages"])
        _expect(seen, site.size.messages)

    def by_stream() -> None:
        marker, tail = LAST.encode(), b""
        with site.http.stream("GET", "/events?channel=general&after=1") as stream:
            for chunk in stream.raise_for_status().iter_bytes():
                if marker in (tail := tail[-len(marker) :] + chunk):
                    return
        raise BenchError("the stream ended before the last message")

    def by_client() -> None:
        next(each for each in site.client.follow("general", 1) if each.text == LAST)

    def by_command() -> None:
        site.command("wait", "general", "--after=1", f"--match={LAST}", "--timeout=600")

    raw = baselines.whole_history(site)
    yield Case("catch up", HTTP, by_pages, raw)
    yield Case("catch up", "stream", by_stream, raw)
    yield Case("catch up", CLIENT, by_client, raw)
    yield Case("catch up", COMMAND, by_command, in_a_process(raw))


def posting(site: Site) -> Iterator[Case]:
    text = site.size.text
    feature, raw = f"post, {len(text):,} characters", baselines.inserting(site)

    def post() -> None:
        body = {"channel": "general", "text": text}
        site.http.post("/api/messages", json=body).raise_for_status()

    yield Case(feature, HTTP, post, raw)
    yield Case(feature, CLIENT, lambda: site.client.post("general", text), raw)
    yield Case(feature, COMMAND, lambda: site.command("send", "general", text), in_a_process(raw))


def moving_files(site: Site) -> Iterator[Case]:
    url, size = site.client.upload(site.upload).url, site.size.file

    def upload() -> None:
        with site.upload.open("rb") as file:
            site.http.post("/api/files", files={"file": file}).raise_for_status()

    def send() -> None:
        site.command("send", "general", "--file", os.fspath(site.upload))

    def download() -> None:
        _expect(site.http.get(url).raise_for_status().content, site.size.file_bytes)

    copy = baselines.copying(site)
    yield Case(f"upload, {size}", HTTP, upload, copy)
    yield Case(f"upload, {size}", CLIENT, lambda: site.client.upload(site.upload), copy)
    yield Case(f"upload, {size}", COMMAND, send, in_a_process(copy))
    yield Case(f"download, {size}", HTTP, download, baselines.reading(site))
