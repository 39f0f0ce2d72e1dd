"""The route on which the card saves votes and fetches sentences.

Votes bypass Streamlit's reruns, which merge or drop events that arrive close together.
"""

import orjson
from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from tinyrel.annotate_app.stores import Stores
from tinyrel.campaign.desk import Envelope, sync
from tinyrel.errors import TinyrelError
from tinyrel.runtime.progress import warn

MAX_BODY_BYTES = 1_000_000
# Raise this, here and in card/outbox.js, when an older card could not read the replies.
_PROTOCOL = 2
_EVENTS = TypeAdapter(list[Envelope])


def sync_route(stores: Stores) -> Route:
    def exchange(token: str, body: bytes) -> Response:
        with stores.visit(token) as visitor:
            if visitor is None:
                return Response(status_code=401)
            try:
                work = sync(*visitor, _EVENTS.validate_json(body))
            except ValidationError:
                return Response(status_code=400)
            except TinyrelError as error:
                # A full disk, say. The browser keeps its votes and tries again.
                warn(f"Could not save: {error}")
                return Response(status_code=503)
        headers = {"Cache-Control": "no-store"}
        return Response(orjson.dumps(work), media_type="application/json", headers=headers)

    async def endpoint(request: Request) -> Response:
        try:
            body = await request.body()
        except ClientDisconnect:
            return Response(status_code=400)
        reply = await run_in_threadpool(exchange, request.headers.get("x-tinyrel-key", ""), body)
        if reply.status_code == 200 and _is_from_an_older_card(request):
            # Its votes are saved, but it would misread the reply and show the wrong sentence.
            return Response(status_code=409)
        return reply

    return Route("/api/sync", endpoint, methods=["POST"], max_body_size=MAX_BODY_BYTES)


def _is_from_an_older_card(request: Request) -> bool:
    """Whether the request comes from a tab that was left open through an upgrade."""
    protocol = request.headers.get("x-tinyrel-protocol", "")
    if protocol.isdecimal():
        return int(protocol[:9]) < _PROTOCOL
    # The first card named no protocol. Unlike a script, it names the page that it is on.
    return "referer" in request.headers
