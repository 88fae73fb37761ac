"""Places in a text, so that a hit can say where it was found.

Whoever turns a source into text lists its landmarks, in order, and stores them with it:

    text, landmarks = language.places.joined([("Good morning.", {"seconds": 0.0}), ("First item.", {"seconds": 4.2})])
    Draft(text=text, landmarks=landmarks, ...)  # or, for an update, the fields "text" and "landmarks"

That is all: each hit then has `hit.place.seconds`, or `page` or `heading`. A landmark holds until the next one. Where a
passage runs over several, a hit cites the one whose stretch has most of the query's words, or else the first; pass
`"opens": True` where a new passage must begin. Masking a credential moves the landmarks with the text, and a new text
that comes without landmarks drops the old ones. Places are worked out when a hit is made, from the version that it is
of, so they can't go stale.
"""

import json
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from graphmem.model.values import storable


class Place(BaseModel):
    """`offset` counts characters of the memory's text. The rest is of the source, and None where it has no such."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    offset: int = Field(ge=0)
    line: int | None = None
    page: int | None = None
    heading: Annotated[str, AfterValidator(storable)] | None = None
    seconds: float | None = None

    def __str__(self) -> str:
        parts = [
            self.page and f"page {self.page}",
            self.heading,
            self.line and f"line {self.line}",
            self.seconds is not None and f"at {_clock(int(self.seconds))}",
        ]
        return ", ".join(part for part in parts if part) or f"character {self.offset}"


class Landmark(Place):
    """Where a page, a section or a stretch of speech begins. If it has a `line`, lines are counted on from there."""

    opens: bool = False


Landmarks = Annotated[list[Landmark], AfterValidator(lambda given: sorted(given, key=lambda one: one.offset))]


def to_json(landmarks: Sequence[Landmark]) -> str | None:
    fields = [landmark.model_dump(exclude_defaults=True) for landmark in landmarks]
    return json.dumps(fields, ensure_ascii=False) if fields else None


def _clock(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    return f"{hours}:{minutes:02}:{seconds % 60:02}" if hours else f"{minutes}:{seconds % 60:02}"
