import pytest

from graphmem import GraphMem, IncompatibleStore, InvalidInput, Unavailable
from graphmem.store import jobs
from tests.support import FILLER, WordEmbedder, embeddings_server, ids, texts


def test_an_update_embeds_only_changed_text(spare):
    embedder = WordEmbedder()
    with GraphMem(home=spare, embedder=embedder) as mem:
        added = mem.add("The van is blue")
        embedder.seen.clear()
        mem.update(added, tags=["van"], metadata={"a": 1}, at="2026-01-01", text="The van is blue")
        mem.flush()
        assert embedder.seen == []
        mem.update(added, title="Transport")
        assert embedder.seen == ["Transport\nThe van is blue"]


@pytest.mark.parametrize("other", [{"name": "other"}, {"seed": "other"}, {"dimensions": 16}])
def test_another_model_is_refused_until_the_store_is_reembedded(spare, other):
    with GraphMem(home=spare, embedder=WordEmbedder()) as before:
        before.add_many([{"text": "locker one", "key": "k"}, {"text": "cupboard two", "key": "k"}])
        with pytest.raises(IncompatibleStore, match="graphmem reembed"):
            GraphMem(home=spare, embedder=WordEmbedder(**other))
        with GraphMem(home=spare, embedder=WordEmbedder(**other), lazy=True) as after:
            assert after.admin.reembed() == 2
            assert texts(after.search("locker one", mode="vector", status="superseded", min_score=0.9)) == [
                "locker one"
            ]
        for call in (before.add, before.search):
            with pytest.raises(IncompatibleStore):
                call("stale")


def test_reembedding_goes_on_where_it_stopped(spare):
    with GraphMem(home=spare, embedding_model="none") as keywords:
        keywords.add_many(f"entry {number}" for number in range(300))
        assert texts(keywords.search("entry 17", limit=1)) == ["entry 17"]
        with pytest.raises(InvalidInput):
            keywords.search("entry", mode="vector")
    embedder = WordEmbedder()
    embedder.fails_on = lambda _: len(embedder.seen) > 256
    with GraphMem(home=spare, embedder=embedder, lazy=True) as mem:
        with pytest.raises(Unavailable):
            mem.admin.reembed()
        embedder.fails_on = lambda _: False
        with pytest.raises(IncompatibleStore, match="part-way"):
            mem.count()
        assert mem.admin.reembed() == 300 - 256
        assert texts(mem.search("entry 299", mode="vector", limit=1)) == ["entry 299"]


def test_a_failing_embedder_loses_nothing(spare, monkeypatch):
    monkeypatch.setattr(jobs, "_FIRST_PAUSE_SECONDS", 0.01)
    embedder = WordEmbedder()
    embedder.fails_on = lambda text: "poison" in text
    with GraphMem(home=spare, embedder=embedder) as mem:
        bad, good = mem.add_many(["poison ivy grows here", "roses grow there"])
        found = mem.search("poison ivy")
        assert ids(found) == [bad.id] and "Only keywords" in found.warnings[0]
        assert mem.flush().failed == 1
        (job,) = mem.jobs.list()
        assert (job.state, job.memories, job.attempts) == ("failed", [bad.id], 5) and "out of order" in job.error
        assert ids(mem.search("roses grow there", mode="vector"))[0] == good.id
        embedder.fails_on = lambda _: False
        assert mem.jobs.retry() == 1
        assert (mem.flush().failed, mem.jobs.list()) == (0, [])
        assert "meaning" in mem.search("ivy grows", mode="vector")[0].why.signals


@pytest.mark.parametrize("vector", [[0.0, 0.0], [float("nan"), 1.0], []])
def test_a_useless_vector_is_never_stored(spare, vector):
    class Useless:
        def embed(self, texts):
            return [vector for _ in texts]

    with GraphMem(home=spare, embedder=Useless(), worker=False) as mem:
        mem.add("kept all the same")
        assert "a worker with the embedder Useless" in [job.waits_for for job in mem.jobs.list()]
        assert texts(mem.search("kept")) == ["kept all the same"]


def test_an_openai_compatible_endpoint(spare, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    monkeypatch.setenv("OPENAI_ORG_ID", "meant-for-openai")
    token = "ghp_" + "a1B2" * 9
    with (
        embeddings_server() as (url, requests),
        GraphMem(home=spare, embedding_model="m", embedding_base_url=url) as mem,
    ):
        mem.add_many([*FILLER, f"push with {token}"])
        assert texts(mem.search(f"kayak needs paddle {token}", mode="vector", limit=1)) == [FILLER[2]]
    assert {body["model"] for _, body in requests} == {"m"}
    assert "meant-for-openai" not in str(requests) and token not in str(requests)
