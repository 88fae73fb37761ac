import threading

from graphmem import GraphMem
from graphmem.evolve import kinds
from graphmem.store import jobs


def test_flush_does_not_trust_an_empty_queue_seen_during_its_workers_commit(spare, monkeypatch):
    in_hand, looks, carry_out = threading.Event(), threading.Semaphore(0), kinds.carry_out

    def held_for_two_looks(backend, claim):
        if backend.encoder is None:
            in_hand.set()
            assert looks.acquire(timeout=60) and looks.acquire(timeout=60)
        carry_out(backend, claim)

    monkeypatch.setattr(kinds, "carry_out", held_for_two_looks)
    monkeypatch.setattr(jobs, "backlog", lambda *_: looks.release() or jobs.Backlog(0, 0, 0, 0))
    with GraphMem(home=spare, embedding_model="none") as mem:
        mem.add("Perrin breeds finches")
        assert in_hand.wait(60)
        mem.flush()
        assert len(mem.entities.list()) == 1
