"""One spelling for each address, so that the host that is checked is the host that is contacted."""

import re
from urllib.parse import quote, urljoin

from requests.utils import requote_uri
from urllib3.util import parse_url

MAX_URL_LENGTH = 2000

_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(r"(?:^|&)(?:utm_[a-z]+|gclid|fbclid|spm)=[^&]*")


def canonical(link: str, base: str = "", encoding: str = "utf-8") -> str | None:
    """The absolute address with no fragment, user or tracking; None unless it is HTTP(S).

    As in a browser, a query is sent in the `encoding` of the page that has the link.
    """
    path, _, query = link.strip().partition("#")[0].partition("?")
    query = quote(_TRACKING.sub("", query).lstrip("&"), "%/:=&?+,;@!$'()*", encoding, "replace")
    try:
        parts = parse_url(urljoin(base, f"{path}?{query}" if query else path))
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not parts.host:
        return None
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    url = f"{parts.scheme}://{parts.host}{port}{requote_uri(parts.request_uri)}"
    return url if len(url) <= MAX_URL_LENGTH else None


def host_of(url: str) -> str:
    """A canonical address's host, with its port if that is not the default."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    """A canonical address's scheme and host, with no final slash."""
    return "/".join(url.split("/", 3)[:3])
