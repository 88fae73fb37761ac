"""Spaces, and which of them a handle reads and owns."""

import hashlib
import json
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, StrictBool

from graphmem.errors import InvalidInput, ReadOnly
from graphmem.model.values import NOT_GIVEN, Input, Name, Names, checked

DEFAULT_NAMESPACE = "default"


@lru_cache(maxsize=4096)
def _key(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


class Space(BaseModel):
    """Where a memory lives."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    namespace: str = DEFAULT_NAMESPACE
    user: str | None = None
    agent: str | None = None
    group: str | None = None

    @property
    def key(self) -> str:
        """A token that is safe in any index, and differs for any two spaces."""
        return _key(self.namespace, self.user, self.agent, self.group)

    @property
    def owner(self) -> str:
        """The key that all of one user's spaces share."""
        return _key(self.namespace, self.user, None, None) if self.user else self.key

    def __str__(self) -> str:
        parts = [f"{part} {name}" for part, name in self if name and (part, name) != ("namespace", DEFAULT_NAMESPACE)]
        return ", ".join(parts) or "the default space"


class Scope(Input):
    """Who a handle acts for."""

    namespace: Name = DEFAULT_NAMESPACE
    user: Name | None = None
    agent: Name | None = None
    group: Name | None = None
    groups: Names = []  # noqa: RUF012
    project: Name | None = None  # stands for a group of one person
    shared: StrictBool = False

    def narrowed(self, parts: Mapping[str, Any]) -> Self:
        given = {part: value for part, value in parts.items() if value is not NOT_GIVEN}
        for part, value in given.items():
            if value is None:
                raise InvalidInput(f"{part} is None, which is nearly always a bug. Give a name, or leave it out.")
        kept = self.model_dump()
        if self.user and given.get("user", self.user) != self.user:
            kept |= {"group": None, "groups": []}
        if "group" in given and "project" in given:
            raise InvalidInput("A handle writes to a project or to a group. To read a group too, name it in groups.")
        new = kept | ({"project": None} if "group" in given else {}) | given
        if new["project"]:
            # As JSON, so that no two pairs of a project and a user have one name.
            new["group"] = f"project {json.dumps([new['project'], new['user']], ensure_ascii=False, default=str)}"
        return checked(type(self), new)

    @cached_property
    def home(self) -> Space:
        """The space that this handle writes to."""
        if self.group:
            return Space(namespace=self.namespace, group=self.group)
        return Space(namespace=self.namespace, user=self.user, agent=self.agent)

    @cached_property
    def readable(self) -> tuple[Space, ...]:
        """The spaces that it reads by name. See also `whole_user`."""
        spaces = [self.home, *(Space(namespace=self.namespace, group=group) for group in self.groups)]
        for user, agent in ((self.user, self.agent), (self.user, None), (None, self.agent)):
            if user or agent:
                spaces.append(Space(namespace=self.namespace, user=user, agent=agent))
        if self.project and not self.user:
            spaces.append(Space(namespace=self.namespace))
        return tuple(dict.fromkeys(spaces))

    @cached_property
    def whole_user(self) -> str | None:
        """The owner whose spaces with every agent this handle reads, if any."""
        return Space(namespace=self.namespace, user=self.user).key if self.user and not self.agent else None

    @cached_property
    def reach(self) -> tuple[str | None, ...]:
        """Equal for any two handles that read the same spaces."""
        return self.whole_user, *(space.key for space in self.readable)

    def reads(self, space: Space) -> bool:
        return space in self.readable or space.owner == self.whole_user

    def owns(self, space: Space) -> bool:
        return space == self.home or (not self.group and space.owner == self.whole_user)

    @property
    def writable(self) -> bool:
        return bool(self.user or self.group or self.shared or not self.agent)

    def require_writable(self) -> None:
        if not self.writable:
            raise ReadOnly(
                f"Every user of agent {self.agent!r} would read this. "
                "Name the user, or pass shared=True (--shared) to change the agent's shared knowledge."
            )
