"""mem0 with `infer=False`, with its keyword side on: on its default in-process Qdrant, or on pgvector."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from hashlib import md5
from pathlib import Path
from typing import Any
from unittest.mock import patch
from uuid import uuid4

from fastembed import SparseTextEmbedding
from mem0 import Memory
from mem0.embeddings.base import EmbeddingBase
from mem0.utils import spacy_models
from mem0.utils.lemmatization import lemmatize_for_bm25
from spacy.lang.en import STOP_WORDS
from spacy.util import is_package

from benchmarks.datasets import Item
from benchmarks.peers import sql
from benchmarks.peers.embedder import Embedder
from benchmarks.peers.system import DIMENSIONS, TOP_K, Setup, System, batches, spoken

NO_SYNC = "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"
# mem0 doesn't ask for these. Without them PostgreSQL expects few rows of a user, and scans all rather than use HNSW.
USER_STATISTICS = "CREATE STATISTICS IF NOT EXISTS users ON (payload->>'user_id') FROM mem0"


class Mem0Embedder(EmbeddingBase):
    def __init__(self, embedder: Embedder) -> None:
        super().__init__()
        self._embedder = embedder

    def embed(self, text: str, memory_action: str | None = None) -> list[float]:  # noqa: ARG002
        return self._embedder.embed([text])[0]

    def embed_batch(self, texts: list[str], memory_action: str = "add") -> list[list[float]]:  # noqa: ARG002
        return self._embedder.embed(texts)


class Mem0System(System):
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def load(self, scope: str, items: list[Item]) -> list[str]:
        messages = [{"role": "user", "content": spoken(item), "name": item.speaker} for item in items]
        return [added["id"] for added in self._memory.add(messages, user_id=scope, infer=False)["results"]]

    def fill(self, scope: str, items: list[Item], vectors: Any) -> list[str]:
        ids = [str(uuid4()) for _ in items]
        texts = [spoken(item) for item in items]
        payloads = [_payload(scope, *pair) for pair in zip(texts, _lemmatised(texts), strict=True)]
        with self._in_bulk():
            for part in batches(len(items)):
                self._memory.vector_store.insert(vectors[part].tolist(), payloads[part], ids[part])
        return ids

    @contextmanager
    def _in_bulk(self) -> Iterator[None]:
        # In-process Qdrant commits each point by itself.
        store = self._memory.vector_store
        store.client._client.collections[store.collection_name].storage.storage.executescript(NO_SYNC)
        yield

    def tell(self, scope: str, item: Item) -> None:
        self._memory.add([{"role": "user", "content": spoken(item)}], user_id=scope)

    def search(self, scope: str, query: str) -> list[str]:
        found = self._memory.search(query, top_k=TOP_K, filters={"user_id": scope}, threshold=0)
        return [hit["id"] for hit in found["results"]]

    def embed(self, texts: list[str]) -> object:
        return self._memory.embedding_model.embed_batch(texts)


class Mem0OnPostgres(Mem0System):
    @contextmanager
    def _in_bulk(self) -> Iterator[None]:
        self._memory.vector_store.create_col()
        with self._connect() as connection:
            connection.execute(sql.DROP_INDEXES)
            yield
            connection.execute(sql.REBUILD_INDEXES)

    def settle(self) -> None:
        with self._connect() as connection:
            connection.execute(USER_STATISTICS)
            connection.execute(sql.TIDY)

    def _connect(self) -> Any:
        import psycopg  # only this environment has it

        return psycopg.connect(self._memory.config.vector_store.config.connection_string, autocommit=True)


def _lemmatised(texts: list[str]) -> list[str]:
    """By mem0's own function, but spaCy reads each sentence only once, and in batches."""
    split = [re.split(r"(?<=[.!?])\s+", text.lower()) for text in texts]
    distinct = sorted(set().union(*split))
    read = spacy_models.get_nlp_lemma().pipe(distinct, batch_size=128)
    with patch.object(spacy_models, "get_nlp_lemma", lambda: lambda _: next(read)):
        lemmas = {sentence: lemmatize_for_bm25(sentence) for sentence in distinct}
    return [" ".join(lemmas[sentence] for sentence in sentences) for sentences in split]


def _payload(scope: str, text: str, lemmas: str) -> dict[str, str]:
    """What `add` stores."""
    now = datetime.now(UTC).isoformat()
    given = {"user_id": scope, "role": "user", "data": text, "hash": md5(text.encode()).hexdigest()}
    return {**given, "created_at": now, "updated_at": now, "text_lemmatized": lemmas}


@contextmanager
def connect(setup: Setup) -> Iterator[System]:
    if not is_package("en_core_web_sm"):
        raise RuntimeError("Without spaCy's en_core_web_sm, mem0 would quietly search less well.")
    # It builds OpenAI clients in any case; they call nothing but the scripted LLM.
    unused = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": setup.llm_url}}
    uri = setup.database.uri
    place = {"connection_string": uri} if uri else {"path": str(setup.scratch / "qdrant")}
    store = {"provider": "pgvector" if uri else "qdrant", "config": {**place, "embedding_model_dims": DIMENSIONS}}
    memory = Memory.from_config({"llm": unused, "embedder": unused, "vector_store": store})
    memory.embedding_model = Mem0Embedder(Embedder(setup.model))
    if uri:
        with closing(memory.vector_store.connection_pool):
            yield Mem0OnPostgres(memory)
        return
    memory.vector_store._bm25_encoder = _bm25(setup.scratch)
    if setup.llm_url:
        memory.entity_store._bm25_encoder = memory.vector_store._bm25_encoder
    with closing(memory.vector_store.client):
        yield Mem0System(memory)


def _bm25(folder: Path) -> SparseTextEmbedding:
    """The encoder that mem0 would download, or silently go without. Its only file is a list of stop words."""
    (folder / "english.txt").write_text("\n".join(sorted(STOP_WORDS)), encoding="utf-8")
    return SparseTextEmbedding("Qdrant/bm25", cache_dir=str(folder), specific_model_path=str(folder))
