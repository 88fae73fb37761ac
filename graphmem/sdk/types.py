"""`mem.types`: the user's own types of relation and of entity."""

import builtins
from functools import partial
from typing import Any

from graphmem.errors import InvalidInput, no_such
from graphmem.evolve import vocabulary
from graphmem.model import limits
from graphmem.model.llm import DeclaredType
from graphmem.model.relations import RESERVED
from graphmem.model.values import checked
from graphmem.sdk.parts import Part
from graphmem.store import config


class Types(Part):
    def relation(self, name: str, description: str, *, inverse: str | None = None) -> DeclaredType:
        """Declare a relation for `link` and for the LLM. With no `inverse` it reads the same from both ends."""
        new = checked(DeclaredType, {"of": "relation", "name": name, "description": description, "inverse": inverse})
        others = [type for type in self.list() if type.of == "relation" and type.name != new.name]
        taken = RESERVED.union(*((type.name, type.inverse or type.name) for type in others))
        if clash := taken & {new.name, new.inverse}:
            raise InvalidInput(f"There is already a relation {min(clash)!r}. Choose another name.")
        return self._declare(new)

    def entity(self, name: str, description: str) -> DeclaredType:
        """Declare a type of named thing for the LLM to look for."""
        return self._declare(checked(DeclaredType, {"of": "entity", "name": name, "description": description}))

    def remove(self, name: str) -> None:
        """What was stored under the type stays."""
        if not (found := [type for type in self.list() if type.name == name]):
            raise no_such("declared type", name, (type.name for type in self.list()))
        for type in found:
            self._put(type, None)
        if any(type.name == name for type in self.list()):
            raise InvalidInput(f"{name!r} is declared for a wider scope. Remove it with the handle that declared it.")

    def _declare(self, new: DeclaredType) -> DeclaredType:
        if len({new.name, *(type.name for type in self.list())}) > limits.DECLARED_TYPES:
            raise InvalidInput(f"There are {limits.DECLARED_TYPES} declared types, which is the limit. Remove one.")
        self._put(new, new.model_dump())
        return new

    def _put(self, type: DeclaredType, setting: Any) -> None:
        self._scope.require_writable()
        work = partial(config.put, topic=vocabulary.TOPIC, name=f"{type.of} {type.name}", setting=setting)
        self._runtime.running.backend.change(self._scope.home, work, repeatable=True)

    def list(self) -> builtins.list[DeclaredType]:
        """The declared types that hold in this handle's space."""
        return vocabulary.of(self._runtime.running.backend.db, self._scope.home).declared
