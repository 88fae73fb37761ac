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
    from graphmem.interfaces.openai.wrapper import wrap
    from graphmem.interfaces.tools.toolbox import Tools
    from graphmem.model.collections import Collection
    from graphmem.model.concepts import Concept
    from graphmem.model.documents import Document, Excerpt, Outcome
    from graphmem.model.imports import Imported
    from graphmem.model.places import Place
    from graphmem.model.records import Context, Deleted, Entity, Flushed, Hit, Hits, Job, Memory, Related, Step, Why
    from graphmem.model.rules import UserProfile
    from graphmem.model.threads import Prompt, State, ThreadInfo
    from graphmem.providers.embedders import Embedder

__all__ = [
    "AsyncGraphMem",
    "Collection",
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
    "Imported",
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
    "Tools",
    "Unavailable",
    "UserProfile",
    "Why",
    "wrap",
]

_EXPORTS = {
    "async_client": ["AsyncGraphMem"],
    "client": ["GraphMem"],
    "interfaces.openai.wrapper": ["wrap"],
    "interfaces.tools.toolbox": ["Tools"],
    "model.collections": ["Collection"],
    "model.concepts": ["Concept"],
    "model.documents": ["Document", "Excerpt", "Outcome"],
    "model.imports": ["Imported"],
    "model.places": ["Place"],
    "model.rules": ["UserProfile"],
    "model.threads": ["Prompt", "State", "ThreadInfo"],
    "providers.embedders": ["Embedder"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


# On demand, so that the private server's supervisor, which lives long, carries none of it.
def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'graphmem' has no attribute {name!r}")
    return getattr(import_module(f"graphmem.{_HOMES.get(name, 'model.records')}"), name)


def __dir__() -> list[str]:
    return __all__
