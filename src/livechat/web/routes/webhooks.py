import io
from typing import Annotated
from urllib.parse import parse_qs

import msgspec
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import FormDataParser
from werkzeug.http import parse_options_header

from livechat.errors import BadInput
from livechat.slack import receiving, webhooks
from livechat.slack.webhooks import MadeWebhook, NewWebhook, Webhooks
from livechat.web.call import Call
from livechat.web.routing import route
from livechat.web.wire import SLACK_PAYLOAD

WebhookId = Annotated[int, msgspec.Meta(ge=1, le=2**31 - 1)]
_FORM_FIELDS = 100


@route("POST", "/api/webhooks", status=201)
async def create_webhook(call: Call, body: NewWebhook) -> MadeWebhook:
    """The answer's `url` is the secret, and is never shown again."""
    return await webhooks.create(call.db, call.caller, call.actor, body, call.base_url)


@route("GET", "/api/webhooks")
async def list_webhooks(call: Call) -> Webhooks:
    """The caller's own, and those of the channels that the caller manages."""
    return await webhooks.browse(call.db, call.caller)


@route("DELETE", "/api/webhooks/<webhook_id>", status=204)
async def revoke_webhook(call: Call, webhook_id: WebhookId) -> None:
    await webhooks.revoke(call.db, call.caller, call.actor, webhook_id)


@route("POST", webhooks.PATH + "<secret>", access="anyone", wire=SLACK_PAYLOAD)
async def receive_webhook(call: Call, secret: str) -> bytes:
    """Post a payload of Slack's incoming webhooks: JSON, or a form with it in `payload`."""
    payload = _payload(await call.read_body(), call.headers.get("content-type", ""))
    bot_id, channel = await receiving.open_webhook(call.db, secret)
    message = await receiving.compose(call.db, channel, payload)
    await call.services.poster.post(bot_id, None, message)
    call.reply_headers["content-type"] = "text/plain; charset=utf-8"
    return b"ok"


def _payload(body: bytes, content_type: str) -> str:
    """The body decides, not its label: `curl -d` calls JSON a form."""
    try:
        text = body.decode("utf-8-sig").lstrip()
        if text.startswith("--"):
            mimetype, options = parse_options_header(content_type)
            parser = FormDataParser(max_form_parts=_FORM_FIELDS)
            return parser.parse(io.BytesIO(body), mimetype, len(body), options)[1]["payload"]
        if text.startswith(("{", "[")):
            return text
        return parse_qs(text, errors="strict", max_num_fields=_FORM_FIELDS)["payload"][0]
    except UnicodeDecodeError:
        raise BadInput("the body is not UTF-8") from None
    except (KeyError, ValueError, RequestEntityTooLarge):
        raise BadInput("the body is neither a JSON object nor a form with `payload`") from None
