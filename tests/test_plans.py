"""The private server keeps its plans long, so they must suit a store that goes on growing."""

import re
from itertools import count

import pytest
from pydantic_core import to_jsonable_python

from benchmarks import operations
from graphmem import GraphMem
from graphmem.evolve import kinds
from graphmem.store.backup import dumping
from graphmem.store.database import Database, Transaction
from tests.support import WordEmbedder, driver_on

BETWEEN_TWO = "MATCH (a:Memory {id: 'a'}), (b:Memory {id: 'b'}) RETURN [(a)-[r]-(b) | r]"
GROWING = re.compile(r":(Memory|Passage|Indexed|NamedEntity|Thread)\b")


def steps(plan):
    return [plan, *(step for child in plan.get("children", []) for step in steps(child))]


def scans(plan):
    named = ((step["operatorType"], step["args"].get("Details", "")) for step in steps(plan))
    return [
        f"{operator} {details}"
        for operator, details in named
        if re.match("AllNodesScan|.*AllRelationshipsScan", operator) or ("Scan" in operator and GROWING.search(details))
    ]


def test_a_page_or_a_small_collection_is_read_without_the_rest_of_its_space(spare, monkeypatch):
    most_rows, run = [], Database.run
    with (
        GraphMem(home=spare, small_scope=0, embedder=WordEmbedder(), worker=False) as mem,
        driver_on(mem.admin.connection) as driver,
    ):
        notes = mem.add_many(f"Parcel {number}" for number in range(300))
        mem.collections.file(notes[7], "post.lost")

        def profiled(self, query, /, **parameters):
            profile = driver.execute_query(f"PROFILE {query}", parameters).summary.profile
            most_rows.append(max(step.get("rows", 0) for step in steps(profile)))
            return run(self, query, **parameters)

        monkeypatch.setattr(Database, "run", profiled)
        assert [note.id for note in mem.list(limit=2, after=notes[149])] == [notes[150].id, notes[151].id]
        assert [note.id for note in mem.list(limit=1, newest_first=True, kinds="note")] == [notes[-1].id]
        assert [hit.memory.id for hit in mem.search("parcel", collection="post")] == [notes[7].id]
        assert mem.count(collection="post") == mem.collections.get("post").size == 1
        monkeypatch.setattr(dumping, "_PAGE_NODES", 2)
        assert len(dumping.memories(mem._runtime.db, dumping.Portion(mem.space.key, None), None).wholes) == 2
    assert max(most_rows) < 20


def test_a_link_does_not_read_the_other_relations_of_a_hub(mem, cypher, monkeypatch):
    hub, leaf = mem.add_many(["The catalogue", "A leaflet"])
    mem.flush()
    cypher("MATCH (m:Memory {id: $id}) FOREACH (_ IN range(1, 300) | CREATE (m)-[:HOLDS]->(:Item))", id=hub.id)
    plans, run = [], Transaction.run

    def profiled(self, query, /, **parameters):
        if any(edge["by"] == "user" for edge in parameters.get("edges", [])):
            plans.append(self._transaction.run(f"PROFILE {query}", parameters).consume().profile)
        return run(self, query, **parameters)

    monkeypatch.setattr(Transaction, "run", profiled)
    mem.link(hub, "references", leaf)
    mem.link(leaf, "supports", hub)
    cypher("MATCH (:Memory {id: $id})-[:HOLDS]->(item) DETACH DELETE item", id=hub.id)
    assert sorted(link.relation for link in mem.related(leaf) if link.by == "user") == ["referenced_by", "supports"]
    assert [max(step.get("rows", 0) for step in steps(plan)) < 20 for plan in plans] == [True, True]


@pytest.mark.private_server
def test_past_a_thousand_memories_no_operation_on_one_space_is_planned_to_read_the_whole_store(spare, monkeypatch):
    found = {}
    options = {"small_scope": 0, "embedder": WordEmbedder(), "worker": False}
    with GraphMem(home=spare, user="ana", **options) as mem, driver_on(mem.admin.connection) as driver:

        def scans_of(query, parameters):
            return scans(driver.execute_query(f"EXPLAIN {query}", parameters).summary.plan)

        def explained(run):
            def explain_and_run(self, query, /, **parameters):
                if query not in found:
                    found[query] = scans_of(query, parameters)
                return run(self, query, **parameters)

            return explain_and_run

        def call(label, /, **given):
            return to_jsonable_python(operations.invoke(mem, label.partition(":")[0], given), fallback=str)

        assert scans_of(BETWEEN_TWO, {})
        mem.scope(user="rui").add_many(f"Parcel {number}" for number in range(1000))
        assert not scans_of(BETWEEN_TWO, {})

        for reader in (Database, Transaction):
            monkeypatch.setattr(reader, "run", explained(reader.run))
        notes = (f"Ana met Rui Costa in room {number}." for number in count())
        operations.round_of(call, notes, (f"Who was in room {number}?" for number in count()))
        kinds.drain(mem._runtime.running.backend)

    assert len(found) > 100
    assert not any(found.values()), "\n\n".join(f"{own}\n{query}" for query, own in found.items() if own)
