"""The end of a thread, by count or by size."""

from collections.abc import Sequence

from graphmem.errors import InvalidInput
from graphmem.language import budget, chat
from graphmem.language.messages import exchanges
from graphmem.model import limits
from graphmem.model.records import Memory, MemoryOrId
from graphmem.model.scope import Scope, Space
from graphmem.store import memories, transcripts
from graphmem.store.database import Reader

_FIRST_PAGE = 48


def recent(reader: Reader, scope: Scope, thread: str, count: int, before: MemoryOrId | None) -> list[Memory]:
    # A Memory marks its place even if it has been deleted since.
    end = before if before is None or isinstance(before, Memory) else memories.readable(reader, scope, before)
    if end and (end.scope, end.thread) != (scope.home, thread):
        raise InvalidInput(f"before must be a message of thread {thread!r}.")
    return transcripts.latest(reader, scope.home, thread, count, before=end.recorded_at if end else None)


def window(reader: Reader, space: Space, thread: str, max_tokens: int) -> list[Memory]:
    messages: list[Memory] = []
    while True:
        wanted = min(max(len(messages), _FIRST_PAGE), limits.PAGE - len(messages))
        page = transcripts.latest(reader, space, thread, wanted, before=messages[0].recorded_at if messages else None)
        messages = page + messages
        kept = fitting(messages, max_tokens)
        if len(kept) < len(messages) or len(page) < wanted or len(messages) == limits.PAGE:
            break
    # Their call is on a page that was not read, or deleted.
    return kept[next((place for place, message in enumerate(kept) if message.role != "tool"), len(kept)) :]


def fitting(messages: Sequence[Memory], tokens: int) -> list[Memory]:
    """The last of these that fit, with no tool call parted from its results."""
    start = len(messages)
    for exchange in reversed(exchanges(messages)):
        if budget.surely_exceeds(sum(len(message.text) for message in exchange), tokens):
            break
        if (tokens := tokens - chat.size(chat.as_sent(exchange))) < 0:
            break
        start -= len(exchange)
    return list(messages[start:])
