"""Keeps the app and its pages from talking to any other site."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = {
    "Content-Security-Policy": "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'",
    # A page's address holds its owner's token.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}


class SameOriginOnly:
    """Refuses requests from other sites' pages.

    It must come before Streamlit, which on seeing a foreign Origin asks an outside service
    whether that is this machine's public address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        if scope["type"] == "lifespan" or _is_same_origin(Headers(scope=scope)):
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            refusal = "Origin and Host differ. A proxy must pass the Host header on unchanged."
            await PlainTextResponse(refusal, status_code=403)(scope, receive, send)


def _is_same_origin(headers: Headers) -> bool:
    host = headers.get("host", "")
    is_plain = host != "" and not set(host) & set("/?# \t")
    own = {f"http://{host}", f"https://{host}"} if is_plain else set()
    return set(headers.getlist("origin")) <= own
