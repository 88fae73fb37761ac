"""Hindsight's server with no LLM and no reranker, through its HTTP client."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import asyncpg
from hindsight_client import Hindsight

from benchmarks.datasets import Item
from benchmarks.peers.processes import LOOPBACK, free_port, listens, serving
from benchmarks.peers.system import MAX_TOKENS, MODEL, MODEL_FILE, TOP_K, Setup, System, spoken


class HindsightSystem(System):
    def __init__(self, client: Hindsight, database_uri: str) -> None:
        self._client = client
        self._database_uri = database_uri

    def load(self, scope: str, items: list[Item]) -> list[str]:
        documents = [{"content": spoken(item), "timestamp": item.at, "document_id": uuid4().hex} for item in items]
        self._client.retain_batch(scope, documents)
        return [document["document_id"] for document in documents]

    def search(self, scope: str, query: str) -> list[str]:
        # It has a budget of tokens rather than a limit.
        return [hit.document_id for hit in self._client.recall(scope, query).results[:TOP_K]]

    def settle(self) -> None:
        # PostgreSQL would gather statistics within a minute. Until then it may plan searches badly.
        # A loop of its own leaves the client's in place.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(_analyse(self._database_uri))


@contextmanager
def connect(setup: Setup) -> Iterator[System]:
    port = free_port()
    command = [Path(sys.executable).with_name("hindsight-api")]
    settings = {f"HINDSIGHT_API_{name}": str(value) for name, value in _settings(setup, port).items()}
    variables = os.environ | settings | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    with (
        serving(command, lambda: listens(port), setup.scratch / "hindsight.log", env=variables, cwd=setup.scratch),
        Hindsight(f"http://{LOOPBACK}:{port}") as client,
    ):
        yield HindsightSystem(client, setup.database.uri)


def _settings(setup: Setup, port: int) -> dict[str, object]:
    return {
        "HOST": LOOPBACK,
        "PORT": port,
        "DATABASE_URL": setup.database.uri,
        "LLM_PROVIDER": "none",
        "RERANKER_PROVIDER": "rrf",
        "EMBEDDINGS_PROVIDER": "onnx",
        "EMBEDDINGS_ONNX_MODEL_ID": MODEL,
        "EMBEDDINGS_ONNX_MODEL_PATH": setup.model / MODEL_FILE,
        "EMBEDDINGS_ONNX_TOKENIZER_NAME_OR_PATH": setup.model,
        "EMBEDDINGS_ONNX_MAX_TOKENS": MAX_TOKENS,
        "EMBEDDINGS_ONNX_QUERY_PREFIX": "",
        "EMBEDDINGS_ONNX_PASSAGE_PREFIX": "",
        "EMBEDDINGS_ONNX_CPU_MEM_ARENA": "true",  # as everyone else has it; its default trades speed for memory
    }


async def _analyse(database_uri: str) -> None:
    connection = await asyncpg.connect(database_uri)
    try:
        await connection.execute("ANALYZE")
    finally:
        await connection.close()
