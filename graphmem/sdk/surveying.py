"""The methods of a handle that look over all that it owns."""

from graphmem.model.filters import Listing
from graphmem.model.reports import Disagreement, Merge
from graphmem.model.scope import Scope, Space
from graphmem.model.values import checked
from graphmem.runtime import Runtime
from graphmem.store import memories, reviews, spaces


class Surveying:
    _runtime: Runtime
    _scope: Scope

    def spaces(self) -> list[Space]:
        """The spaces that this handle owns."""
        return sorted({self._scope.home, *spaces.owned(self._runtime.running.backend.db, self._scope)}, key=str)

    def kinds(self) -> dict[str, int]:
        """How many current memories there are of each kind, the commonest first."""
        return memories.count_kinds(self._runtime.db, self._keys())

    def conflicts(self, *, limit: int = 100) -> list[Disagreement]:
        """Pairs of current memories that contradict each other. `supersede` or `unlink` settles one."""
        limit = checked(Listing, {"limit": limit}).limit
        return reviews.conflicts(self._runtime.db, self._scope.namespace, self._keys(), limit)

    def merges(self, *, limit: int = 100) -> list[Merge]:
        """Merges with their sources, the latest first. `unmerge` undoes one."""
        limit = checked(Listing, {"limit": limit}).limit
        return reviews.merges(self._runtime.db, self._scope.namespace, self._keys(), limit)

    def _keys(self) -> list[str]:
        return [space.key for space in self.spaces()]
