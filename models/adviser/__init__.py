"""Active learning for a campaign: what to ask about next, and which accepted labels to doubt.

Nothing here imports torch, so the adviser starts quickly and stays small beside the app.
"""

from tinyrel.models.adviser.rounds import Adviser

__all__ = ["Adviser"]
