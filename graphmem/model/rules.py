"""Rules: when to read a conversation, what to ask of it, and the shape of what is kept."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StrictBool, model_validator

from graphmem.model.records import Memory, Record
from graphmem.model.schemas import usable
from graphmem.model.values import Fraction, Input, Json, Name, QueryText

PROFILE, QA, EPISODE = "profile", "qa", "episode"
PERSONALITY, REFLECTION = "personality", "reflection"
MOST_RULES = 20
MOST_MESSAGES = 30  # that one call reads
REFLECT_AFTER = 50.0
_RESERVED = (
    *(PERSONALITY, REFLECTION, "message", "summary", "insight", "pattern", "fact"),
    *("concept", "document", "image", "audio", "video"),
)

Trigger = Literal["idle", "liked", "demand"]
Speaking = Literal["user", "assistant", "tool"]
Seconds = Annotated[float, Field(ge=0, le=30 * 86_400, strict=True)]


class Mentioned(BaseModel):
    name: str
    relation: str | None = Field(None, description="who or what it is to the user")


class UserProfile(BaseModel):
    """The default shape of a profile. Subclass it to add fields."""

    name: str | None = None
    preferred_name: str | None = Field(None, description="what they ask to be called")
    communication_preferences: list[str] = Field(default_factory=list, description="how they want to be answered")
    interests: list[str] = Field(default_factory=list)
    entities: list[Mentioned] = Field(default_factory=list, description="people, pets, places and things of theirs")
    relationship_context: str | None = Field(None, description="what they come to the assistant for")


class QuestionAndAnswer(Input):
    question: QueryText
    answer: QueryText


class Episode(Input):
    context: QueryText
    observations: QueryText | None = None
    thought_process: QueryText | None = None
    actions: Annotated[list[QueryText], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
    outcome: QueryText
    success: StrictBool
    importance: Fraction = 0.5


class RuleArgs(TypedDict, total=False):
    trigger: Trigger
    roles: list[Speaking]
    grounded: bool
    most: int
    idle: float
    longest_wait: float
    enabled: bool


def _as_json_schema(schema: object) -> object:
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        try:
            return schema.model_json_schema()
        except Exception as error:
            raise ValueError(f"has no JSON Schema: {str(error).splitlines()[0]}") from None
    if not isinstance(schema, Mapping):
        raise ValueError(f"must be a pydantic model's class or a JSON Schema, not {type(schema).__name__}")
    return schema


class Rule(Input):
    """docs/learning.md describes each field."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")
    json_schema: dict[str, Any]
    prompt: QueryText | None = None
    trigger: Trigger = "idle"
    roles: list[Speaking] = Field(default=["user"], min_length=1)
    grounded: StrictBool = True
    most: int = Field(default=10, ge=1, le=20, strict=True)
    idle: Seconds = 10
    longest_wait: Seconds = 120
    enabled: StrictBool = True

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if self.name in _RESERVED:
            raise ValueError(f"{self.name!r} is a kind that graphmem makes in another way; choose another name")
        if self.name not in (PROFILE, QA, EPISODE) and self.prompt is None:
            raise ValueError("a rule needs a prompt")
        if self.name == PROFILE and (self.roles != ["user"] or not self.grounded or self.trigger == "liked"):
            raise ValueError("a profile rests only on what the user said, so its roles, grounding and likes are fixed")
        if self.name == QA and self.prompt is None and (self.trigger, self.json_schema) != ("liked", _qa_schema()):
            raise ValueError("qa needs a prompt before it can have another trigger or schema")
        return self

    @property
    def copies(self) -> bool:
        """Whether it keeps a question and its answer as they were said, with no LLM."""
        return self.name == QA and self.prompt is None

    @property
    def made_by(self) -> str:
        return f"rule:{self.name}"


class GivenSchema(Input):
    json_schema: Annotated[Json, BeforeValidator(_as_json_schema), AfterValidator(usable)] = Field(alias="schema")


def _qa_schema() -> dict[str, Any]:
    return _built_in()[QA]["json_schema"]  # type: ignore[no-any-return]


@cache
def _built_in() -> dict[str, dict[str, Any]]:
    told = Episode.model_json_schema()
    return {
        PROFILE: {"json_schema": UserProfile.model_json_schema()},
        QA: {
            "json_schema": QuestionAndAnswer.model_json_schema(),
            "trigger": "liked",
            "roles": ["user", "assistant"],
            "most": 1,
        },
        EPISODE: {
            "json_schema": told | {"required": list(told["properties"])},
            "roles": ["user", "assistant", "tool"],
            "grounded": False,
            "most": 1,
            # A task is not over at every pause.
            "idle": 120,
            "longest_wait": 1800,
        },
    }


class Setup:
    """All that the graph says about learning in one space. A built-in rule is stored as its differences."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.stored = stored
        self.learns_personality: bool = stored.get(PERSONALITY, True)
        self.reflect_after: float | None = stored.get(REFLECTION, {}).get("importance", REFLECT_AFTER)

    @property
    def names(self) -> list[str]:
        return [name for name in dict.fromkeys([*_built_in(), *self.stored]) if name not in (PERSONALITY, REFLECTION)]

    def fields(self, name: str) -> dict[str, Any]:
        return {"name": name} | _built_in().get(name, {}) | dict(self.stored.get(name, {}))

    def rule(self, name: str) -> Rule | None:
        return Rule(**self.fields(name)) if name in self.names else None

    def triggered_by(self, trigger: Trigger) -> list[Rule]:
        rules = (Rule(**self.fields(name)) for name in self.names)
        return [rule for rule in rules if rule.enabled and rule.trigger == trigger]


class RunArgs(Input):
    thread: Name | None
    again: StrictBool
    calls: int = Field(ge=1, le=1000, strict=True)


class Learned(Record):
    """What a rule made or changed, how many of the model's proposals failed the checks, and if more is left to read."""

    memories: list[Memory]
    rejected: int
    more: bool


class Correction(Input):
    question: QueryText | None = None
    answer: QueryText | None = None


class ProfileFields(Input):
    values: dict[str, Json] = Field(min_length=1)
