"""Keep the private server from filling its disk: after one failed write, Neo4j answers nothing until it restarts."""

import shutil
from contextlib import suppress

from graphmem.errors import Unavailable
from graphmem.local.home import Home

# For a checkpoint, the indexes' new segments and the logs.
RESERVE_MB = 32


def free_mb(home: Home) -> int | None:
    for folder in (home.data, home.root):  # the data may be a link to another disk
        with suppress(OSError):
            usage = shutil.disk_usage(folder)
            return usage.free >> 20 if usage.total else None  # some file systems don't say
    return None


def is_full(home: Home) -> bool:
    return (free := free_mb(home)) is not None and free < RESERVE_MB


def require_room(home: Home) -> None:
    if is_full(home):
        raise Unavailable(
            f"The disk that holds {home.root} is full: it has {free_mb(home)} MB free, and the store needs "
            f"{RESERVE_MB} MB. Make room and try again. What was stored is safe."
        )
