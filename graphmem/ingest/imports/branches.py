"""The line of a conversation that was kept, out of the tree that edits and retries make."""

from collections.abc import Callable, Mapping
from typing import Any

OTHER_BRANCH = "it is on a branch that an edit or a retry replaced"


def branch(parents: Mapping[str, str | None], leaf: str | None, time_of: Callable[[str], Any]) -> list[str]:
    """From the root to `leaf`, or without one to the latest leaf."""
    if leaf not in parents:
        inner = set(parents.values())
        leaf = max((id for id in reversed(list(parents)) if id not in inner), key=time_of, default=None)
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
