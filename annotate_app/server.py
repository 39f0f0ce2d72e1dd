"""Starting the app: Streamlit's pages, plus the route on which the voting card saves."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from streamlit.web.bootstrap import load_config_options

from tinyrel.annotate_app.api import sync_route
from tinyrel.annotate_app.assistant import Assistant, Models
from tinyrel.annotate_app.component import CARD_FOLDER
from tinyrel.annotate_app.guard import SameOriginOnly
from tinyrel.annotate_app.job_runner import running_jobs
from tinyrel.annotate_app.older_browsers import older_browser_routes
from tinyrel.annotate_app.pages import show_failure, show_page
from tinyrel.annotate_app.stores import Stores
from tinyrel.campaign.people import link
from tinyrel.errors import TinyrelError
from tinyrel.project.uploads import MAX_FILE_MEGABYTES
from tinyrel.runtime.progress import notice

# These outrank the user's own Streamlit settings, whether in files or the environment.
_STREAMLIT_SETTINGS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "logger.level": "warning",
    "runner.postScriptGC": False,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_FILE_MEGABYTES,
    "theme.light.primaryColor": "#0f766e",
    "theme.light.backgroundColor": "#f8f8f5",
    "theme.light.secondaryBackgroundColor": "#ecece6",
    "theme.dark.primaryColor": "#14a394",
    "theme.dark.backgroundColor": "#14171a",
    "theme.dark.secondaryBackgroundColor": "#242a2f",
}


def listen(host: str, port: int) -> socket.socket:
    """A listening socket. Port 0 takes any free port."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise TinyrelError(
            f"cannot listen on {host}, port {port}: {error.strerror}; try another --port or --host"
        ) from None
    # Connections inherit this. Without it a small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """For links. A server that listens on every address gives this computer's own."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(folders: Iterable[Path], listener: socket.socket, models: Models) -> None:
    """Serve projects, campaigns and studies until interrupted. A process can do this once."""
    with (
        listener,
        Stores(folders) as stores,
        Assistant(models, stores.campaigns) as assistant,
        running_jobs(stores.projects, models.project_tools),
    ):
        load_config_options(_STREAMLIT_SETTINGS)
        app = st.App(
            partial(show_page, stores, assistant),
            routes=[
                sync_route(stores),
                *older_browser_routes(stores),
                Mount("/card", StaticFiles(directory=CARD_FOLDER)),
            ],
            middleware=[Middleware(SameOriginOnly)],
            on_script_error=show_failure,
        )
        links = link(address_of(listener), "...")
        notice(f"Serving {stores.listing()}. Personal links are {links}  (Ctrl-C stops)")
        if not listener.getsockname()[0].startswith(("127.", "::1")):
            notice("Others can reach this address, and it is not encrypted: put TLS in front.")
        # Streamlit's own launcher asks an outside service for this machine's address.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, timeout_graceful_shutdown=3
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run(sockets=[listener])
