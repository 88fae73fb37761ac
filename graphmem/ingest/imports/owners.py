"""Whose space an entry goes to. A handle with a user or a group never writes outside what it owns."""

from functools import lru_cache

from graphmem.ingest.imports.entries import Unusable
from graphmem.model.imports import EVERYONE
from graphmem.model.scope import Scope

_FOREIGN = (
    "it belongs to another user. Import with no user to keep each owner, or take theirs with adopt= (--adopt NAME)"
)
_PUBLIC = "it belongs to an agent and no user, so all its users would read it. Name a user, or pass shared=True"


class Owners:
    def __init__(self, handle: Scope, adopted: list[str]) -> None:
        self._handle, self._adopted = handle, set(adopted)
        self.scope = lru_cache(maxsize=1024)(self._find)

    def _find(self, user: str | None, agent: str | None) -> Scope:
        handle = self._handle
        is_ours = user in (None, handle.user, handle.group) or not self._adopted.isdisjoint((user, EVERYONE))
        if not is_ours and (handle.user or handle.group):
            raise Unusable(_FOREIGN, user)
        parts = {"user": None if is_ours else user, "agent": None if handle.agent or handle.group else agent}
        scope = handle.narrowed({part: name for part, name in parts.items() if name})
        if scope.agent and not (scope.user or scope.group or scope.shared):
            handle.require_writable()
            raise Unusable(_PUBLIC, agent)
        return scope
