"""Thin shells over the client."""
