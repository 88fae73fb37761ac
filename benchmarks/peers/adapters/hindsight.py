"""Hindsight's server with no LLM and no reranker, through its HTTP client."""

import asyncio
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import asyncpg
import numpy as np
from hindsight_client import Hindsight
from pgvector.asyncpg import register_vector

from benchmarks.datasets import Item
from benchmarks.peers import sql
from benchmarks.peers.processes import LOOPBACK, free_port, listens, serving
from benchmarks.peers.system import MAX_TOKENS, MODEL, MODEL_FILE, TOP_K, Setup, System, batches, spoken

STAGE = "CREATE TEMP TABLE new (id uuid, text text, embedding vector)"
# The rows that `retain` writes when it has no LLM: a document, its one chunk, and that as a fact.
RETAIN = """
WITH hashed AS (
    SELECT id, text, $1 || '_' || id || '_0' AS chunk, encode(sha256(convert_to(text, 'UTF8')), 'hex') AS hash FROM new
), document AS (
    INSERT INTO documents (id, bank_id, original_text, content_hash) SELECT id, $1, text, hash FROM hashed
), chunk AS (
    INSERT INTO chunks (chunk_id, document_id, bank_id, chunk_index, chunk_text, content_hash)
    SELECT chunk, id, $1, 0, text, hash FROM hashed
)
INSERT INTO memory_units
    (id, bank_id, document_id, chunk_id, text, embedding, context, event_date, mentioned_at, search_vector)
SELECT id, $1, id, chunk, text, embedding, '', clock_timestamp(), clock_timestamp(), to_tsvector('english', text)
FROM new JOIN hashed USING (id, text)"""
LINK_COLUMNS = ("from_unit_id", "to_unit_id", "weight", "link_type", "bank_id")
LINKS, LINK_SIMILARITY = 50, 0.7  # its defaults


class HindsightSystem(System):
    def __init__(self, client: Hindsight, database_uri: str) -> None:
        self._client = client
        self._database_uri = database_uri

    def load(self, scope: str, items: list[Item]) -> list[str]:
        documents = [{"content": spoken(item), "timestamp": item.at, "document_id": uuid4().hex} for item in items]
        self._client.retain_batch(scope, documents)
        return [document["document_id"] for document in documents]

    def fill(self, scope: str, items: list[Item], vectors: Any) -> list[str]:
        self._client.create_bank(scope)
        ids = [uuid4() for _ in items]
        links = ((*link, "semantic", scope) for link in _semantic_links(ids, vectors))
        with self._database() as (run, connection):
            run(register_vector(connection))
            run(connection.execute(sql.DROP_INDEXES))
            run(connection.execute(STAGE))
            run(connection.copy_records_to_table("new", records=zip(ids, map(spoken, items), vectors, strict=True)))
            run(connection.execute(RETAIN, scope))
            run(connection.copy_records_to_table("memory_links", records=links, columns=LINK_COLUMNS))
            run(connection.execute(sql.REBUILD_INDEXES))
        return list(map(str, ids))

    def search(self, scope: str, query: str) -> list[str]:
        # It has a budget of tokens rather than a limit.
        return [hit.document_id for hit in self._client.recall(scope, query).results[:TOP_K]]

    def settle(self) -> None:
        with self._database() as (run, connection):
            run(connection.execute(sql.TIDY))

    @contextmanager
    def _database(self) -> Iterator[tuple[Callable[..., Any], asyncpg.Connection]]:
        # A loop of its own leaves the client's in place.
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            connection = runner.run(asyncpg.connect(self._database_uri))
            try:
                yield runner.run, connection
            finally:
                runner.run(connection.close())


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


def _semantic_links(ids: list[UUID], vectors: Any) -> Iterator[tuple[UUID, UUID, float]]:
    """From each fact to the nearest of the earlier ones, as `retain` draws them."""
    for part in batches(len(ids)):
        for place, row in enumerate(vectors[part] @ vectors[: part.stop].T, part.start):
            near = np.flatnonzero(row[:place] >= LINK_SIMILARITY)
            for other in near[np.argsort(-row[near])[:LINKS]]:
                yield ids[place], ids[other], min(1.0, float(row[other]))
