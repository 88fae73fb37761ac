"""The private server keeps its plans long, so they must suit a store that goes on growing."""

import re
from itertools import count

import neo4j
import pytest
from pydantic_core import to_jsonable_python

from benchmarks import operations
from graphmem import GraphMem
from graphmem.evolve import kinds
from graphmem.store.database import Database, Transaction
from tests.support import WordEmbedder

BETWEEN_TWO = "MATCH (a:Memory {id: 'a'}), (b:Memory {id: 'b'}) RETURN [(a)-[r]-(b) | r]"
GROWING = re.compile(r":(Memory|Passage|Indexed|NamedEntity|Thread)\b")


def scans(plan):
    operator, details = plan["operatorType"], plan["args"].get("Details", "")
    if re.match("AllNodesScan|.*AllRelationshipsScan", operator) or ("Scan" in operator and GROWING.search(details)):
        yield f"{operator} {details}"
    for child in plan.get("children", []):
        yield from scans(child)


@pytest.mark.private_server
def test_past_a_thousand_memories_no_operation_on_one_space_is_planned_to_read_the_whole_store(spare, monkeypatch):
    found = {}
    with GraphMem(home=spare, user="ana", small_scope=0, embedder=WordEmbedder(), worker=False) as mem:
        server = mem.admin.connection
        login = server.username, server.password
        with neo4j.GraphDatabase.driver(server.uri, auth=login, notifications_min_severity="OFF") as driver:

            def scans_of(query, parameters):
                return list(scans(driver.execute_query(f"EXPLAIN {query}", parameters).summary.plan))

            assert scans_of(BETWEEN_TWO, {})
            mem.scope(user="rui").add_many(f"Parcel {number}" for number in range(1000))
            assert not scans_of(BETWEEN_TWO, {})

            def explained(run):
                def explain_and_run(self, query, /, **parameters):
                    if query not in found:
                        found[query] = scans_of(query, parameters)
                    return run(self, query, **parameters)

                return explain_and_run

            def call(label, /, **given):
                return to_jsonable_python(operations.invoke(mem, label.partition(":")[0], given), fallback=str)

            with monkeypatch.context() as patch:
                for reader in (Database, Transaction):
                    patch.setattr(reader, "run", explained(reader.run))
                notes = (f"Ana met Rui Costa in room {number}." for number in count())
                operations.round_of(call, notes, (f"Who was in room {number}?" for number in count()))
                kinds.drain(mem._runtime.running.backend)

    assert len(found) > 100
    assert not any(found.values()), "\n\n".join(f"{own}\n{query}" for query, own in found.items() if own)
