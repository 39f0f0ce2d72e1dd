"""Few-shot methods, one a file. `tinyrel.models.build` lists them by name."""
