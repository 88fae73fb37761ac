"""What threads return, and the arguments of their methods."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, TypedDict

from pydantic import Field, StrictBool, model_validator

from graphmem.model import limits
from graphmem.model.drafts import Role
from graphmem.model.records import Hit, Record
from graphmem.model.scope import Space
from graphmem.model.values import Input, Json, Line, Name, QueryText, Text, When

INSTRUCTING_ROLES = ("system", "developer")


class ThreadInfo(Record):
    id: str
    title: str
    scope: Space
    messages: int
    created_at: datetime
    updated_at: datetime
    last_at: datetime | None  # when its last message was said


class State(Record):
    """A thread's latest checkpoint. Its version is 0 before the first."""

    data: Any = None
    version: int = 0
    saved_at: datetime | None = None
    last_message: str | None = None  # the id of the message that was last when it was saved


class Prompt(list[dict[str, Any]]):
    """Messages for a chat API. `hits` are the memories recalled in them, and `tokens` is their estimated size."""

    def __init__(
        self,
        messages: Iterable[dict[str, Any]] = (),
        tokens: int = 0,
        hits: Iterable[Hit] = (),
        warnings: Iterable[str] = (),
    ) -> None:
        super().__init__(messages)
        self.tokens = tokens
        self.hits = list(hits)
        self.warnings = list(warnings)


class MessageDetails(TypedDict, total=False):
    role: Role
    name: str | None
    at: When | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    importance: float | None
    external_id: str | None
    tool_call_id: str | None
    tool_calls: Sequence[Mapping[str, Any]] | None


class SummaryPolicy(Input):
    """Once more than `max_messages` are unsummarised, all but the last `keep` are folded into the summary."""

    max_messages: int = Field(default=22, ge=1, le=limits.RESULTS, strict=True)
    keep: int = Field(default=4, ge=1, strict=True)
    prompt: QueryText | None = None

    @model_validator(mode="after")
    def _leaves_something_to_fold(self) -> Self:
        if self.keep > self.max_messages:
            raise ValueError(f"keep ({self.keep}) is more than max_messages ({self.max_messages})")
        return self


class ThreadName(Input):
    thread: Name


class Title(Input):
    title: Line | None


class Checkpoint(Input):
    state: Json
    version: int | None = Field(ge=0, strict=True)


class Budget(Input):
    max_tokens: int = Field(ge=1, strict=True)


class PromptArgs(Budget):
    query: QueryText | None
    system: Text | None
    recall: StrictBool
    personal: StrictBool | None
