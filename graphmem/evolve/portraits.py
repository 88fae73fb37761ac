"""The profile of a user and the personality of an agent: one memory in a space for each, rewritten from its ledger."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from graphmem.backend import Backend
from graphmem.evolve import derived, indexing
from graphmem.model.personalities import PersonalityLedger
from graphmem.model.profiles import ProfileLedger
from graphmem.model.records import Memory
from graphmem.model.scope import Scope, Space
from graphmem.store import derivations, learning, lineage, memories
from graphmem.store.database import Reader
from graphmem.store.spaces import Change, new_id

Ledger = TypeVar("Ledger", ProfileLedger, PersonalityLedger)


@dataclass(frozen=True)
class Portrait(Generic[Ledger]):
    kind: str
    made_by: str
    ledger: type[Ledger]
    role: str | None = None

    def address(self, space: Space, about: str | None) -> str:
        """Its external id. A group has one for each member, told apart by the key of that member's own space."""
        return f"graphmem:{self.kind}:{about}" if space.group else f"graphmem:{self.kind}"

    def ledger_of(self, memory: Memory | None) -> Ledger:
        return self.ledger.model_validate(memory.metadata["ledger"][0] if memory else {})

    def stored(self, reader: Reader, space: Space, about: str | None) -> Memory | None:
        return learning.portrait(reader, space.key, self.address(space, about))

    def view(self, nearest_first: Sequence[Memory]) -> Memory | None:
        """Those of several spaces as one, under the id of the nearest. It is never stored."""
        if len(nearest_first) < 2:
            return next(iter(nearest_first), None)
        return _showing(nearest_first[0], self.ledger.combined([self.ledger_of(each) for each in nearest_first]))

    def edit(
        self, backend: Backend, space: Space, about: str | None, edit: Callable[[Ledger], Ledger]
    ) -> Callable[[Change], Memory | None]:
        """Embeds what the edit would give now, and returns the work that makes it on what is there by then."""
        blank, read = self._blank(space, about), self.stored(backend.db, space, about)
        expected = _showing(blank, edit(self.ledger_of(read)))
        embedded = (
            {} if read and read.text == expected.text else {expected.text: indexing.embed(backend, [expected])[0]}
        )

        def apply(change: Change) -> Memory | None:
            old = self.stored(change, space, about)
            before = self.ledger_of(old)
            if (ledger := edit(before)) == before:
                return None
            return _write(backend, change, old, _showing(old or blank, ledger), embedded)

        return apply

    def rebuild(self, backend: Backend, change: Change, erased: Memory, ledger: Ledger) -> None:
        """Under the same id, with none of the versions, which held what was deleted."""
        if ledger:
            _write(backend, change, None, _showing(erased, ledger).model_copy(update={"updated_at": None}), {})
            _keep_standing(change, erased)

    def rewrite(self, backend: Backend, change: Change, old: Memory, ledger: Ledger) -> None:
        if ledger != self.ledger_of(old):
            _write(backend, change, old, _showing(old, ledger), {})

    def _blank(self, space: Space, about: str | None) -> Memory:
        now = datetime.now(UTC)
        return Memory(
            id=new_id(),
            kind=self.kind,
            text="",
            scope=space,
            at=now,
            recorded_at=now,
            external_id=self.address(space, about),
            made_by=self.made_by,
            role=self.role,
            protected=True,
        )


PROFILE = Portrait("profile", "rule:profile", ProfileLedger)
# As a system message, it is searched only when asked for.
PERSONALITY = Portrait("personality", "personality", PersonalityLedger, "system")


def _showing(memory: Memory, ledger: ProfileLedger | PersonalityLedger) -> Memory:
    shown: dict[str, Any] = {name: getattr(ledger, name) for name in ("text", "data", "sources", "metadata")}
    return memory.model_copy(update=shown)


def _write(
    backend: Backend, change: Change, old: Memory | None, new: Memory, embedded: dict[str, indexing.Embedded]
) -> Memory:
    if old and old.text == new.text:
        # More evidence for the same is no new version.
        memories.rewrite(change, old, new)
        derivations.draw(change, new)
        return new
    new = new.model_copy(update={"at": change.now})
    prepared = indexing.passages_of(new, embedded.get(new.text) or indexing.embed(backend, [new])[0])
    return derived.revise(change, old, new, prepared) if old else derived.store(change, new, prepared)


def _keep_standing(change: Change, erased: Memory) -> None:
    """What a person had put away does not come back by being rebuilt."""
    if erased.status != "current":
        lineage.set_archived(change, [erased.id], change.now)
        lineage.refresh_status(change, [erased.id])


def user_key(scope: Scope) -> str:
    return Space(namespace=scope.namespace, user=scope.user).key


def agent_key(scope: Scope) -> str:
    return Space(namespace=scope.namespace, agent=scope.agent).key


def current(reader: Reader, scope: Scope) -> list[Memory]:
    """The personality, then the profile, that apply to this scope."""
    addresses = {
        portrait.address(space, about)
        for portrait, about in ((PERSONALITY, agent_key(scope)), (PROFILE, user_key(scope)))
        for space in (scope.home, Space())
    }
    found = [m for m in learning.portraits(reader, scope, list(addresses)) if m.scope.group in (None, scope.group)]
    found.sort(key=lambda m: (m.scope != scope.home, m.scope.agent != scope.agent, -m.at.timestamp()))
    nearby = (scope.home.key, agent_key(scope)) if scope.agent else ()
    personality = PERSONALITY.view([m for m in found if m.made_by == PERSONALITY.made_by and m.scope.key in nearby])
    profile = PROFILE.view([m for m in found if m.made_by == PROFILE.made_by])
    is_set = PERSONALITY.ledger_of(personality).is_set
    return [memory for memory in (personality if is_set else None, profile) if memory and memory.data]
