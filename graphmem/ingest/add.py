"""Commit new memories, searchable at once, with the jobs that follow them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from datetime import datetime, timedelta
from typing import NamedTuple

from graphmem.backend import Backend
from graphmem.evolve import document_summary, indexing, keys
from graphmem.evolve.collections import curating, features
from graphmem.evolve.enrichment import queue
from graphmem.evolve.indexing import Embedded
from graphmem.evolve.learning import triggers
from graphmem.ingest import drafting, update
from graphmem.language.verdicts import Finding, judge
from graphmem.language.voices import cues_of
from graphmem.model.drafts import Draft, Edit
from graphmem.model.records import Memory
from graphmem.model.scope import Scope
from graphmem.store import concepts, lineage, memories, rivals, threads
from graphmem.store.passages import Passage
from graphmem.store.spaces import Change

_REPEAT_WINDOW = timedelta(minutes=5)
_BATCH_MEMORIES = 100
_SMALL_BATCH = 20
_BATCH_CHARACTERS = 200_000


class Pending(NamedTuple):
    memory: Memory
    given: frozenset[str]


def add(
    backend: Backend, scope: Scope, drafts: Sequence[Draft], then: Callable[[Change, list[Memory]], None] | None = None
) -> list[Memory]:
    """All are checked before any is stored. Many are committed in batches, each while the next is embedded."""
    scope.require_writable()
    now = datetime.now(backend.settings.zone)
    llm = backend.llm.endpoint if backend.llm else None
    drafted = [Pending(*drafting.drafted(draft, scope, backend.settings, now, llm)) for draft in drafts]
    batches = list(in_batches(drafted))

    def commit(batch: list[Pending], embedded: list[Embedded]) -> list[Memory]:
        prepared = [indexing.passages_of(pending.memory, own) for pending, own in zip(batch, embedded, strict=True)]

        def work(change: Change) -> list[Memory]:
            results = store(backend, change, scope, batch, embedded, prepared)
            if then:
                then(change, results)
            return results

        return backend.change(scope.home, work, repeatable=True, bet=len(drafts) <= _SMALL_BATCH)

    stored: list[Memory] = []
    committing: Future[list[Memory]] | None = None
    embedder_works = True
    for batch in batches:
        embedded = indexing.embed(backend, [pending.memory for pending in batch], attempt=embedder_works)
        embedder_works = embedded[0].vectors[0] is not None
        stored += committing.result() if committing else []
        if batch is batches[-1]:
            stored += commit(batch, embedded)
        else:
            committing = backend.aside.submit(commit, batch, embedded)
    return stored


def in_batches(all_pending: list[Pending]) -> Iterator[list[Pending]]:
    batch: list[Pending] = []
    characters = 0
    for pending in all_pending:
        batch.append(pending)
        characters += len(pending.memory.text)
        if len(batch) == _BATCH_MEMORIES or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def store(
    backend: Backend,
    change: Change,
    scope: Scope,
    batch: list[Pending],
    embedded: list[Embedded],
    prepared: list[list[Passage]],
) -> list[Memory]:
    repeats = _Repeats(change, [pending.memory for pending in batch])
    results: list[Memory] = []
    fresh: list[list[Passage]] = []
    resent: dict[int, str] = {}
    for place, pending in enumerate(batch):
        memory = repeats.find(pending)
        if memory is None:
            recorded_at = change.tick().astimezone(pending.memory.at.tzinfo)
            memory = pending.memory.model_copy(update={"recorded_at": recorded_at})
            repeats.add(memory)
            fresh.append(prepared[place])
        elif memory.external_id and not _holds(memory, pending):
            resent[place] = memory.id
        results.append(memory)
    if new := repeats.added:
        concepts.require_new_names(change, new)
        memories.create(change, new, author_is=("user" if scope.user else "agent") if scope.group else None)
        threads.append(change, new)
        indexing.index(change, fresh, may_wait=True)
        document_summary.request(backend, change, new)
        if backend.llm:
            queue.enqueue(change, new, backend.llm.name)
        features.note_writer(backend, change)
        by_hand = {pending.memory.id for pending in batch if "collections" in pending.given}
        curating.file(change, {memory: memory.collections for memory in new if memory.id in by_hand})
        keys.chain(change, new)
        lineage.refresh_status(change, (memory.id for memory in new if memory.expires))
        triggers.on_add(backend, change, scope, new)
    for place, id in resent.items():
        _revise(backend, change, id, batch[place], embedded[place])
    if resent or any(memory.key or memory.expires for memory in new):
        stored = memories.load(change, (memory.id for memory in results))
        return [stored[memory.id] for memory in results]
    return results


def _changeable(pending: Pending) -> dict[str, object]:
    return {name: getattr(pending.memory, name) for name in pending.given & Edit.model_fields.keys()}


def _holds(memory: Memory, pending: Pending) -> bool:
    return all(getattr(memory, name) == value for name, value in _changeable(pending).items())


def _revise(backend: Backend, change: Change, id: str, pending: Pending, embedded: Embedded) -> None:
    """Something new under a known external id is an update. An old version with its own `at` is only a late retry."""
    if "at" in pending.given and any(_holds(version, pending) for version in memories.versions(change, [id])):
        return
    new = pending.memory
    fields = _changeable(pending) | {"masked": new.masked} | ({"llm": None, "withheld": True} if new.withheld else {})
    update.apply(backend, change, id, fields, {update.wording(new): embedded})


class _Repeats:
    """Finds the memory, stored or earlier in the batch, that a new one only repeats."""

    def __init__(self, change: Change, new: Sequence[Memory]) -> None:
        self._change = change
        self._by_id: dict[str, Memory] = {}
        self._by_external_id: dict[str | None, Memory] = {}
        self._by_text: dict[str, list[Memory]] = defaultdict(list)
        self.added: list[Memory] = []
        for memory in memories.already_stored(change, new):
            self._note(memory)

    def add(self, memory: Memory) -> None:
        self.added.append(memory)
        self._note(memory)

    def _note(self, memory: Memory) -> None:
        self._by_id[memory.id] = self._by_external_id[memory.external_id] = memory
        self._by_text[memory.text].append(memory)

    def find(self, pending: Pending) -> Memory | None:
        new = pending.memory
        if new.id in self._by_id:
            return self._by_id[new.id]
        if new.external_id:
            return self._by_external_id.get(new.external_id)
        twins = self._by_text.get(new.text, []) if new.kind != "message" else []
        return next((old for old in reversed(twins) if self._repeats(pending, old)), None)

    def _repeats(self, pending: Pending, old: Memory) -> bool:
        new = pending.memory
        return (
            old.status == "current"
            and not old.made_by
            and abs(old.at - new.at) <= _REPEAT_WINDOW
            and all(getattr(old, name) == getattr(new, name) for name in pending.given - {"at"} | {"kind", "author"})
            and not self._changed_since(old)
        )

    def _changed_since(self, old: Memory) -> bool:
        """Whether no job has yet noticed that it is outdated, in which case saying it again changes it back."""
        cues = set(cues_of(old))
        ids = rivals.of(self._change, {old: sorted(cues)})[old.id]
        others = [*memories.load(self._change, ids).values(), *(m for m in self.added if cues & set(cues_of(m)))]
        return any(
            other.order > old.order
            and other.text != old.text
            and ((old.key and other.key == old.key) or judge(old, other) is Finding.SUPERSEDES)
            for other in others
        )
