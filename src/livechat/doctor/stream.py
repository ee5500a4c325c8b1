"""Whether a stream gets through whatever stands before the server, frame by frame."""

import time
from collections.abc import Iterator

import httpx

from livechat.doctor.finding import Finding
from livechat.limits import PROBE_SECONDS
from livechat.sse.frames import KEEPALIVE

_UNBUFFER = (
    "Turn response buffering and compression off for /events. In nginx: `proxy_buffering off;`, "
    "no X-Accel-Buffering in proxy_ignore_headers, and no text/event-stream in gzip_types."
)


def check_stream(url: str) -> Iterator[Finding]:
    try:
        with httpx.Client(base_url=url, timeout=3 * PROBE_SECONDS) as client:
            yield (readiness := _readiness(client))
            if readiness.verdict == "ok":
                yield _buffering(client)
    except httpx.HTTPError as error:
        advice = "Check the address, the certificate, and that the server and its proxy run."
        yield Finding("problem", "server", f"no answer from {url}: {error}", advice)


def _readiness(client: httpx.Client) -> Finding:
    response = client.get("/readyz")
    kind = response.headers.get("content-type")
    if response.is_success and kind == "application/json":
        return Finding("ok", "server", f"{client.base_url} is ready")
    if response.status_code == 503 and kind == "application/problem+json":
        return Finding("problem", "server", f"it is not ready: {response.text[:500]}")
    advice = "Check that this is livechat's address, and where the proxy sends it."
    if response.has_redirect_location:
        advice = f"Give the address that it redirects to: {response.headers['location']}"
    seen = f"{response.url} answers {response.status_code}, and not as livechat does"
    return Finding("problem", "server", seen, advice)


def _buffering(client: httpx.Client) -> Finding:
    """A probe's second frame comes at once, and its end much later. A buffer waits for the end."""
    began, received = time.monotonic(), b""
    with client.stream("GET", "/events", params={"probe": "1"}) as response:
        for chunk in response.iter_bytes() if response.is_success else ():
            received += chunk
            if KEEPALIVE.data in received or len(received) > 1000:
                break
        waited = time.monotonic() - began
    if KEEPALIVE.data not in received:
        seen = f"/events answers {response.status_code}, but not with livechat's stream"
        return Finding("problem", "stream", seen, "Have the proxy pass /events on, with its query.")
    if waited >= PROBE_SECONDS:
        seen = "a proxy buffers it: its frames came only when it ended"
        return Finding("problem", "stream", seen, _UNBUFFER)
    return Finding("ok", "stream", "its frames arrive as they are sent")
