"""The methods of a handle and of `mem.admin` that move memories out of the store, and back in."""

import os
from typing import TYPE_CHECKING

from graphmem.errors import InvalidInput
from graphmem.evolve.reembed import Progress
from graphmem.model.backup import Exported, Restored
from graphmem.model.scope import Scope
from graphmem.model.values import NOT_GIVEN, NotGiven, flag
from graphmem.runtime import Runtime
from graphmem.store import spaces

if TYPE_CHECKING:
    import networkx as nx

FilePath = str | os.PathLike[str]


class Exporting:
    _runtime: Runtime
    _scope: Scope

    def export(self, path: FilePath, *, progress: Progress | None = None) -> Exported:
        """Write what this handle owns to a file: GraphML if its name ends in .graphml, or else a backup."""
        from graphmem.ingest.backup.export import export, file_path

        backend = self._runtime.running.backend
        return export(backend, dict.fromkeys(spaces.owned(backend.db, self._scope)), file_path(path), progress)

    def to_networkx(self) -> "nx.MultiDiGraph[str]":
        """What this handle owns, as a graph. A memory's node has the memory's id."""
        from graphmem.ingest.backup.export import Walk
        from graphmem.ingest.backup.graphs import to_networkx

        backend = self._runtime.running.backend
        return to_networkx(Walk(backend, dict.fromkeys(spaces.owned(backend.db, self._scope)), in_full=False))


class Backups:
    _runtime: Runtime
    _namespace: str

    def export(
        self,
        path: FilePath,
        *,
        user: str | NotGiven = NOT_GIVEN,
        agent: str | NotGiven = NOT_GIVEN,
        group: str | NotGiven = NOT_GIVEN,
        namespace: str | NotGiven = NOT_GIVEN,
        progress: Progress | None = None,
    ) -> Exported:
        """Write the whole store to a file. Or one namespace, or all that `erase` would delete of a name."""
        from graphmem.ingest.backup.export import belonging_to, export, file_path

        owners = {"user": user, "agent": agent, "group": group}
        named = [(part, name) for part, name in owners.items() if name is not NOT_GIVEN]
        if len(named) > 1:
            raise InvalidInput("Name at most one of user, agent and group.")
        within = Scope(namespace=self._namespace).narrowed(owners | {"namespace": namespace}).namespace
        backend = self._runtime.running.backend
        if named:
            return export(backend, belonging_to(backend.db, within, *named[0]), file_path(path), progress)
        chosen = [space for space in spaces.everywhere(backend.db) if namespace in (NOT_GIVEN, space.namespace)]
        return export(backend, dict.fromkeys(chosen), file_path(path), progress)

    def restore(self, path: FilePath, *, dry_run: bool = False, progress: Progress | None = None) -> Restored:
        """Add what an export holds to the spaces that it names. Whatever the store already has stays as it is."""
        from graphmem.ingest.backup.export import file_path
        from graphmem.ingest.backup.restore import restore

        with self._runtime.call() as backend:
            return restore(backend, file_path(path), flag("dry_run", dry_run), progress)
