"""Export the graph to a file, and restore it from one. docs/backup.md describes the format."""

from graphmem.ingest.backup.lines import is_backup

__all__ = ["is_backup"]
