"""Entity alignment: documents and dictionaries to ranked candidates.

`pipeline` runs the steps: `dictionary`, then `chunks` on the workers (`sentences`, and either
`mentions` and `pairs`, or `triggers`), then `ranking` and `output`.
"""

from tinyrel.crawlers.align.pipeline import AlignReport, align
from tinyrel.crawlers.align.tagging import Tagger

__all__ = ["AlignReport", "Tagger", "align"]
