"""The ASGI application."""

from collections.abc import Callable
from functools import partial
from typing import Any

import quart
from quart_trio import QuartTrio
from werkzeug.exceptions import HTTPException, MethodNotAllowed

from livechat.limits import JSON_BODY_BYTES
from livechat.settings import Settings
from livechat.sse import connection
from livechat.sse.asgi import Receive, Scope, Send
from livechat.web.bodies import read_limited, receive_body
from livechat.web.call import Call
from livechat.web.exchange import Exchange
from livechat.web.lifespan import run_lifespan
from livechat.web.routing import Body, Route, all_routes, problem
from livechat.web.services import Services

_DEFAULT_HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
_STATIC = "/static/"


class App:
    services: Services

    def __init__(self, settings: Settings, on_start: Callable[[str], None]) -> None:
        self._settings = settings
        self._on_start = on_start
        routes = all_routes()
        self._direct = {(each.method, each.path): each for each in routes if each.direct}
        [self._static] = (each for each in routes if each.path.startswith(_STATIC))
        self._quart: Any = _quart_app(routes)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await run_lifespan(self._settings, receive, send, self._ready)
            return
        exchange = Exchange(scope, receive, send)
        call = Call(self.services, scope, exchange.receive, exchange.send)
        method, path = scope["method"], scope["path"]
        if direct := self._direct.get((method, path)):
            await _answer_directly(direct, call, exchange, {})
        elif method == "GET" and path.startswith(_STATIC):  # A first visit asks for dozens.
            await _answer_directly(self._static, call, exchange, {"name": path[len(_STATIC) :]})
        else:
            await self._quart({**scope, "livechat.call": call}, exchange.receive, exchange.send)
        await exchange.finish()

    def _ready(self, services: Services) -> None:
        self.services = services
        self._on_start(services.db.url)


def create_app(settings: Settings, on_start: Callable[[str], None] = lambda _: None) -> App:
    """`on_start` gets the database's URL before the first request, and may block."""
    connection.install()
    return App(settings, on_start)


async def _answer_directly(
    route: Route, call: Call, exchange: Exchange, parameters: dict[str, str]
) -> None:
    length = call.headers.get("content-length", "")
    call.read_body = partial(read_limited, partial(receive_body, call.receive), length)
    body = await route.answer(call, parameters)
    if not exchange.started:
        assert isinstance(body, bytes)
        headers = _DEFAULT_HEADERS | call.reply_headers
        if call.status not in (204, 304):
            headers["content-length"] = str(len(body))
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await call.send({"type": "http.response.start", "status": call.status, "headers": encoded})
        await call.send({"type": "http.response.body", "body": body})


def _quart_app(routes: list[Route]) -> QuartTrio:
    app = QuartTrio("livechat", static_folder=None)
    # Quart's own timeouts would cut a long download without a word.
    app.config.update(MAX_CONTENT_LENGTH=JSON_BODY_BYTES, RESPONSE_TIMEOUT=None, BODY_TIMEOUT=None)
    app.url_map.merge_slashes = False
    for each in routes:
        app.add_url_rule(
            each.path,
            f"{each.method} {each.path}",
            partial(_answer_in_quart, each),
            methods=[each.method],
            provide_automatic_options=False,
        )
    app.register_error_handler(HTTPException, _refuse)
    return app


def _current_call() -> Call:
    call: Call = dict(quart.request.scope)["livechat.call"]  # type: ignore[assignment]
    return call


async def _answer_in_quart(route: Route, /, **parameters: str) -> quart.Response:
    call = _current_call()
    if route.direct:  # Only HEAD gets here.
        return await _refuse(MethodNotAllowed([route.method]))
    read = partial(quart.request.get_data, False, False, False)
    call.read_body = partial(read_limited, read, call.headers.get("content-length", ""))
    return _response(call, await route.answer(call, parameters))


async def _refuse(error: HTTPException) -> quart.Response:
    call = _current_call()
    detail = f"there is no {quart.request.method} {quart.request.path[:200]}"
    if isinstance(error, MethodNotAllowed):
        call.reply_headers["allow"] = ", ".join(sorted(error.valid_methods or ()))
    elif error.code != 404:
        detail = error.description or error.name
    return _response(call, problem(call, error.code or 500, detail))


def _response(call: Call, body: Body) -> quart.Response:
    response = quart.current_app.response_class(body, call.status)
    del response.headers["content-type"]
    if call.status in (204, 304):
        del response.headers["content-length"]
    response.headers.update(_DEFAULT_HEADERS | call.reply_headers)
    response.headers.setlist("set-cookie", call.reply_cookies)
    return response
