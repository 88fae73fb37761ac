"""A space as plain nodes and relationships, read for an export or written by a restore."""
