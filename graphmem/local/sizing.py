"""How much memory the server may use, from the machine's and the store's size."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from graphmem.local.files import read_or_empty

MB = 1 << 20
_LARGE_STORE = 64
CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@dataclass(frozen=True)
class Sizes:
    """In MB. The heap and the page cache are ceilings: memory is taken only as it is needed."""

    heap: int
    young_generation: int
    page_cache: int
    # The optimising compiler halves the cost of reading the graph, for a minute of a core after each start. A small
    # store is mostly searched from the clients' caches, so there it is kept to the inner loops of indexes and pages.
    optimises_all: bool


def sizes_for(machine: int, store: int) -> Sizes:
    """Both in MB. The sizes hold until the next start, so they leave the store room to grow."""
    heap = _clamp(max(2048, store // 2), 384, min(machine // 4, 16384))
    return Sizes(
        heap=heap,
        # This is the one part that fills up whatever the load, so it decides a small store's footprint.
        young_generation=_clamp(store // 16, 96, heap // 4),
        page_cache=_clamp(max(2 * store, machine // 8), 64, machine // 4),
        optimises_all=store >= _LARGE_STORE,
    )


def _clamp(value: int, least: int, most: int) -> int:
    return max(least, min(value, most))


def machine_mb() -> int:
    limits = (read_or_empty(path).strip() for path in CONTAINER_LIMITS)
    return min([psutil.virtual_memory().total, *(int(limit) for limit in limits if limit.isdigit())]) // MB


def folder_mb(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            total += path.stat().st_size
    return total // MB
