"""What the LLM may cost, and what it is told."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from graphmem.model.records import LlmUsage, Record
from graphmem.model.values import Input, Line, QueryText

Rate = Annotated[int, Field(ge=1, strict=True)]
Budget = Annotated[int, Field(ge=0, strict=True)]


class LlmLimits(Input):
    """For all processes of a store together. None is no limit, and a day starts at midnight UTC."""

    calls_per_minute: Rate | None = None
    tokens_per_minute: Rate | None = None
    calls_per_day: Budget | None = None
    tokens_per_day: Budget | None = None

    def is_spent(self, today: Sequence[LlmUsage], tokens: int) -> bool:
        calls = sum(used.calls for used in today) + 1
        tokens += sum(used.prompt_tokens + used.completion_tokens for used in today)
        budgets = ((calls, self.calls_per_day), (tokens, self.tokens_per_day))
        return any(budget is not None and needed > budget for needed, budget in budgets)

    def seconds_for(self, tokens: int) -> float:
        """The share of a minute that a call uses up."""
        rates = ((1, self.calls_per_minute), (tokens, self.tokens_per_minute))
        return max((60 * needed / rate for needed, rate in rates if rate), default=0)


class Wording(Input):
    text: QueryText | None


def _type_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name.lower()):
        raise ValueError("must be a word such as blocked_by: a letter, then up to 39 letters, digits or underscores")
    return name.lower()


TypeName = Annotated[str, AfterValidator(_type_name)]


class DeclaredType(Input):
    of: Literal["relation", "entity"]
    name: TypeName
    description: Annotated[Line, Field(max_length=200)]
    inverse: TypeName | None = None


class Enriching(Record):
    """What `enrich` has set going, or would. `withheld` counts those that it left out for their `enrich=False`."""

    memories: int
    calls: int
    withheld: int
