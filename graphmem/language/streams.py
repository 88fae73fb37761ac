"""An assistant's message, put together from the chunks of a streamed chat completion."""

from collections.abc import Mapping
from typing import Any


class Streamed:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._calls: dict[object, dict[str, Any]] = {}

    def take(self, chunk: Mapping[str, Any]) -> str:
        """Returns the text that it adds. Only the first of several choices is kept."""
        first: Mapping[str, Any] = next(
            (choice for choice in chunk.get("choices") or [] if not choice.get("index")), {}
        )
        delta = first.get("delta") or {}
        for piece in delta.get("tool_calls") or []:
            # Some servers send each call whole, with no index.
            place = piece.get("id") if piece.get("index") is None else piece["index"]
            call = self._calls.setdefault(place, {"type": "function", "function": {"name": "", "arguments": ""}})
            call["id"] = piece.get("id") or call.get("id") or f"call_{len(self._calls)}"
            for part in ("name", "arguments"):
                call["function"][part] += (piece.get("function") or {}).get(part) or ""
        self._pieces.append(delta.get("content") or delta.get("refusal") or "")
        return self._pieces[-1]

    @property
    def messages(self) -> list[dict[str, Any]]:
        """Empty while nothing has come."""
        text, calls = "".join(self._pieces), list(self._calls.values())
        return [{"role": "assistant", "content": text, "tool_calls": calls}] if text.strip() or calls else []
