"""What the SDK returns."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from graphmem.errors import InvalidInput
from graphmem.model.display import table
from graphmem.model.places import Landmark, Place
from graphmem.model.scope import Space
from graphmem.model.values import Fraction, Input, storable

Status = Literal["current", "superseded", "merged", "archived"]

EXTRACTORS = ("enrich", "graphiti")
BUILT_IN_KINDS = (
    "note message fact concept qa episode insight pattern summary profile personality document image audio video"
).split()


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Memory(Record):
    """Anything that can be recalled. docs/sdk.md describes each field."""

    id: str
    kind: str
    text: str
    title: str | None = None
    summary: str | None = None
    keywords: list[str] = Field(default_factory=list)
    tags: list[str] = Field(default_factory=list)
    inferred_tags: list[str] = Field(default_factory=list)
    uri: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    data: Any = None
    key: str | None = None
    external_id: str | None = None
    scope: Space
    author: str | None = None
    role: str | None = None
    speaker: str | None = None
    thread: str | None = None
    at: datetime
    dates: list[datetime] = Field(default_factory=list)
    valid_until: datetime | None = None
    recorded_at: datetime
    updated_at: datetime | None = None
    happened: tuple[datetime, datetime] | None = None
    expires: datetime | None = None
    status: Status = "current"
    confidence: float = 1.0
    importance: float = 0.5
    importance_by: Literal["user", "model"] | None = None
    sources: list[str] = Field(default_factory=list)
    collections: list[str] = Field(default_factory=list)
    protected: bool = False
    masked: list[str] = Field(default_factory=list)
    landmarks: list[Landmark] = Field(default_factory=list)
    made_by: str | None = None
    llm: str | None = None
    withheld: bool = False
    shared_from: str | None = None
    origin: Space | None = None

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr_args__(self) -> Iterable[tuple[str, Any]]:
        return [(name, getattr(self, name)) for name in ("id", "kind", "text", "at", "status")]

    def _repr_html_(self) -> str:
        names = "title text id kind status at valid_until speaker thread tags collections metadata data".split()
        return table([], [(name, item) for name in names if (item := getattr(self, name))])

    @property
    def order(self) -> tuple[datetime, datetime]:
        """Sorts by when it was said, then by the order of adding."""
        return self.at, self.recorded_at

    @property
    def openings(self) -> tuple[int, ...]:
        """Where in its text a new passage must begin."""
        return tuple(landmark.offset for landmark in self.landmarks if landmark.opens)

    @property
    def first_said(self) -> datetime:
        return self.dates[0] if self.dates else self.at

    @property
    def is_drawn(self) -> bool:
        """Whether it is a fact that an extractor drew from the first of its sources."""
        return self.made_by in EXTRACTORS

    @property
    def merged_from(self) -> list[str]:
        """Its sources, if it is a merge."""
        return [] if self.made_by else self.sources


class Memories(list[Memory]):
    def _repr_html_(self) -> str:
        rows = [(m.at.date(), m.kind, m.status, "\n".join(filter(None, (m.title, m.text))), m.id) for m in self]
        return table(["date", "kind", "status", "text", "id"], rows)


def common_llm(sources: Iterable[Memory]) -> str | None:
    """The endpoint that may read all of these, and so what is made from them."""
    endpoints = {source.llm for source in sources}
    return endpoints.pop() if len(endpoints) == 1 else None


MemoryOrId = Memory | str


def id_of(memory: MemoryOrId) -> str:
    if isinstance(memory, Memory):
        return memory.id
    if not isinstance(memory, str):
        raise InvalidInput(f"Expected a Memory or its id, not {type(memory).__name__}.")
    return storable(memory[:100])


class Step(Record):
    """One hop of a walk: from the memory `source`, along `relation`."""

    source: str
    relation: str
    name: str | None = None
    strength: float | None = None

    def __str__(self) -> str:
        return f"{self.relation} {self.name}" if self.name else self.relation


class Why(Record):
    """The signals that lifted a hit, the strongest first, and the path that led to it."""

    signals: dict[str, float]
    path: list[Step] = Field(default_factory=list)
    collection: str | None = None

    def __str__(self) -> str:
        signals = ", ".join(name.replace("_", " ") for name in list(self.signals)[:4])
        signals += f"; in {self.collection}" if self.collection else ""
        if not self.path:
            return signals
        return f"{signals}; from {self.path[0].source} by {' > '.join(map(str, self.path))}"


class Hit(Record):
    memory: Memory
    score: float
    why: Why
    passage: str
    place: Place | None = None
    replaces: list[Memory] = Field(default_factory=list)
    conflicts: list[Memory] = Field(default_factory=list)
    facts: list[Memory] = Field(default_factory=list)

    def _repr_html_(self) -> str:
        return Hits([self])._repr_html_()


class Hits(list[Hit]):
    """A search's hits, the best first. `warnings` names any part of the search that could not run."""

    def __init__(self, hits: Iterable[Hit] = (), warnings: Iterable[str] = ()) -> None:
        super().__init__(hits)
        self.warnings = list(warnings)

    def _repr_html_(self) -> str:
        def told(hit: Hit) -> str:
            beside = [
                *(f"replaces: {m.text}" for m in hit.replaces),
                *(f"conflicts with: {m.text}" for m in hit.conflicts),
            ]
            return "\n".join(filter(None, (hit.memory.title, hit.passage, *beside)))

        rows = [(f"{hit.score:.2f}", hit.memory.at.date(), told(hit), hit.why) for hit in self]
        warnings = table(["warning"], [[warning] for warning in self.warnings]) if self.warnings else ""
        return table(["score", "date", "text", "why"], rows) + warnings


class Context(Record):
    """Recalled memories as text for a prompt. Empty, and false, when nothing is relevant."""

    text: str
    hits: list[Hit]
    warnings: list[str]

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)


class Related(Record):
    """A memory that `source` reaches by `relation`, `depth` steps from the start."""

    memory: Memory
    relation: str
    strength: float
    reason: str | None
    by: str
    source: str
    depth: int


class Deleted(Record):
    count: int
    restored: list[Memory] = Field(default_factory=list)
    sources: list[str] = Field(default_factory=list)  # what it was derived from, which still holds the words


class Flushed(Record):
    done: int
    failed: int
    waiting: int
    partial: int = 0


class Job(Record):
    id: str
    kind: str
    state: Literal["waiting", "running", "failed", "partial"]
    memories: list[str]
    attempts: int
    waits_for: str | None
    error: str | None


class LlmUsage(Record):
    kind: str
    calls: int
    prompt_tokens: int
    completion_tokens: int


class Stats(Record):
    format: int
    embedder: str | None
    spaces: int
    memories: int
    threads: int
    entities: int
    waiting_jobs: int
    failed_jobs: int
    partial_jobs: int
    llm: list[LlmUsage]


class Entity(Record):
    name: str
    type: str | None = None
    aliases: list[str]
    mentions: int
    scope: Space


class Forgetting(Input):
    """Archive what is no more important than `max_importance`, once unused for `unused_days` times its strength."""

    unused_days: float = Field(default=90, ge=0, le=1e6)
    max_importance: Fraction = 0.5
