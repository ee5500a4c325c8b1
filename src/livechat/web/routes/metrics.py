import hmac

from livechat.chat.access import hash_secret
from livechat.errors import NotFound, NotLoggedIn
from livechat.web.call import Call
from livechat.web.routing import route
from livechat.web.wire import Wire


@route("GET", "/metrics", access="anyone", wire=Wire(gives="text/plain", needs_login=True))
async def metrics(call: Call) -> bytes:
    """For Prometheus. It takes its own token and no account's, so it needs no database."""
    if not (token := call.services.settings.metrics_token):
        raise NotFound("metrics are off: set LIVECHAT_METRICS_TOKEN")
    scheme, _, given = call.headers.get("authorization", "").partition(" ")
    is_right = hmac.compare_digest(hash_secret(given.strip()), hash_secret(token))
    if scheme.lower() != "bearer" or not is_right:
        raise NotLoggedIn("send `Authorization: Bearer` and the value of LIVECHAT_METRICS_TOKEN")

    from livechat.web.metrics.exposition import Exposition  # Most servers never need it.

    call.reply_headers["content-type"] = "text/plain; version=0.0.4; charset=utf-8"
    return Exposition(await call.services.workers.readings()).text()
