"""OpenAI-style messages as drafts."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from graphmem.errors import InvalidInput

Message = Mapping[str, Any] | BaseModel

_OWN_FIELDS = ("role", "at", "metadata", "tags", "external_id", "importance")


def as_draft(message: Message, thread: str, place: str) -> dict[str, Any]:
    """What the text can't hold, such as tool calls and content parts, is kept in `data`."""
    if isinstance(message, BaseModel):
        message = message.model_dump(mode="json")
    if not isinstance(message, Mapping) or not message.get("role"):
        raise InvalidInput(f"{place}a message is a dict with a role and content.")
    rest = {name: value for name, value in message.items() if value not in (None, [])}
    draft = {name: rest.pop(name) for name in _OWN_FIELDS if name in rest}
    draft |= {"thread": thread, "speaker": rest.pop("name", None), "text": _text(message, place)}
    if isinstance(rest.get("content"), str):
        del rest["content"]
    return draft | {"data": rest or None}


def _text(message: Mapping[str, Any], place: str) -> str:
    content = message.get("content") or message.get("refusal") or ""
    try:
        lines = [content] if isinstance(content, str) else list(map(_part, content))
        lines += map(_call, filter(None, [*(message.get("tool_calls") or []), message.get("function_call")]))
        text = "\n".join(filter(None, lines))
    except (AttributeError, TypeError):
        raise InvalidInput(f"{place}content must be text or a list of parts, and tool_calls a list of calls.") from None
    return text if text.strip() or message["role"] not in ("assistant", "tool") else "[no output]"


def _part(part: Mapping[str, Any]) -> str:
    return str(part.get("text") or part.get("refusal") or f"[{part.get('type', 'attachment')}]")


def _call(call: Mapping[str, Any]) -> str:
    function = call.get("function") or call
    arguments = function.get("arguments", "")
    return f"[calls {function.get('name')}({arguments if isinstance(arguments, str) else json.dumps(arguments)})]"
