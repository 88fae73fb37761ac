"""Seeded properties of the store as a whole."""

import uuid
from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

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
