"""mem0 with `infer=False`, on its default in-process Qdrant, with its keyword side on."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fastembed import SparseTextEmbedding
from mem0 import Memory
from mem0.embeddings.base import EmbeddingBase
from spacy.lang.en import STOP_WORDS
from spacy.util import is_package

from benchmarks.datasets import Item
from benchmarks.peers.embedder import Embedder
from benchmarks.peers.system import DIMENSIONS, TOP_K, Setup, System, spoken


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

    def tell(self, scope: str, item: Item) -> None:
        self._memory.add([{"role": "user", "content": spoken(item)}], user_id=scope)

    def search(self, scope: str, query: str) -> list[str]:
        found = self._memory.search(query, top_k=TOP_K, filters={"user_id": scope}, threshold=0)
        return [hit["id"] for hit in found["results"]]

    def embed(self, texts: list[str]) -> object:
        return self._memory.embedding_model.embed_batch(texts)


@contextmanager
def connect(setup: Setup) -> Iterator[System]:
    if not is_package("en_core_web_sm"):
        raise RuntimeError("Without spaCy's en_core_web_sm, mem0 would quietly search less well.")
    # It builds OpenAI clients in any case; they call nothing but the scripted LLM.
    unused = {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": setup.llm_url}}
    qdrant = {"path": str(setup.scratch / "qdrant"), "embedding_model_dims": DIMENSIONS}
    memory = Memory.from_config({"llm": unused, "embedder": unused, "vector_store": {"config": qdrant}})
    memory.embedding_model = Mem0Embedder(Embedder(setup.model))
    memory.vector_store._bm25_encoder = _bm25(setup.scratch)
    if setup.llm_url:
        memory.entity_store._bm25_encoder = memory.vector_store._bm25_encoder
    with closing(memory.vector_store.client):
        yield Mem0System(memory)


def _bm25(folder: Path) -> SparseTextEmbedding:
    """The encoder that mem0 would download, or silently go without. Its only file is a list of stop words."""
    (folder / "english.txt").write_text("\n".join(sorted(STOP_WORDS)), encoding="utf-8")
    return SparseTextEmbedding("Qdrant/bm25", cache_dir=str(folder), specific_model_path=str(folder))
