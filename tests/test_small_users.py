"""A small user among many nearer vectors of others. Neo4j 5.26 cuts to the nearest before any filter."""

import numpy as np
import pytest

from graphmem import GraphMem
from tests.samples import picture
from tests.support import ids
from tests.test_media import client  # noqa: F401

CROWD = 400  # more than linking and a search of pictures ask an index for


@pytest.fixture
def crowd(cypher, namespace):
    """Puts other users' vectors all around those of a memory."""

    def around(memory, label):
        holds = "HAS_FRAME" if label == "Frame" else "HAS_PASSAGE"
        own = cypher(f"MATCH (:Memory {{id: $id}})-[:{holds}]->(x) RETURN x", id=memory.id)[0]["x"]
        noise = np.random.default_rng(0).normal(scale=0.002, size=(CROWD, len(own["embedding"])))
        cypher(
            f"""UNWIND $vectors AS vector CREATE (x:{label} {{space: $space, model: $model}})
            WITH x, vector CALL db.create.setNodeVectorProperty(x, 'embedding', vector)""",
            vectors=(own["embedding"] + noise).tolist(),
            space=namespace,
            model=own.get("model"),
        )

    yield around
    cypher("MATCH (x:Indexed|Frame {space: $space}) DELETE x", space=namespace)


def test_search_finds_their_memories_by_meaning_and_by_date(mem, namespace, crowd):
    crowd(mem.scope(user="bo").add("apple pie"), "Indexed")
    dated = mem.add("We picked apples", at="2020-03-10")
    nearest = mem.add("Gran bakes an apple pie on Sundays", at="2026-01-01")
    mem.add_many({"text": f"Crate {n} holds apples for pies", "at": "2026-01-01"} for n in range(60))
    mem.flush()
    mem.add("A later write leaves them to the indexes alone")
    mem.flush()
    with GraphMem(namespace=namespace, user="ana", small_scope=0, worker=False) as reader:
        hits = reader.search("apple pie", mode="vector", depth=0)
        assert len(hits) == 10 and nearest.id in ids(hits)
        assert dated.id in ids(reader.search("apple pie in March 2020", mode="vector", depth=0))


def test_their_memories_are_linked(mem, crowd):
    pair = ["The ferry leaves at nine", "The ferry departs from the north quay"]
    for text in pair:
        crowd(mem.scope(user="bo").add(text), "Indexed")
    first, second = mem.add_many(pair)
    mem.flush()
    assert [link.memory.id for link in mem.related(first) if link.relation == "similar_to"] == [second.id]


def test_their_pictures_are_found(client, namespace, crowd):  # noqa: F811
    ana, bo = (client.scope(namespace=namespace, user=user) for user in ("ana", "bo"))
    navy, _, blue = ana.media.add(picture("navy")), ana.media.add(picture("red")), bo.media.add(picture("blue"))
    client.flush()
    crowd(blue, "Frame")
    assert ids(ana.media.search(image=picture("blue"), limit=1)) == [navy.id]
