"""One wrapped call: what is recalled before it, and what is stored after. Neither can make the call fail."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from graphmem.client import GraphMem
from graphmem.errors import Unavailable
from graphmem.interfaces.openai import history
from graphmem.interfaces.openai.dialects import Dialect, Message, plain, rereadable
from graphmem.language.messages import text_of
from graphmem.language.support import without_recalled
from graphmem.model.records import Hits
from graphmem.model.values import checked
from graphmem.recall import context

T = TypeVar("T")

log = logging.getLogger("graphmem")

_QUERY_CHARACTERS = 2000
_MOST_HITS = 20
_REMEMBERED_TURNS = 10_000

# The thread of each recent exchange and response. Without it, a conversation is known by its first exchange.
_threads: OrderedDict[Hashable, str] = OrderedDict()


@dataclass(frozen=True)
class Wrapping:
    mem: GraphMem
    thread: str | None
    max_tokens: int
    timeout: float
    on_error: Callable[[Exception], object] | None

    def attempt(self, what: str, work: Callable[[], T]) -> T | None:
        """Waits for no longer than `timeout`. The work goes on after that, and the process waits for it at exit."""
        outcome: Future[T | None] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                try:
                    self._report(what, error)
                finally:
                    outcome.set_result(None)

        threading.Thread(target=run, name="graphmem-wrapper").start()
        try:
            return outcome.result(self.timeout)
        except TimeoutError:
            self._report(what, Unavailable(f"Memory took over {self.timeout:g} s."))
            return None

    def _report(self, what: str, error: Exception) -> None:
        log.warning("The chat call goes on, but %s failed: %s", what, error)
        if self.on_error:
            self.on_error(error)


class Turn:
    def __init__(self, wrapping: Wrapping, dialect: Dialect, arguments: Mapping[str, Any]) -> None:
        self._wrapping, self._dialect, self._arguments = wrapping, dialect, dict(arguments)
        given = arguments.get(dialect.argument) or []
        self._entries = [{"role": "user", "content": given}] if isinstance(given, str) else list(map(rereadable, given))
        if given and not isinstance(given, str):
            self._arguments[dialect.argument] = self._entries  # it may have been an iterator
        self._id, self._lock = uuid4().hex, threading.Lock()
        self._collector = dialect.collector()
        self._response: str | None = None
        self._thread: str | None = None
        self._kept: list[Message] | None = None

    def _request(self) -> list[Message]:
        instructions = self._arguments.get("instructions")
        opening = [{"role": "system", "content": instructions}] if instructions else []
        return opening + [message for entry in self._entries for message in self._dialect.read(entry)]

    def arguments(self) -> dict[str, Any]:
        """The caller's, with what is recalled before the user's last message, and in the user's role."""
        recalled = self._wrapping.attempt("recalling", self._recalled)
        return self._arguments | ({self._dialect.argument: recalled} if recalled else {})

    def _recalled(self) -> list[Any] | None:
        read = [self._dialect.read(entry) for entry in self._entries]
        asking = [place for place, messages in enumerate(read) if messages and messages[0]["role"] == "user"]
        if not (asking and (query := without_recalled(text_of(read[asking[-1]][0]))[-_QUERY_CHARACTERS:].strip())):
            return None
        present = {text_of(message).strip() for messages in read for message in messages}
        hits = self._wrapping.mem.search(query, limit=_MOST_HITS)
        news = Hits(hit for hit in hits if hit.memory.text.strip() not in present)
        packing = checked(
            context.Packing, {"query": query, "limit": _MOST_HITS, "max_tokens": self._wrapping.max_tokens}
        )
        if not (text := context.pack(news, packing).text):
            return None
        return [*self._entries[: asking[-1]], {"role": "user", "content": text}, *self._entries[asking[-1] :]]

    def answered(self, answer: Any) -> None:
        def store() -> None:
            body = plain(answer)
            self._response = body.get("id")
            self._store([message for entry in self._dialect.answered(body) for message in self._dialect.read(entry)])

        self._wrapping.attempt("storing the turn", store)

    def take(self, chunk: Any) -> None:
        body = plain(chunk)
        self._response = (body.get("response") or {}).get("id", self._response)
        self._collector.take(body)

    def store_streamed(self) -> None:
        """It can be called again, as more arrives."""
        if (messages := self._collector.messages) != self._kept:
            self._kept = messages
            self._wrapping.attempt("storing the turn", lambda: self._store(messages))

    def _store(self, answer: Sequence[Message]) -> None:
        mem, request = self._wrapping.mem, self._request()
        with self._lock:
            new: list[Message] = []
            thread = mem.thread(self._thread or self._wrapping.thread or self._thread_of(request, answer))
            if self._thread is None:
                new = history.unstored(request, thread.recent(history.COMPARED))
            numbered = [message | {"external_id": f"{self._id} {place}"} for place, message in enumerate(answer)]
            thread.append([*new, *numbered])
            self._thread = thread.id
        for key in (history.digest([*history.spoken(request), *answer][-2:]), self._response):
            _threads[mem.space, key] = thread.id
        while len(_threads) > _REMEMBERED_TURNS:
            _threads.popitem(last=False)

    def _thread_of(self, request: Sequence[Message], answer: Sequence[Message]) -> str:
        if conversation := plain(self._arguments.get("conversation")):
            return str(conversation["id"] if isinstance(conversation, Mapping) else conversation)
        said = history.spoken(request)
        keys = [history.digest(said[max(end - 2, 0) : end]) for end in history.exchange_ends(said)[-1:]]
        for key in filter(None, (self._arguments.get("previous_response_id"), *keys)):
            if known := _threads.get((self._wrapping.mem.space, key)):
                return known
        whole = [*said, *answer]
        return f"chat-{history.digest(whole[: next(iter(history.exchange_ends(whole)), None)])}"
