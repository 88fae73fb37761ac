"""neo4j-agent-memory's short-term memory, with no extractor."""

from asyncio import Runner
from collections.abc import Iterator
from contextlib import contextmanager

from neo4j_agent_memory import MemoryClient, MemorySettings

from benchmarks.datasets import Item
from benchmarks.peers.embedder import Embedder
from benchmarks.peers.system import DIMENSIONS, TOP_K, Setup, System, spoken


class AsyncEmbedder:
    dimensions = DIMENSIONS

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    async def embed(self, text: str) -> list[float]:
        return self._embedder.embed([text])[0]

    async def embed_batch(self, texts: list[str]) -> list[list[float]]:
        return self._embedder.embed(texts)


class AgentMemorySystem(System):
    def __init__(self, client: MemoryClient, embedder: Embedder, runner: Runner) -> None:
        self._messages = client.short_term
        self._embedder = embedder
        self._run = runner.get_loop().run_until_complete
        self._sessions: set[str] = set()

    def load(self, scope: str, items: list[Item]) -> list[str]:
        messages = [{"role": "user", "content": spoken(item), "timestamp": item.at.isoformat()} for item in items]
        self._sessions.add(scope)
        # One batch, so that its texts are sorted by length as a whole, like everyone's.
        added = self._run(self._messages.add_messages_batch(scope, messages, batch_size=len(messages)))
        return [str(message.id) for message in added]

    def add(self, scope: str, item: Item) -> str:
        # An add reads its whole session, so it gets the short one that it belongs to.
        session = f"{scope}/{item.thread}"
        self._sessions.add(session)
        return str(self._run(self._messages.add_message(session, "user", spoken(item), extract_entities=False)).id)

    def search(self, scope: str, query: str) -> list[str]:
        found = self._run(self._messages.search_messages(query, session_id=scope, limit=TOP_K, threshold=0))
        return [str(message.id) for message in found]

    def embed(self, texts: list[str]) -> object:
        return self._embedder.embed(texts)

    def leave(self, scope: str) -> None:  # noqa: ARG002
        # Its search ignores the session, so other conversations would crowd out the right turns.
        while self._sessions:
            self._run(self._messages.clear_session(self._sessions.pop()))


@contextmanager
def connect(setup: Setup) -> Iterator[System]:
    settings = MemorySettings(
        backend="bolt",
        neo4j={"uri": setup.database.uri, "username": setup.database.username, "password": setup.database.password},
        embedding={"provider": "sentence_transformers", "dimensions": DIMENSIONS},
        extraction={"extractor_type": "none", "enable_llm_fallback": False},
    )
    embedder = Embedder(setup.model)
    client = MemoryClient(settings, embedder=AsyncEmbedder(embedder))
    with Runner() as runner:
        runner.run(client.connect())
        try:
            yield AgentMemorySystem(client, embedder, runner)
        finally:
            runner.run(client.close())
