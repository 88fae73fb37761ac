"""The SDK. It checks arguments and delegates; docs/sdk.md is its manual."""

import builtins
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Self, Unpack

from graphmem.errors import InvalidInput, require_known
from graphmem.evolve.enrichment import later
from graphmem.ingest import add, curate, delete, sharing, update
from graphmem.ingest.messages import Message, as_draft
from graphmem.ingest.sharing import Recipient
from graphmem.ingest.threads import after_clearing
from graphmem.model.drafts import Details, Draft, Edit, NewDetails
from graphmem.model.filters import Feedback, FilterArgs, Filters, Lookup, Page, Search, SearchArgs, Wait
from graphmem.model.imports import ImportArgs, Imported, ImportOptions
from graphmem.model.llm import Enriching
from graphmem.model.records import Context, Deleted, Flushed, Hits, Memories, Memory, MemoryOrId, Related
from graphmem.model.relations import LinkArgs, RelatedArgs
from graphmem.model.scope import Scope, Space
from graphmem.model.threads import ThreadInfo
from graphmem.model.values import NOT_GIVEN, NotGiven, checked, flag
from graphmem.providers.embedders import Embedder
from graphmem.recall import browse, context, duplicates, search
from graphmem.runtime import Runtime
from graphmem.sdk.admin import Admin
from graphmem.sdk.backup import Exporting
from graphmem.sdk.collections import Collections
from graphmem.sdk.concepts import Concepts
from graphmem.sdk.documents import Documents
from graphmem.sdk.importing import import_from
from graphmem.sdk.learned import Episodes, Personality, Profile, Supervision
from graphmem.sdk.media import MediaLibrary
from graphmem.sdk.parts import Entities, Forgetter, Jobs
from graphmem.sdk.prompts import Prompts
from graphmem.sdk.rules import Reflector, Rules
from graphmem.sdk.surveying import Surveying
from graphmem.sdk.threads import Thread, listed_threads
from graphmem.sdk.types import Types
from graphmem.settings import Settings, load_settings
from graphmem.store import memories, spaces
from graphmem.store.spaces import new_id

_PAGE = 500


class GraphMem(Exporting, Surveying):
    """Long-term memory for one scope. Thread-safe. Any setting can be given by name.

    With `lazy=True` nothing is started or checked until the first call.
    """

    def __init__(
        self,
        *,
        user: str | NotGiven = NOT_GIVEN,
        agent: str | NotGiven = NOT_GIVEN,
        group: str | NotGiven = NOT_GIVEN,
        groups: Sequence[str] | NotGiven = NOT_GIVEN,
        namespace: str | NotGiven = NOT_GIVEN,
        project: str | NotGiven = NOT_GIVEN,
        shared: bool = False,
        embedder: Embedder | None = None,
        lazy: bool = False,
        **settings: Any,
    ) -> None:
        parts = {"user": user, "agent": agent, "group": group, "groups": groups, "namespace": namespace}
        require_known(settings, [*Scope.model_fields, "embedder", "lazy", *Settings.model_fields])
        scope = Scope().narrowed(parts | {"project": project, "shared": shared})
        self._bind(Runtime(load_settings(**settings), embedder), scope, is_root=True)
        try:
            if not lazy:
                self.open()
        except BaseException:
            self.close()
            raise

    def _bind(self, runtime: Runtime, scope: Scope, *, is_root: bool) -> None:
        self._runtime, self._scope, self._is_root = runtime, scope, is_root
        self.admin = Admin(runtime, scope)
        self.jobs = Jobs(runtime, scope)
        self.concepts = Concepts(runtime, scope)
        self.documents = Documents(runtime, scope)
        self.collections = Collections(runtime, scope)
        self.entities = Entities(runtime, scope)
        self.prompts = Prompts(runtime, scope)
        self.types = Types(runtime, scope)
        self.media = MediaLibrary(runtime, scope)
        self.forgetting = Forgetter(runtime, scope)
        self.rules = Rules(runtime, scope)
        self.profile = Profile(runtime, scope)
        self.personality = Personality(runtime, scope)
        self.episodes = Episodes(runtime, scope)
        self.reflect = Reflector(runtime, scope)
        self.supervision = Supervision(runtime, scope)

    def scope(
        self,
        *,
        user: str | NotGiven = NOT_GIVEN,
        agent: str | NotGiven = NOT_GIVEN,
        group: str | NotGiven = NOT_GIVEN,
        groups: Sequence[str] | NotGiven = NOT_GIVEN,
        namespace: str | NotGiven = NOT_GIVEN,
        project: str | NotGiven = NOT_GIVEN,
        shared: bool | NotGiven = NOT_GIVEN,
    ) -> Self:
        """A cheap handle on the same connection, models and worker. It keeps the parts that it isn't given."""
        parts = {"user": user, "agent": agent, "group": group, "groups": groups, "namespace": namespace}
        handle = object.__new__(type(self))
        handle._bind(self._runtime, self._scope.narrowed(parts | {"project": project, "shared": shared}), is_root=False)
        return handle

    @property
    def space(self) -> Space:
        """The space that this handle writes to."""
        return self._scope.home

    @property
    def writable(self) -> bool:
        """False for an agent with no user, unless `shared`."""
        return self._scope.writable

    @property
    def settings(self) -> Settings:
        return self._runtime.settings

    def open(self) -> None:
        """Start and check the store now."""
        _ = self._runtime.running

    def close(self) -> None:
        """Work off this client's jobs for a few seconds, and disconnect. A handle from `scope` has nothing to close."""
        if self._is_root:
            self._runtime.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<GraphMem: {self.space}>"

    def add(self, text: str, **details: Unpack[NewDetails]) -> Memory:
        """Store a text. It is durable and searchable when this returns."""
        if isinstance(text, list | dict):
            raise InvalidInput("add takes one text. For several, call add_many; for a conversation, add_messages.")
        return self._add([checked(Draft, {"text": text, **details})])[0]

    def add_many(self, items: Iterable[str | Mapping[str, Any]], *, enrich: bool = True) -> builtins.list[Memory]:
        """Store texts, or dicts of `add`'s arguments. If one is bad, none is stored."""
        given = (item if isinstance(item, Mapping) else {"text": item} for item in _several(items, "items"))
        return self._add([checked(Draft, item, f"Item {place}: ") for place, item in enumerate(given)], enrich)

    def add_messages(
        self, messages: Iterable[Message], *, thread: str | None = None, enrich: bool = True
    ) -> builtins.list[Memory]:
        """Append OpenAI-style messages to a thread, or to a new one."""
        thread = new_id() if thread is None else thread
        given = ((f"Message {place}: ", message) for place, message in enumerate(_several(messages, "messages")))
        return self._add([checked(Draft, as_draft(message, thread, place), place) for place, message in given], enrich)

    def thread(self, id: str | ThreadInfo) -> Thread:
        """A handle on one conversation, which need not exist yet."""
        return Thread(self._runtime, self._scope, id)

    def threads(self, *, limit: int = 100, after: ThreadInfo | None = None) -> builtins.list[ThreadInfo]:
        """A page of this handle's own threads, the last changed first."""
        return listed_threads(self._runtime, self._scope, limit, after)

    def _add(self, drafts: Sequence[Draft], enrich: bool = True) -> builtins.list[Memory]:
        if not flag("enrich", enrich):
            drafts = [draft.model_copy(update={"enrich": False}) for draft in drafts]
        with self._runtime.call() as backend:
            return Memories(add.add(backend, self._scope, drafts))

    def import_from(self, source: str | os.PathLike[str], **options: Unpack[ImportOptions]) -> Imported:
        """Bring in a file, zip, folder or Graphiti graph, telling its format by itself. Safe to run again."""
        return import_from(self._runtime, self._scope, source, checked(ImportArgs, options))

    def flush(self, timeout: float = 60) -> Flushed:
        """Wait for the jobs of this client's writes."""
        return self._runtime.running.worker.flush(checked(Wait, {"timeout": timeout}).timeout)

    def enrich(self, *, withheld: bool = False, dry_run: bool = False) -> Enriching:
        """Have the LLM read this handle's memories that were added without it; with `withheld`, also `enrich=False`."""
        self._scope.require_writable()
        with self._runtime.call() as backend:
            owned = spaces.owned(backend.db, self._scope)
            return later.enrich(backend, owned, flag("withheld", withheld), flag("dry_run", dry_run))

    def search(self, query: str, *, limit: int = 10, **options: Unpack[SearchArgs]) -> Hits:
        """The memories that bear on a query, the best first."""
        hits = self._search(checked(Search, {"query": query, "limit": limit, **options}))
        self._runtime.running.worker.count_recalls(hits)
        return hits

    def context(
        self, query: str, *, max_tokens: int = 800, limit: int = context.MOST_HITS, **options: Unpack[SearchArgs]
    ) -> Context:
        """The relevant hits as text for a prompt."""
        asked = checked(context.Packing, {"query": query, "limit": limit, "max_tokens": max_tokens, **options})
        packed = context.pack(self._search(asked), asked)
        self._runtime.running.worker.count_recalls(packed.hits)
        return packed

    def _search(self, asked: Search) -> Hits:
        with self._runtime.call() as backend:
            return search.search(backend, self._runtime.running.snapshots, self._scope, asked)

    def get(self, id: MemoryOrId) -> Memory:
        with self._runtime.call() as backend:
            return memories.readable(backend.db, self._scope, id)

    def find(self, external_id: str) -> Memory | None:
        """The memory that has this external id, in the space that this handle writes to."""
        external_id = checked(Lookup, {"external_id": external_id}).external_id
        with self._runtime.call() as backend:
            return memories.by_external_id(backend.db, self.space, external_id)

    def duplicates(self, id: MemoryOrId) -> builtins.list[Memory]:
        """Up to five current memories that say nearly the same, the closest first."""
        with self._runtime.call() as backend:
            memory = memories.readable(backend.db, self._scope, id)
            return duplicates.of(backend, self._runtime.running.snapshots, self._scope, memory)

    def list(
        self,
        *,
        limit: int = 100,
        after: MemoryOrId | None = None,
        newest_first: bool = False,
        **filters: Unpack[FilterArgs],
    ) -> builtins.list[Memory]:
        """A page of this handle's own memories, in the order of adding. `after` is the last of the page before."""
        asked = checked(Page, {"limit": limit, "newest_first": newest_first, **filters})
        with self._runtime.call() as backend:
            return Memories(browse.page(backend, self._scope, asked, after))

    def iter(self, **filters: Unpack[FilterArgs]) -> Iterator[Memory]:
        """All that `list` would page through."""
        require_known(filters, Filters.model_fields)
        asked = checked(Page, {"limit": _PAGE, **filters})
        return chain.from_iterable(browse.pages(self._runtime.running.backend, self._scope, asked))

    def count(self, **filters: Unpack[FilterArgs]) -> int:
        with self._runtime.call() as backend:
            return browse.count(backend, self._scope, checked(Filters, filters))

    def update(self, id: MemoryOrId, text: str | NotGiven = NOT_GIVEN, **details: Unpack[Details]) -> Memory:
        """Change the given fields; None clears one. The id stays, and `history` keeps the old version."""
        edit = checked(Edit, details if text is NOT_GIVEN else {"text": text, **details})
        with self._runtime.call() as backend:
            return update.update(backend, self._scope, id, edit)

    def history(self, id: MemoryOrId) -> builtins.list[Memory]:
        """Its versions and the memories that it corrected, was corrected by or was merged with, oldest first."""
        with self._runtime.call() as backend:
            return Memories(browse.history(backend, self._scope, id))

    def delete(self, id: MemoryOrId, *, history: bool = False) -> Deleted:
        """Erase a memory. What it had retired is current again, unless `history` erases that too."""
        with self._runtime.call() as backend:
            return delete.delete(backend, self._scope, id, flag("history", history))

    def clear(self, *, dry_run: bool = False, **filters: Unpack[FilterArgs]) -> Deleted:
        """Erase this handle's own memories, whatever their status, or those that match the filters."""
        self._scope.require_writable()
        with self._runtime.call() as backend:
            asked = checked(Filters, filters)
            deleted = delete.delete_all(backend, browse.to_clear(backend, self._scope, asked), flag("dry_run", dry_run))
            if not dry_run:
                after_clearing(backend, self._scope, asked)
            return deleted

    def link(
        self, source: MemoryOrId, relation: str, target: MemoryOrId, *, strength: float = 1.0, reason: str | None = None
    ) -> None:
        """State a relation, such as `extends`. Stating it again replaces its strength and reason."""
        args = checked(LinkArgs, {"relation": relation, "strength": strength, "reason": reason})
        with self._runtime.call() as backend:
            curate.link(backend, self._scope, source, target, args)

    def unlink(self, source: MemoryOrId, relation: str, target: MemoryOrId) -> bool:
        """Whether there was such a relation."""
        with self._runtime.call() as backend:
            return curate.unlink(backend, self._scope, source, target, checked(LinkArgs, {"relation": relation}))

    def related(
        self, id: MemoryOrId, *, depth: int = 1, relations: Sequence[str] | None = None, limit: int = 100
    ) -> builtins.list[Related]:
        """The memories within `depth` relations, the nearest and strongest first."""
        asked = checked(RelatedArgs, {"depth": depth, "relations": relations, "limit": limit})
        with self._runtime.call() as backend:
            return browse.related(backend, self._scope, id, asked)

    def supersede(self, old: MemoryOrId, new: MemoryOrId, *, reason: str | None = None) -> Memory:
        """Retire `old` in favour of `new`, and return it."""
        with self._runtime.call() as backend:
            return curate.supersede(backend, self._scope, old, new, reason)

    def archive(self, id: MemoryOrId) -> Memory:
        """Take a memory out of default results, without losing it."""
        with self._runtime.call() as backend:
            return curate.archive(backend, self._scope, id)

    def restore(self, id: MemoryOrId) -> Memory:
        """Undo an archiving, an expiry or a correction. Only something added later can retire it again."""
        with self._runtime.call() as backend:
            return curate.restore(backend, self._scope, id)

    def merge(self, ids: Sequence[MemoryOrId], *, text: str | None = None) -> Memory:
        """Replace memories by one that holds `text`, or else all their texts."""
        with self._runtime.call() as backend:
            return curate.merge_memories(backend, self._scope, ids, text)

    def unmerge(self, id: MemoryOrId) -> builtins.list[Memory]:
        """Undo a merge, and return its sources."""
        with self._runtime.call() as backend:
            return curate.unmerge(backend, self._scope, id)

    def feedback(self, id: MemoryOrId, *, liked: bool | None = True) -> None:
        """A liked memory is never forgotten, and a disliked one sooner. None takes the feedback back."""
        with self._runtime.call() as backend:
            curate.feedback(backend, self._scope, id, checked(Feedback, {"liked": liked}).liked)

    def share(self, id: MemoryOrId, **recipient: Unpack[Recipient]) -> Memory:
        """Give a user, an agent or a group a copy that follows the original. Returns the copy."""
        with self._runtime.call() as backend:
            return sharing.share(backend, self._scope, id, recipient)

    def unshare(self, id: MemoryOrId, **recipient: Unpack[Recipient]) -> Deleted:
        """Erase one recipient's copy, or else all, with whatever was derived from them."""
        with self._runtime.call() as backend:
            return sharing.unshare(backend, self._scope, id, recipient)

    def shared_with(self, id: MemoryOrId) -> builtins.list[Space]:
        """The spaces that hold a copy."""
        with self._runtime.call() as backend:
            return sharing.recipients(backend, self._scope, id)


def _several(items: Iterable[Any], name: str) -> Iterable[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InvalidInput(f"{name} must be a list, not one {type(items).__name__}.")
    return items
