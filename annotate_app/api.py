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
        return await run_in_threadpool(exchange, request.headers.get("x-tinyrel-key", ""), body)

    return Route("/api/sync", endpoint, methods=["POST"], max_body_size=MAX_BODY_BYTES)
