"""Graphiti without its LLM: a turn is stored as the fact on an edge, which is what its search returns."""

from asyncio import Runner
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NoReturn
from zlib import crc32

from graphiti_core import Graphiti
from graphiti_core.cross_encoder import CrossEncoderClient
from graphiti_core.edges import EntityEdge
from graphiti_core.embedder import EmbedderClient
from graphiti_core.llm_client import LLMClient, LLMConfig
from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
from graphiti_core.nodes import EntityNode
from graphiti_core.utils.bulk_utils import add_nodes_and_edges_bulk

from benchmarks.datasets import Item
from benchmarks.peers.embedder import Embedder
from benchmarks.peers.system import TOP_K, Setup, System, batches, spoken

TOPICS = 1000


class AsyncEmbedder(EmbedderClient):
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    async def create(self, input_data: Any) -> list[float]:
        return self._embedder.embed([input_data] if isinstance(input_data, str) else input_data)[0]

    async def create_batch(self, input_data_list: list[str]) -> list[list[float]]:
        return self._embedder.embed(input_data_list) if input_data_list else []


class NoLLM(LLMClient):
    async def _generate_response(self, *_: Any, **__: Any) -> NoReturn:
        raise RuntimeError("This benchmark has no LLM.")


class NoReranker(CrossEncoderClient):
    async def rank(self, *_: Any, **__: Any) -> NoReturn:
        raise RuntimeError("This benchmark has no reranker.")


class GraphitiSystem(System):
    def __init__(self, graphiti: Graphiti, embedder: Embedder, runner: Runner) -> None:
        self._graphiti = graphiti
        self._embedder = embedder
        self._run = runner.get_loop().run_until_complete
        self._nodes: dict[tuple[str, str], EntityNode] = {}

    def load(self, scope: str, items: list[Item]) -> list[str]:
        return self._store(scope, items, self._embedder.embed([spoken(item) for item in items]))

    def fill(self, scope: str, items: list[Item], vectors: Any) -> list[str]:
        ids = [id for part in batches(len(items)) for id in self._store(scope, items[part], vectors[part].tolist())]
        self._run(self._graphiti.driver.execute_query("CALL db.prepareForReplanning()"))
        return ids

    def add(self, scope: str, item: Item) -> str:
        if any((scope, name) not in self._nodes for name in _ends(item)):
            return self.load(scope, [item])[0]
        # Saving one edge takes one statement, where the bulk call takes four.
        edge = self._edge(scope, item, self._embedder.embed([spoken(item)])[0])
        self._run(edge.save(self._graphiti.driver))
        return edge.uuid

    def tell(self, scope: str, item: Item) -> None:
        self._run(self._graphiti.add_episode("turn", spoken(item), "chat", item.at, group_id=scope))

    def search(self, scope: str, query: str) -> list[str]:
        return [edge.uuid for edge in self._run(self._graphiti.search(query, group_ids=[scope], num_results=TOP_K))]

    def embed(self, texts: list[str]) -> object:
        return self._embedder.embed(texts)

    def _store(self, scope: str, items: list[Item], vectors: list[list[float]]) -> list[str]:
        nodes = self._new_nodes(scope, items)
        edges = [self._edge(scope, item, vector) for item, vector in zip(items, vectors, strict=True)]
        self._run(add_nodes_and_edges_bulk(self._graphiti.driver, [], [], nodes, edges, self._graphiti.embedder))
        return [edge.uuid for edge in edges]

    def _new_nodes(self, scope: str, items: list[Item]) -> list[EntityNode]:
        ends = {name for item in items for name in _ends(item)}
        names = sorted(name for name in ends if (scope, name) not in self._nodes)
        for name, vector in zip(names, self._embedder.embed(names), strict=True):
            self._nodes[scope, name] = EntityNode(name=name, group_id=scope, name_embedding=vector)
        return [self._nodes[scope, name] for name in names]

    def _edge(self, scope: str, item: Item, vector: list[float]) -> EntityEdge:
        source, target = (self._nodes[scope, name].uuid for name in _ends(item))
        return EntityEdge(
            source_node_uuid=source,
            target_node_uuid=target,
            name="SAID",
            fact=spoken(item),
            fact_embedding=vector,
            group_id=scope,
            created_at=datetime.now(UTC),
            valid_at=item.at,
            reference_time=item.at,
        )


def _ends(item: Item) -> tuple[str, str]:
    """An edge leads from the speaker to the session. Notes have neither, and are spread over made-up topics."""
    if item.speaker and item.thread:
        return item.speaker, item.thread
    source, target = divmod(crc32(item.text.encode()) % TOPICS**2, TOPICS)
    return f"topic {source}", f"topic {target}"


@contextmanager
def connect(setup: Setup) -> Iterator[System]:
    database, embedder = setup.database, Embedder(setup.model)
    config = LLMConfig(api_key="unused", model="scripted", base_url=setup.llm_url)
    llm = OpenAIGenericClient(config) if setup.llm_url else NoLLM(None)
    clients = {"llm_client": llm, "embedder": AsyncEmbedder(embedder), "cross_encoder": NoReranker()}
    graphiti = Graphiti(database.uri, database.username, database.password, **clients)
    with Runner() as runner:
        try:
            runner.run(graphiti.build_indices_and_constraints())
            runner.run(graphiti.driver.execute_query("CALL db.awaitIndexes()"))
            yield GraphitiSystem(graphiti, embedder, runner)
        finally:
            runner.run(graphiti.close())
