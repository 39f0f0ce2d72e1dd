"""The Hub's licence identifiers. It refuses a card that has any other."""

import difflib
import re

from tinyrel.errors import TinyrelError

UNKNOWN = "unknown"
OTHER = "other"

_LIST_URL = "https://huggingface.co/docs/hub/repositories-licenses"
_IDENTIFIERS = """
    afl-3.0 agpl-3.0 apache-2.0 apple-amlr apple-ascl artistic-2.0 bigcode-openrail-m
    bigscience-bloom-rail-1.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause
    bsd-3-clause-clear bsl-1.0 c-uda cc cc-by-2.0 cc-by-2.5 cc-by-3.0 cc-by-4.0 cc-by-nc-2.0
    cc-by-nc-3.0 cc-by-nc-4.0 cc-by-nc-nd-3.0 cc-by-nc-nd-4.0 cc-by-nc-sa-2.0 cc-by-nc-sa-3.0
    cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0 cdla-permissive-1.0
    cdla-permissive-2.0 cdla-sharing-1.0 creativeml-openrail-m deepfloyd-if-license ecl-2.0 epl-1.0
    epl-2.0 etalab-2.0 eupl-1.1 eupl-1.2 fair-noncommercial-research-license gemma gfdl gpl gpl-2.0
    gpl-3.0 h-research intel-research isc lgpl lgpl-2.1 lgpl-3.0 lgpl-lr llama2 llama3 llama3.1
    llama3.2 llama3.3 llama4 lppl-1.3c mit mpl-2.0 ms-pl ncsa odbl odc-by ofl-1.1 openrail
    openrail++ osl-3.0 other pddl postgresql unknown unlicense wtfpl zlib
"""


def find_license(name: str) -> str | None:
    """The identifier that a name spells, whatever its case and spacing: `CC BY 4.0`, `MIT`."""
    identifier = re.sub(r"[\s_]+", "-", name.strip().lower())
    return identifier if identifier in _IDENTIFIERS.split() else None


def require_license(name: str) -> str:
    if identifier := find_license(name):
        return identifier
    close = difflib.get_close_matches(name.lower(), _IDENTIFIERS.split(), n=3, cutoff=0.55)
    guess = f" Did you mean {' or '.join(close)}?" if close else ""
    raise TinyrelError(
        f"{name[:60]!r} is not one of the Hub's licence identifiers, listed at {_LIST_URL}.{guess} "
        f"For a licence of your own give `{OTHER}`, and put its text in the folder as LICENSE"
    )
