"""The browser client's files, read and compressed once."""

import gzip
import hashlib
import mimetypes
from functools import cache
from pathlib import Path
from typing import NamedTuple

STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".webmanifest": "application/manifest+json"}


class Asset(NamedTuple):
    body: bytes
    gzipped: bytes
    type: str
    etag: str


def etag_of(body: bytes) -> str:
    return f'"{hashlib.blake2b(body, digest_size=12).hexdigest()}"'


def matches(if_none_match: str, etag: str) -> bool:
    """A proxy that compresses makes the tag weak, so the comparison is too."""
    tags = {tag.strip().removeprefix("W/") for tag in if_none_match.split(",")}
    return etag in tags or "*" in tags


@cache
def asset_names() -> frozenset[str]:
    return frozenset(p.relative_to(STATIC).as_posix() for p in STATIC.rglob("*") if p.is_file())


@cache
def version() -> str:
    """Changes with any file. The page asks for them under it, so browsers can keep them."""
    contents = b"".join((STATIC / name).read_bytes() for name in sorted(asset_names()))
    return f"@{hashlib.blake2b(contents, digest_size=6).hexdigest()}"


@cache
def asset(name: str) -> Asset:
    path = STATIC / name
    body = path.read_bytes()
    if name == "index.html":
        body = body.replace(b"<!-- modulepreload -->", _preloads().encode())
        body = body.replace(b'"/static/', f'"/static/{version()}/'.encode())
    kind = _TYPES.get(path.suffix) or mimetypes.guess_type(name)[0] or "application/octet-stream"
    if kind.startswith("text/"):
        kind += "; charset=utf-8"
    return Asset(body, gzip.compress(body, mtime=0), kind, etag_of(body))


def _preloads() -> str:
    """Without them, the browser finds each level of imports only after fetching the last."""
    return "\n".join(
        f'<link rel="modulepreload" href="/static/{name}">'
        for name in sorted(asset_names())
        if name.endswith(".js") and name != "sw.js" and "lazy" not in name.split("/")
    )
