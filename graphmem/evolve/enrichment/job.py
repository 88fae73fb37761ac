"""The job: one call, then one transaction that applies whatever passed the checks and still stands."""

from collections.abc import Callable, Sequence
from typing import Any

from graphmem.backend import Backend
from graphmem.evolve import asking, derived, indexing, merge, truth, vocabulary
from graphmem.evolve.collections.proposals import guidance, propose_path
from graphmem.evolve.enrichment import facts, graphiti, notes, proposals, queue, verdicts
from graphmem.evolve.enrichment.proposals import Entry
from graphmem.evolve.enrichment.sitting import Sitting
from graphmem.language.verdicts import Finding
from graphmem.model.records import Memory
from graphmem.model.relations import BY_MODEL
from graphmem.providers.llm import ModelFailed
from graphmem.store import annotations, derivations, entities, jobs, lineage, memories, relations
from graphmem.store.relations import Edge
from graphmem.store.spaces import Change

_TOKENS_EACH, _TOKENS_BESIDES = 350, 850


def enrich_job(backend: Backend, ids: list[str]) -> Callable[[Change], None]:
    needs = backend.require_llm("enrich").name
    batch, *others = list(queue.batches(_readable(backend, ids))) or [[]]
    if not batch:
        return lambda _: None
    if by_graphiti := backend.settings.extractor == "graphiti":
        batch, others = batch[:1], [batch[1:], *others]
    else:
        held = _readable(backend, annotations.held_beside(backend.db, ids, needs, queue.MOST_MEMORIES))
        batch = sorted(next(queue.batches([*batch, *held])), key=lambda memory: memory.recorded_at)
    sitting = Sitting(backend, batch)
    words = vocabulary.of(backend.db, sitting.space)
    filing = {} if by_graphiti else guidance(backend, sitting.space)
    answer = graphiti.answer(backend, sitting, words) if by_graphiti else _answer(backend, sitting, words, filing)
    checked = [_Checked(backend, sitting, words, *pair) for pair in _entries(sitting, answer)]

    def apply(change: Change) -> None:
        standing = _standing(change, list(sitting.numbered.values()))
        jobs.drop_for(
            change, [memory.id for memory in batch if memory.id in standing and memory.id not in ids], "enrich"
        )
        for each in checked:
            each.apply(change, standing, needs, filing.get("categories", ()))
        if broken := sitting.tally["broken"]:
            kept, rejected = sitting.tally["kept"], sitting.tally["rejected"]
            counts = f"Of the LLM's proposals, {kept} kept, {rejected} rejected, {broken} broken or missing."
            jobs.leave_partial(
                change, "enrich", [memory.id for memory in batch if memory.id in standing], needs, counts
            )
        queue.enqueue(change, [memory for rest in others for memory in rest], needs, may_wait=False)

    return apply


def _readable(backend: Backend, ids: Sequence[str]) -> list[Memory]:
    found = (memory for memory in memories.load(backend.db, ids).values() if asking.may_read(backend, memory))
    return sorted(found, key=lambda memory: memory.recorded_at)


def _answer(
    backend: Backend, sitting: Sitting, words: vocabulary.Vocabulary, filing: dict[str, Any]
) -> proposals.Answer:
    types = {"relation_types": words.described("relation"), "entity_types": words.described("entity")}
    material, tokens = types | filing | sitting.material(), _TOKENS_BESIDES + _TOKENS_EACH * len(sitting.new)
    schema = proposals.answer_with(words.offered_relations)
    return asking.ask(backend, sitting.space, "enrich", material, schema, max_tokens=tokens)


def _entries(sitting: Sitting, answer: proposals.Answer) -> list[tuple[Memory, Entry]]:
    sitting.tally["broken"] += proposals.take_out_broken(answer)
    by_number = {entry.n: entry for entry in reversed(answer.memories)}
    found = [(memory, by_number[n]) for n, memory in enumerate(sitting.new, 1) if n in by_number]
    if not found:
        raise ModelFailed("The LLM's answer has no entry for any of the memories.", lasting=True)
    unknown = len(by_number.keys() - sitting.numbered.keys())
    sitting.tally["broken"] += max(len(sitting.new) - len(found) - sitting.tally["broken"], 0) + unknown
    return found


def _standing(change: Change, as_shown: Sequence[Memory]) -> dict[str, Memory]:
    """Those that have been neither updated nor deleted since they were shown, as they are now."""
    now = memories.load(change, (memory.id for memory in as_shown))
    return {m.id: now[m.id] for m in as_shown if m.id in now and memories.is_as_read(now[m.id], m)}


class _Checked:
    """What passed the checks of one memory's entry."""

    def __init__(
        self, backend: Backend, sitting: Sitting, words: vocabulary.Vocabulary, memory: Memory, entry: Entry
    ) -> None:
        self._memory, self._importance, self._category = memory, entry.importance, entry.category
        self._annotations = list(notes.annotations(sitting, memory, entry))
        self._names = notes.names(sitting, memory, entry, words.entities)
        self._happened = notes.happened(sitting, memory, entry.happened)
        self._edges = list(verdicts.relations(sitting, memory, entry, words.offered_relations))
        self._corrections = list(verdicts.corrections(sitting, memory, entry))
        self._merges = list(verdicts.merges(sitting, memory, entry))
        self._facts = [(fact, indexing.prepare(backend, fact)) for fact in facts.facts(sitting, memory, entry)]

    def apply(self, change: Change, standing: dict[str, Memory], needs: str, categories: Sequence[str]) -> None:
        id = self._memory.id
        if id not in standing:
            # A new wording has a job of its own. Any other update leaves this one to be done again.
            same = [m for m in memories.load(change, [id]).values() if m.text == self._memory.text]
            queue.enqueue(change, same, needs, may_wait=False)
            return
        annotations.mark_enriched(change, id, needs, self._importance, self._happened)
        annotations.add(change, [a for a in self._annotations if standing.keys() >= {a.about, *a.lenders}], id)
        entities.mention(change, {id: {key: name for key, (name, _) in self._names.items()}})
        entities.classify(change, {key: type for key, (_, type) in self._names.items() if type})
        relations.connect(change, [edge for edge in self._edges if edge.target in standing])
        propose_path(change, id, self._category, categories)
        self._store_facts(change, standing)
        self._correct(change, standing)
        self._merge(change, standing)

    def _store_facts(self, change: Change, standing: dict[str, Memory]) -> None:
        if self._facts and derivations.is_open_to_facts(change, self._memory.id):
            drawn = {fact.text for fact in derivations.made_from(change, [self._memory.id])}
            for fact, prepared in self._facts:
                if fact.text not in drawn and standing.keys() >= set(fact.sources):
                    derived.store(change, fact, prepared)
                    if fact.valid_until:
                        lineage.set_outdated(change, fact.id, fact.valid_until)
            lineage.refresh_status(change, [self._memory.id])

    def _correct(self, change: Change, standing: dict[str, Memory]) -> None:
        for finding, pair, reason in self._corrections:
            if all(memory.id in standing for memory in pair):
                earlier, later = (standing[memory.id] for memory in pair)
                if finding is Finding.SUPERSEDES:
                    truth.supersede(change, [(earlier, later)], BY_MODEL, reason)
                elif earlier.status == "current":
                    relations.connect(change, [Edge(later.id, "CONTRADICTS", earlier.id, BY_MODEL, reason=reason)])

    def _merge(self, change: Change, standing: dict[str, Memory]) -> None:
        for pair in self._merges:
            # Afresh, since an earlier proposal may have retired one.
            both = list(memories.load(change, (memory.id for memory in pair if memory.id in standing)).values())
            marks = lineage.marks(change, (memory.id for memory in both))
            if len(both) == 2 and all(truth.is_free_to_merge(memory, marks[memory.id]) for memory in both):
                merge.restatements(change, both, [memory for memory in both if marks[memory.id].restatement], BY_MODEL)
