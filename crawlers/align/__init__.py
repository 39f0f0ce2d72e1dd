"""Entity alignment: documents and dictionaries to ranked candidates.

`pipeline` runs the steps: `dictionary`, `sentences`, `mentions`, `pairs`, `ranking`.
"""

from tinyrel.crawlers.align.pipeline import AlignReport, align

__all__ = ["AlignReport", "align"]
