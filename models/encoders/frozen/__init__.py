"""The encoders of the `fast` and `best` presets: fixed features under a small trained head."""
