"""Annotation campaigns and human studies: their storage and all their rules, with no interface."""
