"""Encoders: from instances to vectors."""
