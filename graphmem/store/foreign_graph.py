"""Read a graph that Graphiti wrote. It is someone else's, so nothing here writes."""

from collections.abc import Iterator
from typing import NamedTuple

from graphmem.store.database import Reader, Row, value

_PAGE = 500


class Part(NamedTuple):
    listing: str  # binds `x` to each, in order
    loading: str  # makes a row of each of $ids


EPISODES = Part(
    "MATCH (x:Episodic) WITH x ORDER BY x.valid_at, x.created_at, x.uuid",
    """UNWIND $ids AS id MATCH (x:Episodic) WHERE elementId(x) = id
    RETURN x{.uuid, .group_id, .name, .source, .source_description, .content,
        at: toString(coalesce(x.valid_at, x.created_at)),
        saga: [(s:Saga)-[:HAS_EPISODE]->(x) | s{.uuid, .name}][0]} AS row""",
)
ENTITIES = Part(
    "MATCH (x:Entity) WHERE x.summary <> '' WITH x ORDER BY x.created_at, x.uuid",
    """UNWIND $ids AS id MATCH (x:Entity) WHERE elementId(x) = id
    RETURN x{.*, name_embedding: null, created_at: toString(x.created_at), labels: labels(x)} AS row""",
)
# Graphiti doesn't record what ended a fact. It does end it at the moment when the fact that contradicts it begins.
FACTS = Part(
    "MATCH (:Entity)-[x:RELATES_TO]->(:Entity) WITH x ORDER BY x.created_at, x.uuid",
    """UNWIND $ids AS id MATCH (a:Entity)-[x:RELATES_TO]->(b:Entity) WHERE elementId(x) = id
    RETURN x{.*, fact_embedding: null, source: a.name, target: b.name,
        valid_at: toString(x.valid_at), invalid_at: toString(x.invalid_at), expired_at: toString(x.expired_at),
        created_at: toString(x.created_at), reference_time: toString(x.reference_time),
        successors: CASE WHEN x.invalid_at IS NULL THEN [] ELSE [(a)-[next:RELATES_TO]->(c) WHERE next <> x
            AND next.group_id = x.group_id AND (next.name = x.name OR c = b) AND next.fact <> ''
            AND next.valid_at.epochMillis = x.invalid_at.epochMillis
            AND coalesce(next.invalid_at > x.invalid_at, true) | next.uuid] END} AS row""",
)


def listed(reader: Reader, part: Part) -> list[str]:
    return list(value(reader, f"{part.listing} RETURN collect(elementId(x))"))


def loaded(reader: Reader, part: Part, ids: list[str]) -> Iterator[Row]:
    for start in range(0, len(ids), _PAGE):
        yield from (found["row"] for found in reader.run(part.loading, ids=ids[start : start + _PAGE]))


def communities(reader: Reader) -> list[str]:
    return list(value(reader, "MATCH (c:Community) RETURN collect(c.name)"))
