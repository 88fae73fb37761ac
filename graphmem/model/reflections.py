"""What reflection finds."""

from typing import Literal

from pydantic import Field

from graphmem.model.records import Memory, Record
from graphmem.model.values import Input


class Verdict(Record):
    """On two memories that contradicted each other. `retired` is the one that it superseded, if any."""

    earlier: Memory
    later: Memory
    outcome: Literal["retired", "both_hold", "open"]
    retired: str | None = None


class Reflection(Record):
    insights: list[Memory] = Field(default_factory=list)
    patterns: list[Memory] = Field(default_factory=list)
    verdicts: list[Verdict] = Field(default_factory=list)
    rejected: int = 0  # proposals of the model that failed the checks

    def __add__(self, other: "Reflection") -> "Reflection":
        return Reflection(**{name: value + getattr(other, name) for name, value in self})


class Threshold(Input):
    importance: float | None = Field(ge=1, le=1e9, strict=True)
