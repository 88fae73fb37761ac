"""Store a batch, and later its relations. Each step can be repeated, so a killed import is finished by a rerun."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial

from graphmem.backend import Backend
from graphmem.evolve import enrichment, indexing
from graphmem.ingest import add, drafting, threads, update
from graphmem.ingest.imports.batches import Item
from graphmem.ingest.imports.entries import Reference
from graphmem.model.drafts import Draft, Edit
from graphmem.model.relations import LINKABLE, linkable
from graphmem.store import imports, lineage, memories, relations
from graphmem.store.imports import BY_IMPORT, Known
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

_FIXED = Draft.model_fields.keys() - Edit.model_fields.keys()


def pending(backend: Backend, batch: Sequence[Item]) -> tuple[list[Item], dict[str, Known]]:
    """The items that are new or that the source has changed, and what is stored of the latter.

    Going by the source's fingerprint, not by the memory, keeps what the user has edited since.
    """
    known = imports.known(backend.db, batch[0].scope.home, (item.entry.id for item in batch))
    items = [
        item for item in batch if item.entry.id not in known or known[item.entry.id].fingerprint != item.fingerprint
    ]
    return items, {item.entry.id: known[item.entry.id] for item in items if item.entry.id in known}


def calls_for(backend: Backend, items: Sequence[Item], known: Mapping[str, Known]) -> int:
    """The most calls that enriching these takes. Updates go to the LLM one by one."""
    if backend.llm is None:
        return 0
    now = datetime.now(backend.settings.zone)
    drafted = [add.Pending(*drafting.drafted(item.draft, item.scope, backend.settings, now)) for item in items]
    groups = [[one] for one in drafted if one.memory.external_id in known]
    groups += add.in_batches([one for one in drafted if one.memory.external_id not in known])
    return sum(enrichment.calls_for((one.memory for one in group), backend.settings) for group in groups)


def store(backend: Backend, items: Sequence[Item], known: Mapping[str, Known], *, withheld: bool) -> None:
    scope = items[0].scope
    ids = {external_id: stored.id for external_id, stored in known.items()}
    for item in items:
        if item.entry.id in known:
            _revise(backend, item, ids[item.entry.id], withheld)
    drafts = [item.draft.model_copy(update={"enrich": not withheld}) for item in items if item.entry.id not in known]
    ids |= {str(draft.external_id): new.id for draft, new in zip(drafts, add.add(backend, scope, drafts), strict=True)}
    titles = {item.draft.thread: item.entry.thread_title for item in items if item.entry.thread_title}
    for thread, title in titles.items():
        if thread:
            threads.rename(backend, scope, thread, title)
    fingerprints = {ids[item.entry.id]: item.fingerprint for item in items}
    backend.change(scope.home, partial(imports.mark, fingerprints=fingerprints), repeatable=True)


def _revise(backend: Backend, item: Item, id: str, withheld: bool) -> None:
    """Not by `add`, which takes a return to an earlier version for a late retry."""
    given = drafting.given_fields(item.draft, backend.settings, datetime.now(backend.settings.zone))
    fields = {name: value for name, value in given.items() if value is not None and name not in _FIXED}
    if (old := memories.load(backend.db, [id]).get(id)) is None:
        return
    new, prepared = drafting.edited(old, fields), {}
    if update.wording(new) != update.wording(old):
        prepared[update.wording(new)] = indexing.embed(backend, [new], again=True)[0]
    if withheld and (prepared or new.at != old.at):
        fields |= {"llm": None, "withheld": True}

    def work(change: Change) -> None:
        update.apply(backend, change, id, fields, prepared)
        if item.entry.references is not None:  # `relate` draws again those that the source still states
            unlinked = relations.drop_made_by(change, id, [BY_IMPORT])
            lineage.refresh_status(change, [id, *(link.other for link in unlinked)])

    backend.change(old.scope, work, repeatable=True)


def relate(backend: Backend, batch: Sequence[Item]) -> int:
    """Returns how many of the relations have both of their ends in the space."""
    space = batch[0].scope.home
    stated = [(item.entry.id, reference) for item in batch for reference in item.entry.references or ()]
    known = imports.known(backend.db, space, (id for source, reference in stated for id in (source, reference.target)))
    edges = [
        _edge(known[source].id, reference, known[reference.target].id)
        for source, reference in stated
        if source in known and reference.target in known
    ]

    def connect(change: Change) -> None:
        relations.connect(change, edges)
        lineage.refresh_status(change, (edge.target for edge in edges if edge.since))

    if edges:
        backend.change(space, connect, repeatable=True)
    return len(edges)


def _edge(own: str, reference: Reference, other: str) -> Edge:
    if reference.since:
        return Edge(other, "SUPERSEDES", own, BY_IMPORT, reason="its source says so", since=reference.since)
    type, forwards = linkable(reference.relation, LINKABLE)
    source, target = (own, other) if forwards else (other, own)
    return Edge(source, type.name.upper(), target, BY_IMPORT)
