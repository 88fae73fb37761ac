"""One call's worth of messages for a rule, and the call itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.evolve import asking
from graphmem.evolve.learning.evidence import Said
from graphmem.model.records import Memory
from graphmem.model.rules import PROFILE, Rule
from graphmem.model.schemas import Schema, beside, for_a_model
from graphmem.model.scope import Space
from graphmem.store.spaces import Change

Answer = TypeVar("Answer", bound=BaseModel)

_ANSWER_TOKENS = 2000


class Stale(Unavailable):
    """What was read before the lock has changed since."""

    def __init__(self) -> None:
        super().__init__("A memory was changed or deleted meanwhile. Nothing was stored; try again.")


class Proposal(NamedTuple):
    """What is left of a model's answer after the checks."""

    store: Callable[[Change], list[Memory]]
    unsupported: int = 0
    malformed: int = 0


NOTHING = Proposal(lambda _: [])


@dataclass(frozen=True)
class Reading:
    rule: Rule
    space: Space
    new: Sequence[Said]
    background: Sequence[Said] = ()
    about: str | None = None  # in a group, the key of the user whose messages they are
    liked: str | None = None

    @property
    def shown(self) -> list[Said]:
        return [*self.background, *self.new]

    @property
    def citable(self) -> list[Said]:
        """What a claim may rest on."""
        spoken = [said for said in self.new if said.role in self.rule.roles and said.text]
        return [said for said in spoken if self._is_the_user(said)] if self.rule.name == PROFILE else spoken

    def _is_the_user(self, said: Said) -> bool:
        """Where several people speak under one user, only the one of that name is the user."""
        speaker, author = said.memory.speaker, said.memory.author
        names = {s.memory.speaker for s in self.shown if s.role == "user" and s.memory.author == author} - {None}
        return speaker is None or len(names) == 1 or speaker.casefold() == (author or "").casefold()

    def ask(self, backend: Backend, lenient: type[Answer], wanted: Schema, **more: Any) -> Answer:
        """The model is asked for `wanted`. `lenient` reads the answer, so that one bad item can't spoil the rest."""
        schema = for_a_model(beside(wanted, self.rule.json_schema))
        shaped = type("Answer", (lenient,), {"model_json_schema": staticmethod(lambda: schema), "__module__": __name__})
        citable = self.citable
        messages = [
            {"role": said.role, "name": said.memory.speaker, "text": said.text, "learn": said in citable}
            for said in self.shown
            if said.text
        ]
        material = more | {"messages": [{k: v for k, v in each.items() if v is not None} for each in messages]}
        name, instructions = self.rule.name, self._instructions(backend)
        return asking.ask(
            backend, self.space, name, material, shaped, instructions=instructions, max_tokens=_ANSWER_TOKENS
        )

    def _instructions(self, backend: Backend) -> str | None:
        if self.rule.prompt is None or self.rule.name == PROFILE:
            return self.rule.prompt
        return f"{asking.prompt_for(backend, self.space, 'rule')}\n{self.rule.prompt}"
