"""`mem.jobs`, `mem.entities` and `mem.forgetting`. Each covers the spaces that its handle owns."""

import builtins
from datetime import datetime
from functools import partial

from graphmem.errors import InvalidInput, NotFound
from graphmem.evolve import forgetting
from graphmem.language.names import name_key
from graphmem.language.times import first_moment
from graphmem.model.filters import Listing, Moment
from graphmem.model.records import Entity, Forgetting, Job, Memory
from graphmem.model.scope import Scope, Space
from graphmem.model.values import When, checked, flag, storable
from graphmem.runtime import Runtime
from graphmem.store import entities, jobs, spaces, usage


class Part:
    def __init__(self, runtime: Runtime, scope: Scope) -> None:
        self._runtime = runtime
        self._scope = scope

    def _owned(self) -> list[Space]:
        return spaces.owned(self._runtime.running.backend.db, self._scope)


class Jobs(Part):
    def list(self, *, limit: int = 100) -> builtins.list[Job]:
        """Unfinished jobs, the failed ones first, each with its cause or what it waits for."""
        keys = [space.key for space in self._owned()]
        return jobs.listed(self._runtime.db, keys, checked(Listing, {"limit": limit}).limit)

    def retry(self) -> int:
        """Give failed jobs a new budget of attempts. Returns how many."""
        return self._runtime.running.worker.retry([space.key for space in self._owned()])


class Entities(Part):
    def get(self, name: str) -> Entity:
        """By its main name or any alias."""
        space, keys = self._find(name)[0]
        return entities.listed(self._runtime.db, space, keys[0], 1)[0]

    def join(self, name: str, *aliases: str) -> Entity:
        """Say that these names all mean the first."""
        self._scope.require_writable()
        wanted = [dict(self._find(each)) for each in (name, *aliases)]
        shared = [space for space in wanted[0] if all(space in found for found in wanted)]
        if not aliases or not shared:
            raise InvalidInput("Give two or more names that are mentioned in one space.")
        for space in shared:
            keys = [key for found in wanted for key in found[space]]
            self._change(space, partial(entities.join, main=name_key(name), aliases=keys))
        return self.get(name)

    def split(self, name: str) -> Entity:
        """Say that this name is nobody's alias, and has none."""
        self._scope.require_writable()
        for space, keys in self._find(name):
            own = name_key(storable(name))
            for key in keys if keys[0] == own else [own]:
                self._change(space, partial(entities.join, main=key, aliases=[]))
        return self.get(name)

    def _change(self, space: Space, work: "partial[None]") -> None:
        self._runtime.running.backend.change(space, work, repeatable=True)

    def _find(self, name: str) -> builtins.list[tuple[Space, builtins.list[str]]]:
        if not isinstance(name, str):
            raise InvalidInput(f"A name is text, not {type(name).__name__}.")
        groups = [
            (space, entities.group_of(self._runtime.db, space, name_key(storable(name)))) for space in self._owned()
        ]
        if found := [(space, keys) for space, keys in groups if keys]:
            return found
        raise NotFound(f"No memory of {self._scope.home} mentions {name!r}. New memories are linked after flush().")

    def list(self, *, limit: int = 100) -> builtins.list[Entity]:
        """The most mentioned first."""
        limit = checked(Listing, {"limit": limit}).limit
        found = [entity for space in self._owned() for entity in entities.listed(self._runtime.db, space, None, limit)]
        return sorted(found, key=lambda entity: -entity.mentions)[:limit]


class Forgetter(Part):
    def run(
        self, *, unused_days: float = 90, max_importance: float = 0.5, dry_run: bool = False, now: When | None = None
    ) -> list[Memory]:
        """Archive what is unimportant and unused, once. Returns what was archived, or would be."""
        policy = checked(Forgetting, {"unused_days": unused_days, "max_importance": max_importance})
        moment = datetime.now(self._runtime.settings.zone)
        if now is not None:
            moment = first_moment(checked(Moment, {"now": now}).now, moment)
        with self._runtime.call() as backend:
            self._runtime.running.worker.save_recalls()
            if flag("dry_run", dry_run):
                return [memory for space in self._owned() for memory in usage.unused(backend.db, space, policy, moment)]
            self._scope.require_writable()
            work = partial(forgetting.archive_unused, policy=policy, now=moment)
            return [memory for space in self._owned() for memory in backend.change(space, work)]

    def enable(self, *, unused_days: float = 90, max_importance: float = 0.5) -> None:
        """Do the same now and every day, in the space that this handle writes to."""
        self._set(checked(Forgetting, {"unused_days": unused_days, "max_importance": max_importance}))

    def disable(self) -> None:
        self._set(None)

    def policy(self) -> Forgetting | None:
        return usage.policy(self._runtime.running.backend.db, self._scope.home)

    def _set(self, policy: Forgetting | None) -> None:
        self._scope.require_writable()
        self._runtime.running.backend.change(self._scope.home, partial(forgetting.set_policy, policy=policy))
