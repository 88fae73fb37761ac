"""The LLM's free answer to a conversation."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from graphmem.backend import Backend
from graphmem.evolve import asking
from graphmem.language.messages import text_of
from graphmem.language.streams import Streamed
from graphmem.providers.llm import Completion

_PATIENCE_SECONDS = 60


def stream(
    backend: Backend,
    messages: Sequence[Any],
    tools: Sequence[Any],
    max_tokens: int,
    into: Streamed,
    on_text: Callable[[str], object] | None,
) -> None:
    llm = backend.require_llm("a reply")

    def call() -> Completion:
        for chunk in llm.stream(messages, tools, max_tokens):
            if (text := into.take(chunk)) and on_text:
                on_text(text)
        return Completion("".join(map(text_of, into.messages)), None, None, None)

    asking.metered(backend, "reply", json.dumps([messages, tools], ensure_ascii=False), call, _PATIENCE_SECONDS)
