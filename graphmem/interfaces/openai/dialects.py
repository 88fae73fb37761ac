"""OpenAI's two APIs, each read as a list of chat messages."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel

from graphmem.language.messages import text_of
from graphmem.language.streams import Streamed

Message = dict[str, Any]

_KEPT = ("role", "name", "content", "refusal", "tool_calls", "tool_call_id")
_LARGEST_ATTACHMENT = 100_000


def plain(item: Any) -> Any:
    return item.model_dump(mode="json", exclude_none=True, warnings=False) if isinstance(item, BaseModel) else item


def rereadable(entry: Any) -> Any:
    """Parts and tool calls may be iterators, as after pydantic has checked a message, and reading would empty them."""
    if not isinstance(entry, Mapping):
        return entry
    return {name: list(item) if isinstance(item, Iterator) else item for name, item in entry.items()}


def _slimmed(message: Mapping[str, Any]) -> list[Message]:
    """A large attachment is only named, so that it can't keep the words from being stored."""
    kept = {name: message[name] for name in _KEPT if message.get(name)}
    kept["role"] = "tool" if kept.get("role") == "function" else kept.get("role", "user")
    if isinstance(parts := kept.get("content"), list | tuple):
        kept["content"] = [
            part if "text" in part or len(json.dumps(part)) <= _LARGEST_ATTACHMENT else {"type": part.get("type")}
            for part in map(plain, parts)
        ]
    if "tool_calls" in kept:
        kept["tool_calls"] = list(map(plain, kept["tool_calls"]))
    return [kept] if text_of(kept).strip() or kept["role"] == "tool" else []


def _from_message(message: Any) -> list[Message]:
    return _slimmed(plain(message))


def _from_item(item: Any) -> list[Message]:
    match item := plain(item):
        case {"type": "function_call"}:
            function = {"name": item.get("name"), "arguments": item.get("arguments")}
            call = {"id": item.get("call_id"), "type": "function", "function": function}
            return [{"role": "assistant", "tool_calls": [call]}]
        case {"type": "function_call_output"}:
            return _slimmed({"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")})
        case {"role": _}:
            return _slimmed(item)
    return []


class Collector(Protocol):
    def take(self, chunk: Mapping[str, Any]) -> object: ...

    @property
    def messages(self) -> list[Message]: ...


class _Events:
    """The finished items of a streamed response, and the text so far of the next."""

    def __init__(self) -> None:
        self._done: list[Message] = []
        self._pieces: list[str] = []

    def take(self, chunk: Mapping[str, Any]) -> None:
        if chunk.get("type") == "response.output_text.delta":
            self._pieces.append(chunk["delta"])
        elif chunk.get("type") == "response.output_item.done":
            self._done, self._pieces = self._done + _from_item(chunk["item"]), []

    @property
    def messages(self) -> list[Message]:
        return self._done + _slimmed({"role": "assistant", "content": "".join(self._pieces)})


class Dialect(NamedTuple):
    argument: str  # that holds the conversation
    read: Callable[[Any], list[Message]]  # one entry of it
    answered: Callable[[Mapping[str, Any]], Iterable[Any]]  # the entries of an answer
    collector: Callable[[], Collector]


CHAT = Dialect("messages", _from_message, lambda body: [c["message"] for c in body["choices"][:1]], Streamed)
RESPONSES = Dialect("input", _from_item, lambda body: body.get("output") or [], _Events)
