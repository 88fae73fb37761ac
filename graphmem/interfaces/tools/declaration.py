"""What a tool is, and what its operator lets an agent do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

from pydantic import Field, StrictBool

from graphmem.client import GraphMem
from graphmem.errors import InvalidInput
from graphmem.model.filters import Kinds
from graphmem.model.records import Memory
from graphmem.model.values import Input, checked

Freedom = Literal["minimal", "standard", "full"]
Result = dict[str, Any]
WebSearch = Callable[[str], Iterable[Mapping[str, Any]]]

_LEVELS = get_args(Freedom)


class Policy(Input):
    freedom: Freedom = "standard"
    erase: StrictBool = False
    hidden_kinds: Kinds = []  # noqa: RUF012
    web_search: WebSearch | None = None

    def shows(self, memory: Memory) -> bool:
        is_spoken = memory.role in (None, "user", "assistant")
        return is_spoken and memory.kind not in self.hidden_kinds and memory.status != "archived"


class Setting(NamedTuple):
    """All that a tool runs with. No argument can change it."""

    mem: GraphMem
    policy: Policy


def needed(description: str, **bounds: Any) -> Any:
    return Field(description=description, **bounds)


def offered(level: Freedom, description: str, default: Any = None, **bounds: Any) -> Any:
    """An optional parameter, which agents get from this level of freedom upwards."""
    return Field(default, description=description, json_schema_extra={"freedom": level}, **bounds)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Input]
    run: Callable[[Setting, Any], Result]
    effect: Literal["reads", "adds", "changes", "reads the web"] = "reads"

    def schema(self, freedom: Freedom) -> dict[str, Any]:
        whole = self.arguments.model_json_schema()
        within = _LEVELS[: _LEVELS.index(freedom) + 1]
        kept = {name: field for name, field in whole["properties"].items() if field.get("freedom", "minimal") in within}
        return _plain(whole | {"properties": kept}, whole.get("$defs", {}))

    def read(self, given: Mapping[str, Any], allowed: Iterable[str]) -> Input:
        """Models often send null or nothing for what they mean to leave out."""
        given = {name: item for name, item in given.items() if item not in (None, "", [])}
        if unknown := given.keys() - (names := list(allowed)):
            raise InvalidInput(f"{self.name} has no parameter {min(unknown)[:60]!r}. It takes: {', '.join(names)}.")
        return checked(self.arguments, given)


def _plain(schema: Mapping[str, Any], definitions: Mapping[str, Any]) -> dict[str, Any]:
    """Without unions and references, which some clients and models refuse."""
    inner = definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema.get("anyOf", [{}])[0]
    plain = {**inner, **schema}
    if "properties" in plain:
        plain["properties"] = {name: _plain(field, definitions) for name, field in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    noise = ("title", "freedom", "anyOf", "$ref", "$defs")
    return {name: item for name, item in plain.items() if name not in noise and item is not None}
