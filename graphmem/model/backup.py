"""What an export wrote, and what a restore added."""

from pathlib import Path

from pydantic import Field

from graphmem.model.records import Record
from graphmem.model.scope import Space


class Exported(Record):
    path: Path
    spaces: int
    memories: int
    relationships: int
    files: int
    missing_files: list[str] = Field(default_factory=list)  # the memories whose original was not in the media folder


class Restored(Record):
    """In a dry run, what would be added."""

    spaces: list[Space]
    memories: int = 0
    kept: int = 0  # memories that the store already had, and that stay as they are there
    skipped: int = 0  # shared copies whose originals the file does not hold
    files: int = 0
    reembedded: int = 0  # passages for which the file had no vector from this store's embedder
    held_jobs: int = 0  # unfinished jobs that would call an LLM, and wait for a retry
    dry_run: bool = False
