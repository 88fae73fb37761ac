"""OpenAI-style messages as drafts."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from graphmem.errors import InvalidInput
from graphmem.language.messages import NO_OUTPUT, text_of

Message = Mapping[str, Any] | BaseModel

_OWN_FIELDS = ("role", "at", "metadata", "tags", "external_id", "importance", "enrich")


def as_draft(message: Message, thread: str, place: str, defaults: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """What the text can't hold, such as tool calls and content parts, is kept in `data`."""
    if isinstance(message, BaseModel):
        message = message.model_dump(mode="json")
    if defaults and isinstance(message, Mapping):
        message = {**defaults, **{name: value for name, value in message.items() if value is not None}}
    if not isinstance(message, Mapping) or not message.get("role"):
        raise InvalidInput(f"{place}a message is a dict with a role and content.")
    rest = {name: value for name, value in message.items() if value not in (None, [])}
    draft = {name: rest.pop(name) for name in _OWN_FIELDS if name in rest}
    draft |= {"thread": thread, "speaker": rest.pop("name", None), "text": _text(message, place)}
    if isinstance(rest.get("content"), str):
        del rest["content"]
    return draft | {"data": rest or None}


def _text(message: Mapping[str, Any], place: str) -> str:
    try:
        text = text_of(message)
    except (AttributeError, TypeError):
        raise InvalidInput(f"{place}content must be text or a list of parts, and tool_calls a list of calls.") from None
    return text if text.strip() or message["role"] not in ("assistant", "tool") else NO_OUTPUT
