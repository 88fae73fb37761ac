"""Seeded properties of the store as a whole."""

import uuid
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from graphmem import InvalidInput, NotFound, ReadOnly
from tests.support import ids, texts

START = datetime(2025, 1, 1, tzinfo=UTC)
STATEMENTS = [
    "I live in Porto", "I live in Braga", "I moved to Faro", "I enjoy rowing", "I no longer enjoy rowing",
    "My rent is 900 euros", "My rent is 950 euros", "I like chess",
]  # fmt: skip
NOTES = ["Tallow Mill grinds rye", "Tallow Mill has a red door", "The van is blue", "Oriel Vance drives the van"]
# What a space's lock, the strength of use and a person's "never again" leave behind.
BOOKKEEPING = {"kept_apart", "restored_at", "embedding"}


def fresh(root):
    return root.scope(namespace=uuid.uuid4().hex)


def graph(cypher, mem):
    rows = cypher(
        """MATCH (n:Memory|Passage|NamedEntity|MemoryVersion {space: $space})
        RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS properties,
            [(n)-[r]->(o) | [elementId(r), type(r), properties(r), elementId(o)]] AS out""",
        space=mem.space.key,
    )
    return {
        row["id"]: (
            row["labels"],
            {k: v for k, v in row["properties"].items() if k not in BOOKKEEPING},
            sorted(row["out"]),
        )
        for row in rows
    }


@settings(max_examples=25)
@given(st.lists(st.sampled_from(STATEMENTS), min_size=3, max_size=7), st.randoms(use_true_random=False))
def test_any_order_ends_in_the_same_current_set(root, statements, random):
    dated = [{"text": text, "at": START + timedelta(days=30 * place)} for place, text in enumerate(statements)]
    in_order, shuffled = fresh(root), fresh(root)
    in_order.add_many(dated)
    for item in random.sample(dated, len(dated)):
        shuffled.add(**item)
        if random.random() < 0.7:
            root.flush()
    assert root.flush().failed == 0
    current = [sorted((memory.at, memory.text) for memory in mem.iter()) for mem in (in_order, shuffled)]
    assert current[0] == current[1]
    assert current[0][-1][1] == statements[-1]
    assert sum(" in " in text or " to " in text for _, text in current[0]) <= 1


links = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from(["extends", "contradicts"]), st.integers(0, 3)), max_size=4
)


@settings(max_examples=10)
@given(links, st.permutations(range(4)), st.integers(2, 4), st.sampled_from([None, "Wren Hall sums it up"]))
def test_merge_then_unmerge_and_supersede_then_restore_change_nothing(root, cypher, links, order, count, text):
    mem = fresh(root)
    notes = mem.add_many(NOTES)
    for source, relation, target in links:
        if source != target:
            mem.link(notes[source], relation, notes[target], strength=0.5)
    mem.flush()
    before = graph(cypher, mem)
    merged = mem.merge([notes[place] for place in order[:count]], text=text)
    mem.flush()
    assert graph(cypher, mem) != before
    mem.unmerge(merged)
    mem.flush()
    assert graph(cypher, mem) == before
    assert mem.supersede(notes[order[0]], notes[order[1]]).status == "superseded"
    mem.restore(notes[order[0]])
    assert graph(cypher, mem) == before


# No two of these restate or correct each other, so no job has a say in what is current.
THINGS = ["anvil", "barrel", "compass", "drum", "easel", "flute", "goblet", "harp", "inkwell", "jigsaw", "kayak"]
HANDLES = {
    "ana": {"user": "ana"},
    "ana with bot": {"user": "ana", "agent": "bot"},
    "bo": {"user": "bo"},
}
OWNS = {"ana": {"ana", "ana with bot"}, "ana with bot": {"ana with bot"}, "bo": {"bo"}}
READS = OWNS | {"ana with bot": {"ana", "ana with bot"}}
spaces = st.sampled_from(list(HANDLES))
picks = st.integers(0, 30)


@dataclass
class Note:
    space: str
    order: int  # by `at`
    word: str = ""
    key: str | None = None
    sources: list[str] = field(default_factory=list)
    archived: bool = False
    restored: int = 0  # only what is added later supersedes it


class Sdk(RuleBasedStateMachine):
    """The SDK beside a dictionary, from which every text and status is worked out afresh."""

    def __init__(self, root):
        super().__init__()
        base = fresh(root)
        self.handles = {name: base.scope(**scope) for name, scope in HANDLES.items()}
        self.notes, self.deleted, self.words, self.clock = {}, [], [], 0

    def merge_of(self, id):
        return next((other for other, note in self.notes.items() if id in note.sources), None)

    def text(self, id):
        note = self.notes[id]
        return note.word or "\n".join(map(self.text, sorted(note.sources, key=lambda id: self.notes[id].order)))

    def status(self, id):
        note = self.notes[id]
        rivals = (
            other for other in self.notes.values() if note.key and (other.space, other.key) == (note.space, note.key)
        )
        if note.archived or self.merge_of(id):
            return "archived" if note.archived else "merged"
        return "superseded" if any(other.order > max(note.order, note.restored) for other in rivals) else "current"

    def pick(self, pick, fits=lambda id: True):
        fitting = list(filter(fits, self.notes))
        return fitting[pick % len(fitting)] if fitting else None

    def owner(self, id):
        return self.handles[self.notes[id].space]

    def new_word(self):
        self.words.append(f"{THINGS[len(self.words) % len(THINGS)]}_{len(self.words)}")
        return self.words[-1]

    def forget(self, id):
        """A merge goes with its last source, and otherwise takes the date of the latest that is left."""
        outer = self.merge_of(id)
        self.deleted.append((self.notes.pop(id).space, id))
        if outer:
            self.notes[outer].sources.remove(id)
            if not self.notes[outer].sources:
                self.forget(outer)
        for note in self.notes.values():
            note.order = max((self.notes[source].order for source in note.sources), default=note.order)

    @initialize()
    def fill(self):
        for space in HANDLES:
            self.add(space, [None, None, "locker", "locker", None])

    @rule(space=spaces, keys=st.lists(st.sampled_from([None, "locker", "phone"]), min_size=1, max_size=3))
    def add(self, space, keys):
        notes = [Note(space, self.clock + place, self.new_word(), key) for place, key in enumerate(keys, 1)]
        self.clock += len(notes)
        items = [{"text": note.word, "key": note.key, "at": START + timedelta(seconds=note.order)} for note in notes]
        self.notes.update(zip(ids(self.handles[space].add_many(items)), notes, strict=True))

    @rule(pick=picks)
    def update(self, pick):
        if id := self.pick(pick, lambda id: self.notes[id].word):
            self.notes[id].word = self.new_word()
            assert self.owner(id).update(id, self.notes[id].word).id == id

    @rule(pick=picks)
    def delete(self, pick):
        if id := self.pick(pick):
            assert self.owner(id).delete(id).count == 1
            self.forget(id)

    @rule(pick=picks)
    def archive(self, pick):
        if id := self.pick(pick):
            with pytest.raises(InvalidInput) if self.merge_of(id) else nullcontext():
                self.owner(id).archive(id)
                self.notes[id].archived = True

    @rule(pick=picks)
    def restore(self, pick):
        if id := self.pick(pick, lambda id: self.status(id) != "current"):
            with pytest.raises(InvalidInput) if self.merge_of(id) else nullcontext():
                self.owner(id).restore(id)
                note = self.notes[id]
                note.restored, note.archived = note.restored if note.archived else self.clock, False

    @rule(first=picks, second=picks)
    def merge(self, first, second):
        """The merge has no key, so that it supersedes nothing."""
        a = self.pick(first, lambda id: self.status(id) == "current" and not self.notes[id].key)
        b = a and self.pick(second, lambda id: id != a and not self.notes[id].key and self.owner(id) is self.owner(a))
        if b:
            with nullcontext() if self.status(b) == "current" else pytest.raises(InvalidInput):
                merged = self.owner(a).merge([a, b])
                order = max(self.notes[a].order, self.notes[b].order)
                self.notes[merged.id] = Note(self.notes[a].space, order, sources=[a, b])

    @rule(pick=picks)
    def unmerge(self, pick):
        if id := self.pick(pick, lambda id: self.notes[id].sources):
            with pytest.raises(InvalidInput) if self.merge_of(id) else nullcontext():
                assert set(ids(self.owner(id).unmerge(id))) == set(self.notes[id].sources)
                self.forget(id)

    @precondition(lambda self: self.deleted)
    @rule(space=spaces)
    def clear(self, space):
        doomed = [id for id, note in self.notes.items() if note.space in OWNS[space]]
        assert self.handles[space].clear().count == len(doomed)
        self.deleted += [(self.notes.pop(id).space, id) for id in doomed]

    @rule(space=spaces, pick=picks)
    def get_and_trespass(self, space, pick):
        mem = self.handles[space]
        if id := self.pick(pick):
            is_read = self.notes[id].space in READS[space]
            with nullcontext() if is_read else pytest.raises(NotFound):
                assert mem.get(id).text == self.text(id)
            if self.notes[id].space not in OWNS[space]:
                with pytest.raises(ReadOnly if is_read else NotFound):
                    mem.delete(id)
        for home, id in self.deleted[-1:]:
            with pytest.raises(NotFound):
                self.handles[home].get(id)

    @rule(space=spaces, mode=st.sampled_from(["hybrid", "keyword", "vector"]))
    def search(self, space, mode):
        """Between two spaces a search settles a shared key by itself, so it may leave out a keyed memory."""
        hits = self.handles[space].search(" ".join(self.words), mode=mode, limit=100)
        current = {id for id, note in self.notes.items() if note.space in READS[space] and self.status(id) == "current"}
        assert {id for id in current if not self.notes[id].key or space == "bo"} <= set(ids(hits)) <= current
        assert texts(hits) == list(map(self.text, ids(hits)))

    @rule(space=spaces)
    def count_after_the_jobs(self, space):
        assert self.handles[space].flush().failed == 0
        current = [id for id, note in self.notes.items() if note.space in OWNS[space] and self.status(id) == "current"]
        assert self.handles[space].count() == len(current)

    @invariant()
    def agrees(self):
        stored = [memory for name in ("ana", "bo") for memory in self.handles[name].iter(status="any")]
        assert {memory.id: (memory.scope, memory.text, memory.status) for memory in stored} == {
            id: (self.owner(id).space, self.text(id), self.status(id)) for id in self.notes
        }

    def teardown(self):
        mem = self.handles["bo"]
        assert mem.admin.report("integrity", namespace=mem.space.namespace) == []


def test_the_sdk_agrees_with_a_simple_model(root):
    run_state_machine_as_test(
        lambda: Sdk(root), settings=settings(max_examples=8, stateful_step_count=30, phases=[Phase.generate])
    )
