"""`Tools`: the schemas to give a model, and the dispatcher for its calls. docs/agents.md is its manual."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from graphmem.async_client import AsyncGraphMem, synchronous
from graphmem.client import GraphMem
from graphmem.errors import GraphMemError, InvalidInput, Unavailable, no_such
from graphmem.interfaces.tools import guides, knowledge, memories, views
from graphmem.interfaces.tools.declaration import Freedom, Policy, Result, Setting, Tool, WebSearch
from graphmem.language.messages import called
from graphmem.model.values import checked, flag
from graphmem.providers.web import searxng

SINGLE = "memory"


class Offer(NamedTuple):
    """A tool as a model is shown it."""

    name: str
    description: str
    schema: dict[str, Any]
    effects: set[str]


class Tools:
    """Memory as tools, within the scope of `mem`. With `knowledge`, also conversations, concepts and documents."""

    def __init__(
        self,
        mem: GraphMem | AsyncGraphMem,
        *,
        freedom: Freedom = "standard",
        single: bool = False,
        erase: bool = False,
        hidden_kinds: str | Sequence[str] = (),
        knowledge: bool = True,
        web_search: WebSearch | None = None,
    ) -> None:
        mem = synchronous(mem)
        if web_search is None and mem.settings.searxng_url:
            web_search = partial(searxng, mem.settings.searxng_url)
        given = {"freedom": freedom, "erase": erase, "hidden_kinds": hidden_kinds, "web_search": web_search}
        self._setting = Setting(mem, checked(Policy, given))
        self._single = flag("single", single)
        self._tools = {tool.name: tool for tool in _chosen(self._setting, flag("knowledge", knowledge))}

    @cached_property
    def _schemas(self) -> dict[str, dict[str, Any]]:
        return {name: tool.schema(self._setting.policy.freedom) for name, tool in self._tools.items()}

    @cached_property
    def offers(self) -> list[Offer]:
        each = [Offer(name, tool.description, self._schemas[name], {tool.effect}) for name, tool in self._tools.items()]
        return [_as_one(each)] if self._single else each

    def schemas(self, api: Literal["chat", "responses"] = "chat") -> list[Any]:
        """For the `tools` argument of OpenAI's chat completions, or of its responses."""
        if api not in ("chat", "responses"):
            raise InvalidInput("api must be 'chat' or 'responses'.")
        functions = [{"name": o.name, "description": o.description, "parameters": o.schema} for o in self.offers]
        if api == "chat":
            return [{"type": "function", "function": function} for function in functions]
        # There a function is strict unless it says otherwise, and would have to require every parameter.
        return [{"type": "function", "strict": False, **function} for function in functions]

    def call(self, name: str, arguments: str | Mapping[str, Any] | None = None) -> Result:
        """A failure is returned as `error`, for the model to read."""
        try:
            tool, given = self._addressed(name, _parsed(arguments))
            return tool.run(self._setting, tool.read(given, self._schemas[tool.name]["properties"]))
        except GraphMemError as error:
            return failure(error)

    def needs_store(self, name: str, arguments: Mapping[str, Any] | None) -> bool:
        action = (arguments or {}).get("action") if self._single else name
        return any(action == tool.name for tool in self._tools.values() if tool not in guides.TOOLS)

    def dispatch(self, answer: Any) -> list[Any]:
        """Run the calls to these tools in a chat message or a response. Returns what to append to the conversation."""
        answer = answer.model_dump(mode="json") if isinstance(answer, BaseModel) else answer
        if not isinstance(answer, Mapping) or "choices" in answer:
            raise InvalidInput("Give dispatch a message, such as completion.choices[0].message, or a response.")
        ours = {offer.name for offer in self.offers}
        items = [item for item in answer.get("output") or [] if item.get("type") == "function_call"]
        results: list[dict[str, Any]] = []
        for call in [*(answer.get("tool_calls") or []), *items]:
            name, arguments = called(call)
            if name in ours:
                text = json.dumps(self.call(name, arguments), ensure_ascii=False)
                results.append(
                    {"type": "function_call_output", "call_id": call["call_id"], "output": text}
                    if "call_id" in call
                    else {"role": "tool", "tool_call_id": call.get("id"), "content": text}
                )
        return results

    async def adispatch(self, answer: Any) -> list[Any]:
        return await asyncio.to_thread(self.dispatch, answer)

    def _addressed(self, name: str, given: dict[str, Any]) -> tuple[Tool, dict[str, Any]]:
        if name not in (names := [offer.name for offer in self.offers]):
            raise no_such("tool", name, names)
        if self._single and (name := str(given.pop("action", None))) not in self._tools:
            raise InvalidInput(f"action must be one of: {', '.join(self._tools)}.")
        return self._tools[name], given


def failure(error: GraphMemError) -> Result:
    return {"error": views.brief(str(error), 1000), "retry": isinstance(error, Unavailable)}


def _chosen(setting: Setting, with_knowledge: bool) -> Iterable[Tool]:
    tools = [*memories.TOOLS, *guides.TOOLS]
    tools += [
        tool for tool, kind in knowledge.TOOLS.items() if with_knowledge and kind not in setting.policy.hidden_kinds
    ]
    tools += [knowledge.WEB] if setting.policy.web_search else []
    return (tool for tool in tools if setting.mem.writable or tool.effect not in ("adds", "changes"))


def _parsed(arguments: object) -> dict[str, Any]:
    try:
        given = json.loads(arguments or "{}") if isinstance(arguments, str) else arguments or {}
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, Mapping):
        raise InvalidInput("The arguments must be a JSON object.")
    return dict(given)


def _as_one(offers: Sequence[Offer]) -> Offer:
    """One flat schema, since several clients refuse a union at the top."""
    properties: dict[str, Any] = {"action": {"type": "string", "enum": [offer.name for offer in offers]}}
    lines = ["Long-term memory. Choose an action, and give only its parameters; ? marks an optional one."]
    for name, description, schema, _ in offers:
        signature = ", ".join(each + "?" * (each not in schema.get("required", ())) for each in schema["properties"])
        lines.append(f"{name}({signature}): {description}")
        for parameter, field in schema["properties"].items():
            said = properties.setdefault(parameter, {k: v for k, v in field.items() if k != "default"})["description"]
            if field["description"] not in said:
                properties[parameter]["description"] += f" In {name}: {field['description']}"
    schema = {"type": "object", "properties": properties, "required": ["action"], "additionalProperties": False}
    return Offer(SINGLE, "\n".join(lines), schema, set().union(*(offer.effects for offer in offers)))
