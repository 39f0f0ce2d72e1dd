from tinyrel.background import in_background

__all__ = ["in_background"]
