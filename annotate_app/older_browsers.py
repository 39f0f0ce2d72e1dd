"""Lets people vote in a browser that cannot run Streamlit, as on older phones and in WeChat.

Streamlit's scripts fail at once without iterator helpers, which came with Chrome 122 and Safari
18.4. The card needs none of Streamlit, so such a browser is sent to card/plain.html instead.
"""

from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from tinyrel.annotate_app.component import card_data
from tinyrel.annotate_app.stores import Stores
from tinyrel.annotate_app.words import LANGUAGES, WORDS
from tinyrel.campaign.desk import briefing

_STREAMLIT_PAGE = Path(st.__file__).parent / "static" / "index.html"
_CHECK = """<script>
if (![].keys().toArray) {
  window.stop();
  location.replace("/card/plain.html" + location.search);
}
</script>"""


def older_browser_routes(stores: Stores) -> list[Route]:
    page = _STREAMLIT_PAGE.read_text("utf-8").replace("</head>", f"{_CHECK}</head>", 1)

    async def front_page(_: Request) -> Response:
        return HTMLResponse(page)

    def card_briefing(request: Request) -> Response:
        token = request.headers.get("x-tinyrel-key", "")
        too_old = JSONResponse(WORDS["card"]["lead_needs_newer_browser"], status_code=403)
        if stores.project_of(token):
            return too_old
        with stores.visit(token) as visitor:
            if visitor is None:
                return JSONResponse(WORDS["lead"]["bad_link"], status_code=401)
            store, person = visitor
            if person.lead:
                return too_old
            introduction = briefing(store, person)
        language = request.query_params.get("lang", "")
        data = card_data(introduction, language if language in LANGUAGES else "en")
        return Response(data, media_type="application/json", headers={"Cache-Control": "no-store"})

    return [Route("/", front_page), Route("/api/briefing", card_briefing)]
