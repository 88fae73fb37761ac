"""Crashes, many processes, and databases that are not ours to change."""

import threading
from collections import Counter

import psutil
import pytest

from graphmem import GraphMem, IncompatibleStore, InvalidInput, Unavailable
from graphmem.backend import Backend
from graphmem.evolve import kinds
from graphmem.local import server
from graphmem.settings import load_settings
from graphmem.store import jobs
from tests.support import cypher_on, eventually, output_of, python, texts

PAIR = '["The ferry leaves at nine", "The ferry departs from the north quay"]'


def is_linked(mem):
    return any(link.relation == "similar_to" and link.strength > 0.4 for link in mem.related(mem.list()[0]))


def test_a_write_survives_the_death_of_client_and_database(spare):
    script = f"""import os, sys, graphmem, psutil
graphmem.GraphMem(home=sys.argv[1], worker=False).add_many({PAIR})
psutil.Process(int(sys.argv[2])).kill(); psutil.Process().kill()"""
    with python(script, spare, server.running(load_settings(home=spare)).pid) as process:
        assert process.wait() != 0
    with GraphMem(home=spare) as mem:
        assert len(mem.search("boat", mode="vector")) == len(mem.search("ferry", mode="keyword")) == 2
        eventually(lambda: is_linked(mem))
        psutil.Process(server.running(load_settings(home=spare)).pid).kill()
        mem.add("An open client brings the server back")
        assert mem.count() == 3


def test_four_processes_start_together_on_an_empty_home(tmp_path):
    script = """import sys, graphmem
mem = graphmem.GraphMem(home=sys.argv[1])
for number in range(25): mem.add(f"entry {number} of writer {sys.argv[2]}")
print(mem.admin.connection.uri)"""
    try:
        assert len(set(map(output_of, [python(script, tmp_path, writer) for writer in range(4)]))) == 1
        with GraphMem(home=tmp_path) as mem, cypher_on(mem.admin.connection) as cypher:
            assert mem.count() == 100
            assert len(cypher("MATCH (g:GraphMem) RETURN g")) == 1
    finally:
        server.stop(load_settings(home=tmp_path))


def test_a_three_line_script_gets_its_memories_linked(spare):
    output_of(python(f"import sys, graphmem\ngraphmem.GraphMem(home=sys.argv[1]).add_many({PAIR})", spare))
    with GraphMem(home=spare, worker=False) as mem:
        assert is_linked(mem)


def test_the_supervisor_does_the_jobs_that_nobody_else_will(spare_server):
    server.stop(load_settings(home=spare_server))  # so that the log speaks of no other test's jobs
    log = spare_server / "neo4j" / "logs" / "worker.log"
    log.unlink(missing_ok=True)
    output_of(
        python(
            f"import sys, graphmem\ngraphmem.GraphMem(home=sys.argv[1], user='left', worker=False).add_many({PAIR})",
            spare_server,
        )
    )
    eventually(lambda: log.exists() and "Ran " in log.read_text())
    with GraphMem(home=spare_server, user="left", worker=False) as mem:
        assert is_linked(mem)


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
    theirs = server.running(load_settings(home=spare))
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
    with cypher_on(server.running(load_settings(home=spare))) as cypher:
        cypher("CREATE (:GraphMem {id: 'store', format: 999})")
        with pytest.raises(IncompatibleStore, match="Upgrade"):
            GraphMem(home=spare)
        assert cypher("MATCH (n) RETURN properties(n) AS n") == [{"n": {"id": "store", "format": 999}}]
