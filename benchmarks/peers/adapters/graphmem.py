"""graphmem, through its public SDK with default settings."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from neo4j import GraphDatabase

from benchmarks.datasets import Item
from benchmarks.peers.embedder import Embedder
from benchmarks.peers.system import MODEL_FILE, TOP_K, Database, Setup, System
from graphmem import GraphMem
from graphmem.providers.embedders import choose_embedder
from graphmem.settings import load_settings

FLUSH_SECONDS = 600
DUE_JOBS = "MATCH (j:Job) WHERE j.lease IS NOT NULL OR j.due <= datetime() RETURN j.id LIMIT 1"


class GraphMemSystem(System):
    def __init__(self, memory: GraphMem, database: Database) -> None:
        self._memory, self._database = memory, database
        self._scope = cache(memory.scope)
        self._embedder = choose_embedder(load_settings(), None)

    def load(self, scope: str, items: list[Item]) -> list[str]:
        return [memory.id for memory in self._scope(user=scope).add_many([_fields(item) for item in items])]

    def add(self, scope: str, item: Item) -> str:
        return self._scope(user=scope).add(**_fields(item)).id

    def tell(self, scope: str, item: Item) -> None:
        # Not `flush`, which would end the conversation, and so fire the rules, at every turn.
        self.add(scope, item)
        with GraphDatabase.driver(self._database.uri, auth=(self._database.username, self._database.password)) as graph:
            while graph.execute_query(DUE_JOBS).records:
                time.sleep(0.1)

    def search(self, scope: str, query: str) -> list[str]:
        return [hit.memory.id for hit in self._scope(user=scope).search(query, limit=TOP_K)]

    def search_by_meaning(self, scope: str, query: str) -> list[str]:
        return [hit.memory.id for hit in self._scope(user=scope).search(query, limit=TOP_K, mode="vector")]

    def embed(self, texts: list[str]) -> Any:
        return self._embedder.embed(texts)

    def settle(self) -> None:
        left = self._memory.flush(timeout=FLUSH_SECONDS)
        if left.failed or left.partial or left.waiting:
            raise RuntimeError(f"Jobs are left: {self._memory.admin.jobs()}")


@contextmanager
def connect(setup: Setup) -> Iterator[System]:
    # The server of this home is running already; the harness stops it.
    llm = {"llm_model": "scripted", "llm_base_url": setup.llm_url} if setup.llm_url else {}
    with GraphMem(home=setup.scratch, **llm) as memory:
        system = GraphMemSystem(memory, setup.database)
        _check_same_model(system, setup)
        yield system


def _fields(item: Item) -> dict[str, Any]:
    given = {"text": item.text, "at": item.at, "thread": item.thread, "speaker": item.speaker}
    return {**given, "role": "user", "kind": "message"}


def _check_same_model(system: GraphMemSystem, setup: Setup) -> None:
    texts = ["The comparison holds only while everyone runs the same model file."]
    ours, theirs = np.asarray(system.embed(texts)[0]), Embedder(setup.model).embed(texts)[0]
    if not np.allclose(ours / np.linalg.norm(ours), theirs, atol=1e-3):
        raise RuntimeError(f"graphmem's default embedder no longer gives the vectors of {MODEL_FILE}.")
