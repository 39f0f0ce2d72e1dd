"""Few-shot methods, one a file. `tinyrel.models.registry` lists them by name."""
