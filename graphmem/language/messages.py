"""The words of an OpenAI-style message, and which tool results answer which calls."""

import json
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from graphmem.model.records import Memory

NO_OUTPUT = "[no output]"


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or message.get("refusal") or ""
    lines = [content] if isinstance(content, str) else list(map(part_text, content))
    lines += map(call_text, filter(None, [*(message.get("tool_calls") or []), message.get("function_call")]))
    return "\n".join(filter(None, lines))


def part_text(part: Mapping[str, Any]) -> str:
    return str(part.get("text") or part.get("refusal") or f"[{part.get('type', 'attachment')}]")


def called(call: Mapping[str, Any]) -> tuple[str, str]:
    """The tool's name and its arguments."""
    tool = call.get("function") or call.get("custom") or call
    arguments = next((tool[name] for name in ("arguments", "input", "args") if name in tool), "")
    return str(tool.get("name")), arguments if isinstance(arguments, str) else json.dumps(arguments)


def call_text(call: Mapping[str, Any]) -> str:
    return "[calls {}({})]".format(*called(call))


def stored(message: Memory, name: str) -> Any:
    """A field that was kept in `data`, where a caller may have put anything."""
    return message.data.get(name) if isinstance(message.data, dict) else None


def calls_of(message: Memory) -> list[dict[str, Any]]:
    calls = stored(message, "tool_calls") if message.role == "assistant" else None
    return [
        call
        for call in (calls if isinstance(calls, list) else [])
        if isinstance(call, dict) and isinstance(call.get("function") or call.get("custom") or call, dict)
    ]


def call_id(value: object) -> str | None:
    return str(value) if isinstance(value, str | int) and value != "" else None


def answers(messages: Sequence[Memory]) -> dict[int, dict[str, int | None]]:
    """For the place of each message that calls tools: each call's id, with the place of its result if that has come."""
    found: dict[int, dict[str, int | None]] = {}
    waiting: dict[str, int] = {}  # some servers use one id again and again, so the latest call takes the result
    for place, message in enumerate(messages):
        if ids := [id for call in calls_of(message) if (id := call_id(call.get("id")))]:
            found[place] = dict.fromkeys(ids)
            waiting |= dict.fromkeys(ids, place)
        elif message.role == "tool" and (id := call_id(stored(message, "tool_call_id"))) and id in waiting:
            found[waiting.pop(id)][id] = place
    return found


def exchanges(messages: Sequence[Memory]) -> list[Sequence[Memory]]:
    """The messages in the shortest runs that part no tool call from its results."""
    ends = {place: max(result or 0 for result in results.values()) for place, results in answers(messages).items()}
    starts, open_until = [], -1
    for place in range(len(messages)):
        if place > open_until:
            starts.append(place)
        open_until = max(open_until, ends.get(place, place))
    return [messages[start:end] for start, end in pairwise([*starts, len(messages)])]


def sender(message: Memory) -> str | None:
    """In a group, a person who gave no name is still told from the others."""
    return message.speaker or (message.author if message.scope.group and message.role in (None, "user") else None)
