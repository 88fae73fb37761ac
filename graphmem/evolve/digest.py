"""What a thread's summary holds, and how further messages are folded into it."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, Field

from graphmem.backend import Backend
from graphmem.evolve import asking
from graphmem.language import budget, extracts
from graphmem.language.dates import with_dates
from graphmem.language.extracts import Extract
from graphmem.language.support import supported, without_recalled
from graphmem.model.records import Memory
from graphmem.model.threads import INSTRUCTING_ROLES

log = logging.getLogger("graphmem")

_EXTRACT_TOKENS = 300
_FADING = 0.95  # of an extract's weight at each fold, so that what is new can get in
_MOST_POINTS = 20
_POINT_CHARACTERS = 300
_MATERIAL_CHARACTERS = 16_000
_MOST_SHOWN = 50


class Points(BaseModel):
    points: list[str] = Field(json_schema_extra={"maxItems": _MOST_POINTS})


class Digest(NamedTuple):
    """A model's points, and extracts of whatever no model could read."""

    points: Sequence[str] = ()
    written_by: str | None = None  # the only endpoint that may read the points again
    extracts: Sequence[Extract] = ()

    @classmethod
    def of(cls, summary: Memory | None) -> Self:
        if summary is None:
            return cls()
        data = summary.data
        return cls(data["points"], data["written_by"], [Extract(*extract) for extract in data["extracts"]])

    def as_data(self) -> dict[str, Any]:
        return {"points": list(self.points), "written_by": self.written_by, "extracts": list(map(list, self.extracts))}

    def __str__(self) -> str:
        return "\n".join(f"- {line}" for line in (*self.points, *self.extracts))

    def extended(self, messages: Sequence[Memory]) -> Self:
        """With no model."""
        if not (new := list(extracts.extracts(_lasting(messages)))):
            return self
        old = [extract._replace(weight=round(extract.weight * _FADING, 3)) for extract in self.extracts]
        return self._replace(extracts=extracts.best([*old, *new], _EXTRACT_TOKENS))

    def within(self, tokens: int) -> str:
        if budget.estimate(str(self)) <= tokens:
            return str(self)
        points = budget.shortened(str(self._replace(extracts=())), tokens * 2 // 3 if self.extracts else tokens)
        rest = Digest(extracts=extracts.best(self.extracts, tokens - budget.estimate(points) - 1))
        return "\n".join(filter(None, [points, str(rest)]))

    def readable(self, backend: Backend, messages: Sequence[Memory]) -> list[Memory]:
        """Those that this client's model may fold into the points."""
        if backend.llm is None or self.written_by not in (None, backend.llm.endpoint):
            return []
        return [message for message in _lasting(messages) if asking.may_read(backend, message)]

    def rewritten(self, backend: Backend, messages: Sequence[Memory], prompt: str | None) -> Self:
        """One call at most."""
        if not (read := self.readable(backend, messages)):
            return self.extended(messages)
        shown = _shown(read)
        name = "summary:custom" if prompt else "summary"
        material = {"summary": list(self.points), "messages": shown}
        answer = asking.ask(backend, read[0].scope, name, material, Points, instructions=prompt)
        sources = [*self.points, *(text for message in shown for text in message.values())]
        offered = dict.fromkeys(asking.clipped(" ".join(point.split()), _POINT_CHARACTERS) for point in answer.points)
        if not (points := [point for point in offered if supported(point, sources)][-_MOST_POINTS:]):
            log.warning("The LLM's summary had no point that the conversation supports, so extracts stand in for it.")
            return self.extended(messages)
        written = self._replace(points=points, written_by=read[0].llm)
        return written.extended([message for message in messages if not asking.may_read(backend, message)])


def _lasting(messages: Sequence[Memory]) -> list[Memory]:
    """A summary must not outlive a message that expires, nor bring back one that was corrected."""
    return [m for m in messages if m.role not in INSTRUCTING_ROLES and not m.expires and m.status == "current"]


def _shown(messages: Sequence[Memory]) -> list[dict[str, str]]:
    """Of a long backlog, only the most telling sentences fit in one call."""
    if len(messages) > _MOST_SHOWN and (
        telling := extracts.best(list(extracts.extracts(messages)), _MATERIAL_CHARACTERS // 4)
    ):
        return [{"from": extract.who, "text": extract.sentence} for extract in telling]
    latest = messages[-_MOST_SHOWN:]
    each = _MATERIAL_CHARACTERS // len(latest)
    return [
        {"from": extracts.who_said(m), "text": with_dates(asking.clipped(without_recalled(m.text), each), m.at)}
        for m in latest
    ]
