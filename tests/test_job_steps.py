from graphmem import GraphMem
from graphmem.evolve import kinds
from graphmem.store import fresh


def test_a_job_that_is_under_way_does_not_bring_back_an_erased_user(spare, monkeypatch):
    with GraphMem(home=spare, user="perrin", embedding_model="none", worker=False) as mem:
        mem.add("I breed finches")
        monkeypatch.setattr(fresh, "any_in", lambda *_: mem.admin.erase(user="perrin").count == 1)
        assert kinds.drain(mem._runtime.running.backend) == 1
        assert mem.admin.spaces() == []
