"""The web client: one page at every address of its own, and its files."""

from urllib.parse import urlencode

from livechat.errors import NotFound
from livechat.limits import CHANNEL_NAME_CHARACTERS
from livechat.web import assets
from livechat.web.call import Call
from livechat.web.routing import route
from livechat.web.wire import PAGE

PAGES = ("/", "/login", "/search", "/mentions", "/browse", "/settings", "/admin")
SECTIONS = ("/c", "/join", "/reset", "/settings", "/admin")
POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob: data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


async def page(call: Call, rest: str = "") -> bytes:
    # No referrer leaves the site: an invite's code is in the address.
    call.reply_headers |= {"content-security-policy": POLICY, "referrer-policy": "same-origin"}
    channel = _channel_shown_at(call.scope["path"])
    if 0 < len(channel) <= CHANNEL_NAME_CHARACTERS:  # A proxy refuses a long header.
        # The client's first two requests, made while its scripts load instead of one by one after.
        urls = ("/api/me", f"/api/messages?{urlencode({'channel': channel})}")
        links = (f"<{url}>; rel=preload; as=fetch; crossorigin" for url in urls)
        call.reply_headers["link"] = ", ".join(links)
    return _answer(call, assets.page(call.services.settings.keepalive), for_good=False)


def _channel_shown_at(path: str) -> str:
    if path == "/":
        return "general"
    return path.split("/")[2] if path.startswith("/c/") else ""


for _path in (*PAGES, *(f"{section}/<path:rest>" for section in SECTIONS)):
    route("GET", _path, access="anyone", wire=PAGE)(page)


@route("GET", "/sw.js", access="anyone", wire=PAGE)
@route("GET", "/manifest.webmanifest", access="anyone", wire=PAGE)
async def root_file(call: Call) -> bytes:
    return await static_file(call, call.scope["path"][1:])


@route("GET", "/static/<path:name>", access="anyone", wire=PAGE)
async def static_file(call: Call, name: str) -> bytes:
    # A tab from before an upgrade names an old version, and gets today's file uncached.
    version, name = name.partition("/")[::2] if name.startswith("@") else ("", name)
    if name not in assets.asset_names():
        raise NotFound(f"there is no file {name[:200]!r}")
    return _answer(call, assets.asset(name), for_good=version == assets.version())


def _answer(call: Call, asset: assets.Asset, *, for_good: bool) -> bytes:
    call.reply_headers |= {
        "content-type": asset.type,
        "etag": f"W/{asset.etag}",
        "cache-control": "max-age=31536000, immutable" if for_good else "no-cache",
        "vary": "accept-encoding",
    }
    if assets.matches(call.headers.get("if-none-match", ""), asset.etag):
        call.status = 304
        return b""
    if "gzip" in call.headers.get("accept-encoding", "") and len(asset.gzipped) < len(asset.body):
        call.reply_headers["content-encoding"] = "gzip"
        return asset.gzipped
    return asset.body
