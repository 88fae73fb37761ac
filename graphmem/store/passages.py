"""Passage nodes: what the two indexes hold of each memory."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from graphmem.model.scope import Space
from graphmem.model.vectors import Encoded
from graphmem.store import fresh
from graphmem.store.database import Bulky, Reader, Row, value
from graphmem.store.rows import to_space
from graphmem.store.selection import Scan
from graphmem.store.spaces import Change


def former(space: str) -> str:
    """The space of the passages that updates have replaced, which only searches of history look in."""
    return f"{space}v"


class Passage(NamedTuple):
    memory: str
    number: int
    text: str | None  # None if the passage is the memory's whole text
    terms: str
    cues: str
    timely: bool
    encoded: Encoded | None
    start: int = 0  # in the memory's text

    @property
    def id(self) -> str:
        """A memory's first passage has the memory's own id."""
        return f"{self.memory}:{self.number}" if self.number else self.memory


class Unembedded(NamedTuple):
    id: str
    memory: str
    space: Space
    title: str | None
    text: str


_SET_VECTOR = """CALL (p, vector) {
    WITH p, vector WHERE vector IS NOT NULL CALL db.create.setNodeVectorProperty(p, 'embedding', vector)
}"""
_UNEMBEDDED = "RETURN collect([p.id, m.id, m{.namespace, .user, .agent, .group}, m.title, coalesce(p.text, m.text)])"


def _packed(encoded: Encoded | None, generation: int) -> Row:
    if encoded is None:
        return {}
    return {"sketch": encoded.sketch, "words": encoded.words, "generation": generation}


def create(change: Change, passages: Sequence[Passage], *, may_wait: bool = False) -> None:
    waits = may_wait and fresh.admit(change, len(passages))
    rows = [
        {
            "memory": p.memory,
            "vector": p.encoded and p.encoded.vector.tolist(),
            "properties": {"id": p.id, "text": p.text, "terms": p.terms, "cues": p.cues or None, "timely": p.timely}
            | ({"start": p.start} if p.text else {})
            | _packed(p.encoded, change.generation),
        }
        for p in passages
    ]
    change.defer(
        f"""UNWIND $new_passages AS row MATCH (m:Memory {{id: row.memory}})
        CREATE (m)-[:HAS_PASSAGE]->(p:Passage:$($passage_labels) {{space: $space, at: m.at, fresh_in: $fresh_in}})
        SET p.recorded_at = coalesce(m.updated_at, m.recorded_at), p += row.properties
        WITH p, row.vector AS vector {_SET_VECTOR}""",
        new_passages=Bulky(rows),
        passage_labels=[] if waits else ["Indexed"],
        fresh_in=change.space.key if waits else None,
    )
    change.growth += len(passages)


def copy(change: Change, source: str, target: str) -> None:
    """Index a memory that has the same text as another, without an embedder."""
    change.growth += value(
        change,
        """MATCH (:Memory {id: $source})-[:HAS_PASSAGE]->(original), (m:Memory {id: $target})
        WHERE original.replaced_at IS NULL
        CREATE (m)-[:HAS_PASSAGE]->(p:Passage:Indexed)
        SET p = properties(original), p.id = replace(original.id, $source, $target), p.at = m.at,
            p.recorded_at = m.recorded_at, p.fresh_in = null, p.terms = coalesce(original.own_terms, original.terms)
        RETURN count(p)""",
        source=source,
        target=target,
    )


def retire(change: Change, id: str, sparing: Sequence[str] = ()) -> None:
    change.run(
        """MATCH (m:Memory {id: $id})-[:HAS_PASSAGE]->(p) WHERE p.replaced_at IS NULL AND NOT p.id IN $sparing
            AND p.from_media IS NULL
        SET p.id = p.id + '~' + toString($now), p.space = $former, p.replaced_at = $now, p.cues = null,
            p.text = coalesce(p.text, m.text), p.terms = coalesce(p.own_terms, p.terms),
            p.fresh_in = null, p:Indexed""",
        id=id,
        sparing=Bulky(sparing),
        now=change.now,
        former=former(change.space.key),
    )


def remove(change: Change, ids: Sequence[str]) -> None:
    change.growth -= value(
        change,
        "UNWIND $ids AS id MATCH (:Memory {id: id})-[:HAS_PASSAGE]->(p) DETACH DELETE p RETURN count(p)",
        ids=list(ids),
    )


def relabel(change: Change, id: str, cues: str) -> None:
    """Follow a change to a memory that leaves its searchable text as it was."""
    change.run(
        """MATCH (m:Memory {id: $id})-[:HAS_PASSAGE]->(p)
        SET p.at = m.at, p.cues = CASE WHEN p.id = m.id THEN $cues END""",
        id=id,
        cues=cues or None,
    )


def _unembedded(rows: list[list[Any]]) -> list[Unembedded]:
    return [Unembedded(id, memory, to_space(scope), title, text) for id, memory, scope, title, text in rows]


def unembedded(reader: Reader, ids: Sequence[str]) -> list[Unembedded]:
    query = f"UNWIND $ids AS id MATCH (m:Memory {{id: id}})-[:HAS_PASSAGE]->(p) WHERE p.sketch IS NULL {_UNEMBEDDED}"
    return _unembedded(value(reader, query, ids=list(ids)))


def outdated(reader: Reader, generation: int, after: str, limit: int) -> list[Unembedded]:
    """Passages that have no vector from the store's present embedder, by id."""
    query = f"""MATCH (p:Passage) USING INDEX SEEK p:Passage(id)
    WHERE p.id > $after AND coalesce(p.generation, -1) <> $generation
    WITH p ORDER BY p.id LIMIT $limit MATCH (m)-[:HAS_PASSAGE]->(p) {_UNEMBEDDED}"""
    return _unembedded(value(reader, query, generation=generation, after=after, limit=limit))


def ids_in(reader: Reader, spaces: Sequence[str]) -> list[str]:
    query = f"""UNWIND $spaces AS space {Scan().match("space")}
    MATCH (m)-[:HAS_PASSAGE]->(p) WHERE p.space = m.space RETURN collect(p.id)"""
    return list(value(reader, query, spaces=spaces))


def ids_since(reader: Reader, clocks: Mapping[str, int], changed: Collection[str]) -> list[str]:
    """Of the memories that were added after each space's clock, and of the changed ones."""
    later = "> datetime.fromepoch(clock[1] / 1000000, clock[1] % 1000000 * 1000)"
    query = f"""CALL () {{
        UNWIND $clocks AS clock {Scan().match("clock[0]", later)} RETURN m
        UNION UNWIND $changed AS id MATCH (m:Memory {{id: id}}) RETURN m
    }} MATCH (m)-[:HAS_PASSAGE]->(p) WHERE p.space = m.space RETURN collect(p.id)"""
    return list(value(reader, query, clocks=list(map(list, clocks.items())), changed=list(changed)))


def count(reader: Reader) -> int:
    return int(value(reader, "MATCH (p:Passage) RETURN count(p)"))


def set_vectors(change: Change, passages: Sequence[Unembedded], vectors: Sequence[Encoded | None]) -> None:
    """Skips any passage whose text has changed since it was read."""
    rows = [
        {
            **passage._asdict(),
            "space": None,
            "vector": encoded and encoded.vector.tolist(),
            "properties": {"sketch": None, "words": None} | _packed(encoded, change.generation),
        }
        for passage, encoded in zip(passages, vectors, strict=True)
    ]
    change.run(
        f"""UNWIND $rows AS row MATCH (p:Passage {{id: row.id}})<-[:HAS_PASSAGE]-(m)
        WHERE coalesce(p.text, m.text) = row.text AND coalesce(m.title, '') = coalesce(row.title, '')
        SET p += row.properties, p.embedding = null, p.generation = $generation
        WITH p, row.vector AS vector {_SET_VECTOR}""",
        rows=Bulky(rows),
        generation=change.generation,
    )
    change.touch(passage.memory for passage in passages)
