"""graphiti-core's extraction steps, on an LLM that we call. It gets no database, so it keeps no copy of anything."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel, create_model

# Its import would load any .env file above it into this process. Its telemetry starts only with its Graphiti class.
_DOTENV_SWITCH = "PYTHON_DOTENV_DISABLED"
_was_set = _DOTENV_SWITCH in os.environ
os.environ.setdefault(_DOTENV_SWITCH, "1")
try:
    from graphiti_core.edges import EntityEdge
    from graphiti_core.graphiti_types import GraphitiClients
    from graphiti_core.llm_client import LLMClient
    from graphiti_core.nodes import EpisodeType, EpisodicNode
    from graphiti_core.prompts.models import Message
    from graphiti_core.utils.maintenance.edge_operations import extract_edges, resolve_extracted_edge
    from graphiti_core.utils.maintenance.node_operations import extract_nodes
finally:
    if not _was_set:
        del os.environ[_DOTENV_SWITCH]

# Given the name of a step, its system and user prompts and the schema of its answer.
Ask = Callable[[str, str, str, type[BaseModel]], BaseModel]

_GROUP = "graphmem"


class Said(NamedTuple):
    text: str
    at: datetime
    speaker: str | None = None


class Fact(NamedTuple):
    text: str
    since: datetime | None
    until: datetime | None


class Extracted(NamedTuple):
    entities: dict[str, str]  # each name's type
    facts: list[Fact]
    outdated: set[int]  # places among the known texts


class _Client(LLMClient):
    def __init__(self, ask: Ask) -> None:
        super().__init__(None)
        self._ask = ask

    # Instead of its own retries, which would spend calls outside a job's budget.
    async def generate_response(  # type: ignore[override]
        self, messages: list[Message], response_model: type[BaseModel], prompt_name: str, **_: object
    ) -> dict[str, Any]:
        system, user = ("\n\n".join(m.content for m in messages if m.role == role) for role in ("system", "user"))
        return self._ask(prompt_name, system, user, response_model).model_dump()

    async def _generate_response(self, *_: object, **__: object) -> dict[str, Any]:
        raise TypeError("Every step goes through generate_response.")


def extract(
    ask: Ask,
    new: Said,
    before: Sequence[Said],
    known: Sequence[Said],
    *,
    types: Mapping[str, str],
    instructions: str | None,
    most_compared: int,
) -> Extracted:
    """One call for the entities, one for the facts, and one to compare each of the first facts with the known texts."""
    client = _Client(ask)
    clients = GraphitiClients.model_construct(llm_client=client)  # type: ignore[call-arg]
    episode, previous = _episode(new), [_episode(said) for said in before]
    # Graphiti takes a type's name for a label, which is ASCII.
    named = {f"Type{place}_{name}".encode("ascii", "ignore").decode(): name for place, name in enumerate(types)}
    models = {label: create_model(label, __doc__=types[name]) for label, name in named.items()}

    async def steps() -> Extracted:
        nodes, _ = await extract_nodes(clients, episode, previous, models, custom_extraction_instructions=instructions)
        edges: list[EntityEdge] = []
        if nodes:
            edges, _ = await extract_edges(
                clients, episode, nodes, previous, {}, _GROUP, custom_extraction_instructions=instructions
            )
        facts = [Fact(edge.fact, edge.valid_at, edge.invalid_at) for edge in edges]
        outdated: set[int] = set()
        for fact in facts[:most_compared] if known else []:
            candidates = [_edge(str(place), said) for place, said in enumerate(known)]
            _, ended, _ = await resolve_extracted_edge(
                client, _edge("new", Said(fact.text, new.at)), [], candidates, episode
            )
            outdated |= {int(edge.uuid) for edge in ended}
        entities = {node.name: next((named[label] for label in node.labels if label in named), "") for node in nodes}
        return Extracted(entities, facts, outdated)

    return asyncio.run(steps())


def _worded(said: Said) -> str:
    return f"{said.speaker}: {said.text}" if said.speaker else said.text


def _episode(said: Said) -> EpisodicNode:
    source = EpisodeType.message if said.speaker else EpisodeType.text
    return EpisodicNode(
        name="memory", group_id=_GROUP, source=source, source_description="", content=_worded(said), valid_at=said.at
    )


def _edge(id: str, said: Said) -> EntityEdge:
    ends = {"source_node_uuid": id, "target_node_uuid": id}
    return EntityEdge(
        uuid=id, group_id=_GROUP, name="SAID", fact=_worded(said), created_at=said.at, valid_at=said.at, **ends
    )
