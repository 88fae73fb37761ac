"""`mem.thread(id)`: one conversation. docs/threads.md is its manual."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Unpack, overload

from pydantic import BaseModel

from graphmem.errors import InvalidInput, NotFound, Unavailable, require_known
from graphmem.evolve import portraits, replying, summary
from graphmem.ingest import add
from graphmem.ingest import threads as writing
from graphmem.ingest.messages import Message, as_draft
from graphmem.language.streams import Streamed
from graphmem.model.drafts import Draft
from graphmem.model.filters import Listing, Search, SearchArgs
from graphmem.model.records import Context, Deleted, Hits, Memory, MemoryOrId
from graphmem.model.scope import Scope, Space
from graphmem.model.threads import (
    Budget,
    Checkpoint,
    MessageDetails,
    Prompt,
    PromptArgs,
    State,
    SummaryPolicy,
    ThreadInfo,
    ThreadName,
    Title,
)
from graphmem.model.values import checked, flag
from graphmem.recall import context, prompt, search, transcript
from graphmem.runtime import Runtime
from graphmem.store import spaces, summaries, threads, transcripts


class _HomeOnly(Scope):
    """Another space that the handle reads may have a thread of the same id."""

    @cached_property
    def readable(self) -> tuple[Space, ...]:
        return (self.home,)

    @cached_property
    def whole_user(self) -> str | None:
        return None


def listed_threads(runtime: Runtime, scope: Scope, limit: int, after: ThreadInfo | None) -> list[ThreadInfo]:
    if not isinstance(after, ThreadInfo | None):
        raise InvalidInput("after must be the last thread of the page before.")
    limit = checked(Listing, {"limit": limit}).limit
    with runtime.call() as backend:
        return threads.listed(backend.db, spaces.owned(backend.db, scope), after, limit)


class Thread:
    """A cheap handle. The thread itself comes into being with its first write."""

    def __init__(self, runtime: Runtime, scope: Scope, thread: str | ThreadInfo) -> None:
        self._runtime, self._asking = runtime, scope
        self._found = None if scope.whole_user and not scope.group else scope
        if isinstance(thread, ThreadInfo):
            if not scope.owns(thread.scope):
                raise NotFound(f"No thread {thread.id!r} in {scope.home}. Check the scope.")
            self._found, thread = self._in(thread.scope), thread.id
        self.id: str = checked(ThreadName, {"thread": thread}).thread

    def __repr__(self) -> str:
        return f"<Thread {self.id!r}: {(self._found or self._asking).home}>"

    def _in(self, space: Space) -> Scope:
        return self._asking.narrowed({"agent": space.agent}) if space.agent else self._asking

    def _scope(self) -> Scope:
        """A user's handle that has no thread of this id also looks among that user's threads with agents."""
        if self._found is None:
            db = self._runtime.running.backend.db
            holders = [found.scope for found in threads.named(db, spaces.owned(db, self._asking), self.id)]
            if len(holders) > 1 and self._asking.home not in holders:
                raise InvalidInput(f"Several agents have a thread {self.id!r} with this user. Name the agent.")
            if holders:
                self._found = self._asking if self._asking.home in holders else self._in(holders[0])
        return self._found or self._asking

    @overload
    def append(self, messages: str | Message, *, enrich: bool = True, **details: Unpack[MessageDetails]) -> Memory: ...
    @overload
    def append(
        self, messages: list[Any] | tuple[Any, ...], *, enrich: bool = True, **details: Unpack[MessageDetails]
    ) -> list[Memory]: ...
    def append(
        self, messages: str | Message | Iterable[Any], *, enrich: bool = True, **details: Unpack[MessageDetails]
    ) -> Memory | list[Memory]:
        """Store a user's text or an OpenAI-style message, or a list of them. `details` fill in what each lacks."""
        require_known(details, MessageDetails.__annotations__)
        several = isinstance(messages, Iterable) and not isinstance(messages, str | bytes | Mapping | BaseModel)
        given: list[Any] = [*messages] if several and isinstance(messages, Iterable) else [messages]
        withheld = {} if flag("enrich", enrich) else {"enrich": False}
        drafts = []
        for number, message in enumerate(given):
            place = f"Message {number}: " if several else ""
            message = {"role": details.get("role", "user"), "content": message} if isinstance(message, str) else message
            drafts.append(checked(Draft, as_draft(message, self.id, place, details) | withheld, place))
        with self._runtime.call() as backend:
            stored = add.add(backend, self._scope(), drafts)
        return stored if several else stored[0]

    def recent(self, limit: int = 10, *, before: MemoryOrId | None = None) -> list[Memory]:
        """The last messages, the oldest first. `before` is the first of the page after."""
        limit = checked(Listing, {"limit": limit}).limit
        with self._runtime.call() as backend:
            return transcript.recent(backend.db, self._scope(), self.id, limit, before)

    def window(self, max_tokens: int = 2000) -> list[Memory]:
        """The last messages that fit, with no tool call parted from its results."""
        max_tokens = checked(Budget, {"max_tokens": max_tokens}).max_tokens
        with self._runtime.call() as backend:
            return transcript.window(backend.db, self._scope().home, self.id, max_tokens)

    def search(self, query: str, *, limit: int = 10, **options: Unpack[SearchArgs]) -> Hits:
        """`search`, within this thread."""
        if "thread" in options:
            raise InvalidInput("A thread searches only itself. Call search on the client for another.")
        asked = checked(Search, {"query": query, "limit": limit, "thread": self.id, **options})
        with self._runtime.call() as backend:
            running = self._runtime.running
            hits = search.search(backend, running.snapshots, _HomeOnly(**self._scope().model_dump()), asked)
        running.worker.count_recalls(hits)
        return hits

    def summary(self) -> Memory | None:
        """The rolling summary, after folding in what is due. None while the thread is short."""
        with self._runtime.call() as backend:
            scope = self._scope()
            if not scope.writable:
                return summaries.standing(backend.db, scope.home, self.id).usable
        # Outside the call, so that the worker does not stand back while the LLM writes.
        return summary.brought_up_to_date(backend, scope.home, self.id)

    def configure_summary(self, *, max_messages: int = 22, keep: int = 4, prompt: str | None = None) -> None:
        """From now on and for every process: past `max_messages` unsummarised, fold all but the last `keep`."""
        policy = checked(SummaryPolicy, {"max_messages": max_messages, "keep": keep, "prompt": prompt})
        with self._runtime.call() as backend:
            writing.set_policy(backend, self._scope(), self.id, policy)

    def prompt(
        self,
        query: str | None = None,
        *,
        max_tokens: int = 4000,
        system: str | None = None,
        recall: bool = True,
        personal: bool | None = None,
    ) -> Prompt:
        """Messages ready to send. Memories are recalled for `query`, or else for the user's last message."""
        given = {"query": query, "max_tokens": max_tokens, "system": system, "recall": recall, "personal": personal}
        asked = checked(PromptArgs, given)
        if asked.query and not asked.recall:
            raise InvalidInput("query says what to recall, and recall is False.")
        with self._runtime.call() as backend:
            scope = self._scope()
            digest, messages = summary.without_waiting(backend, scope.home, self.id, may_write=scope.writable)
            instructions = [] if asked.system else transcripts.instructions(backend.db, scope.home, self.id)
            reader = _reading_for(scope, asked.personal)
            material = prompt.Material(instructions, portraits.current(backend.db, reader), digest, messages)
            return prompt.compose(material, asked, lambda *what: self._recall(reader, *what))

    def reply(
        self,
        messages: Sequence[Any] | None = None,
        *,
        tools: Sequence[Any] = (),
        max_tokens: int = 1000,
        on_text: Callable[[str], object] | None = None,
    ) -> Memory:
        """Have the LLM answer `messages`, or else `prompt()`. Its answer is appended, even if it is cut short."""
        max_tokens, backend = checked(Budget, {"max_tokens": max_tokens}).max_tokens, self._runtime.running.backend
        backend.require_llm("A reply")
        self._scope().require_writable()
        answer = Streamed()
        try:
            replying.stream(
                backend, self.prompt() if messages is None else messages, tools, max_tokens, answer, on_text
            )
        finally:
            stored = self.append(answer.messages)
        if not stored:
            raise Unavailable("The LLM's answer was empty.")
        return stored[0]

    def _recall(self, scope: Scope, query: str, without: Collection[str], max_tokens: int) -> Context:
        backend, worker, snapshots = self._runtime.running
        asked = checked(context.Packing, {"query": query, "limit": context.MOST_HITS, "max_tokens": max_tokens})
        recalled = context.pack(search.search(backend, snapshots, scope, asked, frozenset(without)), asked)
        worker.count_recalls(recalled.hits)
        return recalled

    def state(self) -> State:
        """The last checkpoint."""
        with self._runtime.call() as backend:
            return threads.state(backend.db, self._scope().home, self.id)

    def checkpoint(self, state: Any, *, version: int | None = None) -> int:
        """Save any JSON value, and return its version. Given the `version` last read, it fails if that has changed."""
        asked = checked(Checkpoint, {"state": state, "version": version})
        with self._runtime.call() as backend:
            return writing.checkpoint(backend, self._scope(), self.id, asked)

    def info(self) -> ThreadInfo | None:
        """Its title, size and times. None if there is no such thread."""
        with self._runtime.call() as backend:
            return next(iter(threads.named(backend.db, [self._scope().home], self.id)), None)

    def rename(self, title: str | None) -> None:
        """None makes its id the title again."""
        title = checked(Title, {"title": title}).title
        with self._runtime.call() as backend:
            writing.rename(backend, self._scope(), self.id, title)

    def delete(self) -> Deleted:
        """Erase its messages, title, state and summary, and all that was derived from them."""
        with self._runtime.call() as backend:
            return writing.delete(backend, self._scope(), self.id)


def _reading_for(scope: Scope, personal: bool | None) -> Scope:
    """A whole group reads the answer, so by default it draws on nothing that is one member's own."""
    if personal or (personal is None and (scope.project or not scope.group)) or not scope.user:
        return scope
    if not scope.group:
        raise InvalidInput("personal=False is for a group's thread. Pass recall=False to recall nothing.")
    return Scope(**scope.model_dump() | {"user": None})
