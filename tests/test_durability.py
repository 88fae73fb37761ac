"""Many processes, leases, and databases that are not ours to change."""

import json
import threading
from collections import Counter

import pytest

from graphmem import GraphMem, IncompatibleStore, InvalidInput, Unavailable
from graphmem.backend import Backend, locate
from graphmem.evolve import kinds
from graphmem.local.files import read_or_empty
from graphmem.settings import load_settings
from graphmem.store import jobs
from tests.support import cypher_on, eventually, output_of, python, texts

PAIR = '["The ferry leaves at nine", "The ferry departs from the north quay"]'


def is_linked(mem):
    return any(link.relation == "similar_to" and link.strength > 0.4 for link in mem.related(mem.list()[0]))


def test_a_three_line_script_gets_its_memories_linked(spare):
    # A busy server may need longer than a client usually waits at its exit.
    patient = "import sys, graphmem, graphmem.evolve.worker as worker; worker._CLOSING_SECONDS = 100"
    output_of(python(f"{patient}\ngraphmem.GraphMem(home=sys.argv[1]).add_many({PAIR})", spare))
    with GraphMem(home=spare, worker=False) as mem:
        assert is_linked(mem)


@pytest.mark.private_server
def test_the_supervisor_does_the_jobs_that_nobody_else_will(spare_server):
    """Not `spare`, whose open connection would count as a client."""
    log = spare_server / "neo4j" / "logs" / "worker.log"
    log.unlink(missing_ok=True)
    with GraphMem(home=spare_server, user="left", worker=False) as mem:
        mem.add_many(json.loads(PAIR))

    def drained():
        """Looking counts as a client, which holds the worker back. So look only after one has run."""
        if "Ran " not in read_or_empty(log):
            return False
        log.unlink()
        with GraphMem(home=spare_server, user="left", worker=False) as mem:
            return is_linked(mem)

    eventually(drained)


@pytest.fixture
def idle(spare):
    """A client that runs no jobs, and a backend to claim them by hand."""
    with GraphMem(home=spare, worker=False, embedding_model="none") as mem:
        yield mem, Backend(mem._runtime.settings, mem._runtime.db, None)


def test_each_job_is_claimed_once(idle):
    mem, backend = idle
    for number in range(60):
        mem.add(f"entry {number}")
    assert (mem.flush(timeout=0).waiting, mem.jobs.list()[0].waits_for) == (60, "any worker")
    claimed = Counter()

    def take():
        while claim := jobs.claim(backend.db, {"link": 600}, [""], None, {"link": 2}):
            claimed.update(claim.ids)

    threads = [threading.Thread(target=take) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(claimed.values()) == [1] * 60


def test_a_lease_that_ran_out_passes_on_and_attempts_have_one_budget(idle):
    mem, backend = idle
    mem.add("Perrin breeds finches")
    claims = [
        eventually(lambda: jobs.claim(backend.db, {"link": 0}, [""], None, {"link": 50})) for _ in range(jobs.ATTEMPTS)
    ]
    kinds.carry_out(backend, claims[0])
    assert mem.entities.list() == [], "the first worker had lost its lease"
    assert mem.admin.work() == 0
    assert [(job.state, job.attempts) for job in mem.jobs.list()] == [("failed", jobs.ATTEMPTS)]
    mem.jobs.retry()
    jobs.hand_back(backend.db, jobs.claim(backend.db, {"link": 600}, [""], None, {"link": 50}))
    assert mem.jobs.list()[0].attempts == 0
    assert (mem.admin.work(), mem.flush().done, len(mem.entities.list())) == (1, 1, 1)


def test_the_users_own_server(spare, tmp_path):
    theirs = locate(load_settings(home=spare))
    login = {"home": tmp_path / "unused", "neo4j_uri": theirs.uri.replace("bolt", "neo4j")}
    with cypher_on(theirs) as cypher:
        cypher("CREATE (:Person {name: 'Ida'})-[:MENTIONS]->(:Entity {name: 'Oslo'}), (:Thread {subject: 'theirs'})")
        with pytest.raises(IncompatibleStore, match="Thread"):
            GraphMem(**login, neo4j_password=theirs.password)
        assert len(cypher("MATCH (n) RETURN n")) == 3
        cypher("MATCH (t:Thread) DELETE t")
        with GraphMem(**login, neo4j_password=theirs.password) as mem:
            mem.add("Ida lives in Oslo")
            assert texts(mem.search("Oslo")) == ["Ida lives in Oslo"] and mem.clear().count == 1
        assert len(cypher("MATCH (:Person)-[r]->(:Entity) RETURN r")) == 1
        names = cypher("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name")
        assert all(row["name"].startswith("graphmem_") for row in names)
    with pytest.raises(InvalidInput, match="neo4j_password"):
        GraphMem(**login, neo4j_password="wrong")
    assert not login["home"].exists()


def test_a_server_that_is_down_is_worth_a_retry(unused_tcp_port):
    with pytest.raises(Unavailable):
        GraphMem(neo4j_uri=f"bolt://127.0.0.1:{unused_tcp_port}")


def test_a_store_from_a_newer_release_is_refused_untouched(spare):
    with cypher_on(locate(load_settings(home=spare))) as cypher:
        cypher("CREATE (:GraphMem {id: 'store', format: 999})")
        with pytest.raises(IncompatibleStore, match="Upgrade"):
            GraphMem(home=spare)
        assert cypher("MATCH (n) RETURN properties(n) AS n") == [{"n": {"id": "store", "format": 999}}]


# Last, since a new schema has the server plan every query again.
def test_four_processes_set_up_an_empty_store_together(spare):
    script = """import sys, graphmem
mem = graphmem.GraphMem(home=sys.argv[1], embedding_model="none", worker=False)
for number in range(25): mem.add(f"entry {number} of writer {sys.argv[2]}")"""
    with cypher_on(locate(load_settings(home=spare))) as cypher:
        for sort, plural in (("CONSTRAINT", "CONSTRAINTS"), ("INDEX", "INDEXES")):
            for row in cypher(f"SHOW {plural} YIELD name WHERE name STARTS WITH 'graphmem_'"):
                cypher(f"DROP {sort} {row['name']}")
        for writer in [python(script, spare, writer) for writer in range(4)]:
            output_of(writer)
        assert len(cypher("MATCH (g:GraphMem) RETURN g")) == 1
        assert len(cypher("MATCH (m:Memory) RETURN m.id")) == 100
