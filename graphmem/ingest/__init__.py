"""Writes: from what a caller gives to committed memories."""
