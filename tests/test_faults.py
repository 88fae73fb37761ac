"""A short fault run, the proof that its checks can fail, the races that it stands for, and a full disk."""

import shutil
from dataclasses import replace

import psutil
import pytest

from benchmarks.faults import checks, ending
from benchmarks.faults.checks import Ending, Stored
from benchmarks.faults.history import Call
from benchmarks.faults.run import Plan, run
from graphmem import GraphMem, InvalidInput, Unavailable
from graphmem.evolve import indexing
from graphmem.local import disk, server
from graphmem.settings import load_settings
from graphmem.store import memories
from tests.support import cypher_on, holders_of, ids, texts


def broken(calls, prompts, end):
    return {violation.promise for violation in checks.violations(calls, prompts, end)}


@pytest.mark.private_server
@pytest.mark.restarts_spare(3)
@pytest.mark.skipif(not psutil.LINUX, reason="it limits the size of another process's files")
def test_a_full_disk_is_named_and_the_store_works_once_there_is_room(spare, monkeypatch):
    """Only the free space is made up. The server's writes really fail, and it gives up as on a full disk."""
    usage, jvm = shutil.disk_usage(spare), psutil.Process(server.running(load_settings(home=spare)).pid)

    def leave(*free_mb):
        readings = list(free_mb)
        monkeypatch.setattr(
            shutil,
            "disk_usage",
            lambda _: usage._replace(free=(readings.pop(0) if readings[1:] else readings[0]) << 20),
        )

    with GraphMem(home=spare, worker=False, embedding_model="none") as mem:
        kept = mem.add("The ferry leaves at nine")
        leave(disk.RESERVE_MB - 1)
        with pytest.raises(Unavailable, match=r"disk .* is full"):
            mem.add("The ferry is refused")
        assert ids(mem.search("ferry")) == [kept.id] and jvm.is_running()

        leave(disk.RESERVE_MB, 0)  # it fills between the look and the write
        jvm.rlimit(psutil.RLIMIT_FSIZE, (1, 1))
        for call in (lambda: mem.add("The ferry is never written"), mem.count, lambda: GraphMem(home=spare)):
            with pytest.raises(Unavailable, match=r"disk .* is full"):
                call()

        monkeypatch.undo()
        mem.add("The ferry is back")
        assert sorted(texts(mem.search("ferry"))) == ["The ferry is back", kept.text]
        assert mem.admin.report("integrity") == []


@pytest.mark.private_server
@pytest.mark.restarts_spare(1)
def test_a_short_fault_run_keeps_every_promise_and_notices_tampering(spare):
    result = run(spare, Plan(seed=3, minutes=None, clients=3, workers=1, pace=15, rekills=0))
    assert result.violations == []
    assert {victim for victim, _ in result.kills} >= {"client", "worker", "database"}
    assert result.count("acknowledged").keys() >= {"add", "update", "merge", "delete", "search"}

    deleted = next(call.ids[0] for call in result.calls if call.kind == "delete" and call.acknowledged)
    with GraphMem(home=spare, worker=False) as root, cypher_on(root.admin.connection) as cypher:
        cypher("MATCH (m:Memory {user: 'ana'}) DETACH DELETE m")
        cypher("MATCH (m:Memory) WITH m LIMIT 1 SET m.id = $id, m.title = 'qubbbbbbbbbx'", id=deleted)
        assert broken(result.calls, [], ending.read(root)) >= {"lost", "came back", "crossed a space", "integrity"}


OLD, NEW, FOREIGN = "qubbbbbbbbbx", "qubccccccccx", "qucbbbbbbbbx"
ADD = Call("add", "b", [], OLD, began=1, ended=2, outcome="acknowledged", found_id="m")
UPDATE = Call("update", "b", ["m"], NEW, began=3, ended=4, outcome="acknowledged")
DELETE = Call("delete", "b", ["m"], began=3, ended=4, outcome="acknowledged")
GET = Call("get", "b", ["m"], began=5, ended=6, outcome="acknowledged", found_text=OLD, seen={OLD})
SEARCH = Call("search", "b", ["m"], OLD, began=5, ended=6, outcome="acknowledged")
MERGE = Call("merge", "b", ["m", "n"], began=3, ended=4, outcome="acknowledged", found_id="merge")


def store(held=(), **versions):
    memories = {id: Stored("b", texts, "current", None, [], False) for id, texts in versions.items()}
    return Ending(memories, {("b", mark) for mark in held}, set(memories), [], [])


@pytest.mark.parametrize(
    ("calls", "end", "expected"),
    [
        ([ADD, GET], store(m=[OLD]), None),
        ([ADD], store(), "lost"),
        ([ADD, replace(DELETE, outcome="unknown")], store(), None),
        ([ADD, UPDATE], store(m=[OLD]), "lost"),
        ([ADD, UPDATE], store(m=[NEW, OLD]), "lost"),
        ([ADD, replace(UPDATE, outcome="unknown"), GET], store(m=[OLD, NEW]), None),
        ([ADD, UPDATE, GET], store(m=[OLD, NEW]), "lost"),
        ([ADD, SEARCH], store(m=[OLD]), "lost"),
        ([ADD], store(m=[OLD])._replace(searchable=set()), "lost"),
        ([ADD, MERGE], store(m=[OLD]), "lost"),
        ([ADD, DELETE, GET], store(), "came back"),
        ([ADD, replace(DELETE, ended=5.5), GET], store(), None),
        ([ADD, DELETE], store(held=[OLD]), "came back"),
        ([ADD, replace(GET, seen={FOREIGN})], store(m=[OLD]), "crossed a space"),
        ([replace(DELETE, kind="trespass")], store(), "crossed a space"),
        ([ADD], store(m=[OLD], twin=[OLD]), "applied twice"),
        ([Call("add", "b", [], OLD)], store(m=[OLD]), None),
    ],
)
def test_the_checks(calls, end, expected):
    assert broken(calls, [], end) == {expected} - {None}


def test_a_prompt_may_hold_one_space_only():
    assert broken([], [{OLD, NEW}], store()) == set()
    assert broken([], [{OLD, FOREIGN}], store()) == {"crossed a space"}


def test_a_memory_that_is_deleted_during_a_read_is_left_out(mem):
    kept, doomed = mem.add_many(["The ferry leaves at nine", "The van is blue"])
    db = mem._runtime.db

    class Torn:
        """As Neo4j answers when a delete is committed in the middle of a query."""

        def run(self, query, **parameters):
            self.run, (row,) = db.run, db.run(query, **parameters)
            mem.delete(doomed)
            return [{name: [whole, {"at": None, "recorded_at": None}] for name, (whole, _) in row.items()}]

    assert list(memories.load(Torn(), [kept.id, doomed.id])) == [kept.id]


def test_a_merge_does_not_bring_back_what_is_deleted_meanwhile(mem, cypher, monkeypatch):
    doomed, van, ferry = mem.add_many(["The parrot is Wexlethorpe", "The van is blue", "The ferry leaves at nine"])
    inner = mem.merge([doomed, van])

    def delete_first(*arguments):
        monkeypatch.undo()
        mem.delete(doomed)
        return indexing.prepare(*arguments)

    monkeypatch.setattr(indexing, "prepare", delete_first)
    with pytest.raises(InvalidInput, match="Merge again"):
        mem.merge([inner, ferry])
    assert holders_of(cypher, "Wexlethorpe") == []


def test_a_model_does_not_bring_back_what_is_deleted_from_a_merge_as_it_thinks(smart, model, cypher):
    doomed, van = smart.add_many(["The van is called Zorbleby", "The van is blue"])
    smart.merge([doomed, van])
    smart.flush()

    def answer(material):
        model.on("enrich", {"memories": [{"n": 1}]})
        assert any("Zorbleby" in known["text"] for known in material["known"])
        smart.delete(doomed)
        return {"memories": [{"n": 1, "summary": "The van Zorbleby has a ladder rack", "keywords": ["Zorbleby"]}]}

    model.on("enrich", answer)
    smart.add("The van has a ladder rack")
    smart.flush()
    assert smart.count(status="any") == 3 and holders_of(cypher, "Zorbleby") == []
