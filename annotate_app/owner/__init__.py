"""The pages on which an owner takes a project through its five steps."""
