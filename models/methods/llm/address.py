"""A server's address, and the key that goes to it. The key is read when needed, and never kept."""

import ipaddress
import os
import re
from urllib.parse import urlsplit

from tinyrel.errors import TinyrelError

KEY_VARIABLE = "TINYREL_API_KEY"
"""Not OPENAI_API_KEY, which would hand that key to whichever server was named."""


def base_address(server: str) -> str:
    """The address under which `chat/completions` lies. Refuses one that would expose a key."""
    # No message repeats the address, which may hold a secret.
    server = server.strip()
    if any(character in server for character in "@?#"):
        raise TinyrelError(
            "--server must hold no user name, password or query, since it is stored with the "
            f"results; put a key in the environment variable {KEY_VARIABLE}"
        )
    try:
        parts = urlsplit(server)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or re.search(r"[\s\\]", server):
        raise TinyrelError("--server must be an address such as http://localhost:8080/v1")
    if api_key() and parts.scheme == "http" and not is_on_this_machine(server):
        raise TinyrelError(
            f"{KEY_VARIABLE} would cross the network unencrypted; use an https address or an SSH "
            "tunnel, or unset the variable if this server needs no key"
        )
    path = (
        parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
    )
    return f"{parts.scheme}://{parts.netloc}{path}"


def is_on_this_machine(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def api_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise TinyrelError(f"{KEY_VARIABLE} holds a space or another character that no key has")
    return key


def excerpt(text: str, length: int = 300) -> str:
    """A server's words, safe to show or store: on one short line, and without the key."""
    if key := api_key():
        text = text.replace(key, "[key]")
    printable = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(printable.split())[:length]
