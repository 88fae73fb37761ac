"""Long-term memory for AI agents, on Neo4j."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphmem.errors import (
    Conflict,
    GraphMemError,
    IncompatibleStore,
    InvalidInput,
    NeedsLLM,
    NotFound,
    ReadOnly,
    Unavailable,
)

if TYPE_CHECKING:
    from graphmem.async_client import AsyncGraphMem
    from graphmem.client import GraphMem
    from graphmem.model.concepts import Concept
    from graphmem.model.documents import Document, Excerpt, Outcome
    from graphmem.model.places import Place
    from graphmem.model.records import Context, Deleted, Entity, Flushed, Hit, Hits, Job, Memory, Related, Step, Why
    from graphmem.model.rules import UserProfile
    from graphmem.model.threads import Prompt, State, ThreadInfo
    from graphmem.providers.embedders import Embedder

__all__ = [
    "AsyncGraphMem",
    "Concept",
    "Conflict",
    "Context",
    "Deleted",
    "Document",
    "Embedder",
    "Entity",
    "Excerpt",
    "Flushed",
    "GraphMem",
    "GraphMemError",
    "Hit",
    "Hits",
    "IncompatibleStore",
    "InvalidInput",
    "Job",
    "Memory",
    "NeedsLLM",
    "NotFound",
    "Outcome",
    "Place",
    "Prompt",
    "ReadOnly",
    "Related",
    "State",
    "Step",
    "ThreadInfo",
    "Unavailable",
    "UserProfile",
    "Why",
]

_HOMES = {"GraphMem": "client", "AsyncGraphMem": "async_client", "Embedder": "providers.embedders"}
_HOMES |= dict.fromkeys(("Prompt", "State", "ThreadInfo"), "model.threads")
_HOMES |= {"UserProfile": "model.rules"}
_HOMES |= dict.fromkeys(("Document", "Excerpt", "Outcome"), "model.documents")
_HOMES |= {"Concept": "model.concepts", "Place": "model.places"}


# On demand, so that the private server's supervisor, which lives long, carries none of it.
def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'graphmem' has no attribute {name!r}")
    return getattr(import_module(f"graphmem.{_HOMES.get(name, 'model.records')}"), name)


def __dir__() -> list[str]:
    return __all__
