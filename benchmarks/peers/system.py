"""What the measuring loop asks of a memory system. Standard library only: every environment imports it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.datasets import Item

MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILE = "onnx/model_quantized.onnx"
MAX_TOKENS = 256
DIMENSIONS = 384
TOP_K = 10


@dataclass(frozen=True)
class Database:
    uri: str = ""
    username: str = ""
    password: str = ""


@dataclass(frozen=True)
class Setup:
    """What an adapter is given: the model's folder, a folder for its files, and a database of its own."""

    model: Path
    scratch: Path
    database: Database
    llm_url: str | None = None


class System(ABC):
    """An adapter. Its module has `connect(setup)`, a context manager that gives one."""

    @abstractmethod
    def load(self, scope: str, items: list[Item]) -> list[str]:
        """Store the items by the bulk API, and return their ids in order."""

    @abstractmethod
    def search(self, scope: str, query: str) -> list[str]:
        """The ids of the best TOP_K memories, the best first."""

    def add(self, scope: str, item: Item) -> str:
        return self.load(scope, [item])[0]

    def fill(self, scope: str, items: list[Item], vectors: Any) -> list[str]:
        """Like `load`, by the quickest way into an empty store, with a NumPy array of vectors. Never timed."""
        raise NotImplementedError(f"{type(self).__name__} takes no vectors.")

    def tell(self, scope: str, item: Item) -> None:
        """Add a turn as the system does with an LLM, and wait until that has read it."""
        raise NotImplementedError(f"{type(self).__name__} is only measured without its LLM.")

    def search_by_meaning(self, scope: str, query: str) -> list[str]:
        """Checks that an add was complete when it returned. Never timed."""
        return self.search(scope, query)

    def embed(self, texts: list[str]) -> object | None:  # noqa: ARG002
        """Run the system's embedder alone, or return None where it is out of reach."""
        return None

    def settle(self) -> None:  # noqa: B027
        """Finish the background work that writes left behind."""

    def leave(self, scope: str) -> None:  # noqa: B027
        """The scope will not be used again."""


def batches(count: int, size: int = 1000) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def spoken(item: Item) -> str:
    """The peers search only text, so the speaker's name goes into it."""
    return f"{item.speaker}: {item.text}" if item.speaker else item.text
