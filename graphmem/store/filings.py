"""Which memories are in which collections: IN_COLLECTION, and the copy of the paths that each memory carries."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from graphmem.model.filters import Selection
from graphmem.model.vectors import Floats
from graphmem.store import fresh, lucene
from graphmem.store.collections import Maker
from graphmem.store.database import Bulky, Reader, value
from graphmem.store.memories import IN_SPACE
from graphmem.store.selection import SELECTED, parameters
from graphmem.store.spaces import Change

# Filters and records read the copy, which spares every search a step through the graph.
_COPY_PATHS = """WITH DISTINCT m
WITH m, COLLECT { MATCH (m)-[r:IN_COLLECTION]->(c) RETURN c.path ORDER BY r.rank, c.path } AS paths
SET m.collections = CASE WHEN paths <> [] THEN paths END RETURN collect(m.id)"""
# What jobs file by meaning. The rest has no topic, or has been placed by a person or by its category.
_FREE = """coalesce(m.filed_by, 'topic') = 'topic' AND coalesce(m.role, 'user') IN ['user', 'assistant']
AND NOT m.kind IN ['profile', 'personality'] AND coalesce(m.made_by, '') <> 'summary'"""
_AWAITS_CATEGORY = """(m.category IS NOT NULL
OR EXISTS { (m)<-[:FOR]-(j:Job {kind: 'enrich'}) WHERE j.due IS NOT NULL })"""
_MOST_PASSAGES = 16


class Place(NamedTuple):
    collection: str
    strength: float


def file(change: Change, places: Mapping[str, Sequence[Place]], by: Maker) -> None:
    """Put each memory in just these, the best first. A person's choice overrules an LLM's, and that a topic's."""
    if places:
        filed = value(
            change,
            f"""UNWIND $rows AS row MATCH (m:Memory {{id: row[0]}})
            WHERE $by = 'user' OR coalesce(m.filed_by, $by) = $by
            SET m.filed_by = CASE WHEN $by <> 'topic' THEN $by END,
                m.category = CASE WHEN $by <> 'user' THEN m.category END
            FOREACH (old IN [(m)-[r:IN_COLLECTION]->() | r] | DELETE old)
            WITH m, row CALL (m, row) {{
                UNWIND range(0, size(row[1]) - 1) AS rank MATCH (c:Collection {{id: row[1][rank][0]}})
                CREATE (m)-[:IN_COLLECTION {{by: $by, rank: rank, strength: row[1][rank][1]}}]->(c)
            }} {_COPY_PATHS}""",
            rows=Bulky([id, [list(place) for place in own]] for id, own in places.items()),
            by=by,
        )
        change.touch(filed)


def release(change: Change, id: str, *, even_by_hand: bool) -> None:
    """Take a memory out of its collections, for a job to file it afresh."""
    change.defer(
        """MATCH (m:Memory {id: $released}) WHERE $even_by_hand OR coalesce(m.filed_by, '') <> 'user'
        REMOVE m.filed_by, m.category, m.collections
        FOREACH (c IN [(m)<-[:DESCRIBED_FROM]-(c) | c] | SET c.summarised = 0)
        FOREACH (old IN [(m)-[r:IN_COLLECTION]->() | r] | DELETE old)""",
        released=id,
        even_by_hand=even_by_hand,
    )
    change.touch([id])


def copy_paths(change: Change, collections: Sequence[str]) -> None:
    """Follow a change to the paths of these collections."""
    query = f"UNWIND $ids AS id MATCH (:Collection {{id: id}})<-[:IN_COLLECTION]-(m) {_COPY_PATHS}"
    change.touch(value(change, query, ids=list(collections)))


def transfer(change: Change, source: str, target: str | None, *, for_good: bool = False) -> None:
    """Empty one collection into another, or into none. `for_good` keeps jobs from moving its own members again."""
    moved = value(
        change,
        f"""MATCH (:Collection {{id: $source}})<-[old:IN_COLLECTION]-(m)
        CALL (m, old) {{
            WITH m, old WHERE NOT $for_good OR old.rank = 0 OR m.filed_by IS NOT NULL
            FOREACH (_ IN CASE WHEN $for_good THEN [1] ELSE [] END | SET m.filed_by = 'user', m.category = null)
            WITH m, old MATCH (c:Collection {{id: $target}}) MERGE (m)-[new:IN_COLLECTION]->(c)
            ON CREATE SET new = properties(old)
            ON MATCH SET new.rank = CASE WHEN old.rank < new.rank THEN old.rank ELSE new.rank END
        }}
        DELETE old {_COPY_PATHS}""",
        source=source,
        target=target,
        for_good=for_good,
    )
    change.touch(moved)


def drop_stragglers(change: Change, collections: Sequence[str]) -> None:
    """Empty those of these that are only a second choice for all that they hold."""
    query = f"""UNWIND $ids AS id MATCH (c:Collection {{id: id}})
    WHERE NOT EXISTS {{ (c)<-[:IN_COLLECTION]-(m) WHERE m.collections[0] = c.path OR m.filed_by IS NOT NULL }}
    MATCH (c)<-[old:IN_COLLECTION]-(m) DELETE old {_COPY_PATHS}"""
    change.touch(value(change, query, ids=list(collections)))


def inherit(change: Change, sources: Sequence[str]) -> None:
    """Put the merges of these memories wherever a person has put any of their sources."""
    rows = value(
        change,
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[:MERGED_FROM]-(merged) WITH DISTINCT merged
        WHERE EXISTS { (merged)-[:MERGED_FROM]->({filed_by: 'user'}) }
        WITH merged, COLLECT {
            MATCH (merged)-[:MERGED_FROM]->({filed_by: 'user'})-[r:IN_COLLECTION]->(c)
            WITH c, min(r.rank) AS rank RETURN c.id ORDER BY rank, c.path } AS own
        RETURN collect([merged.id, own])""",
        ids=list(sources),
    )
    file(change, {id: [Place(collection, 1.0) for collection in own] for id, own in rows}, "user")


class Member(NamedTuple):
    id: str
    current: bool
    places: list[str]  # its collections, the best first
    features: list[bytes] | list[str]  # of its first passages: their sketches, or their terms


def members(reader: Reader, ids: Sequence[str], has_vectors: bool, only_loose: bool) -> list[Member]:
    rows = value(
        reader,
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE NOT $only_loose OR (m.collections IS NULL AND {_FREE})
        RETURN collect([id, m.status = 'current',
            COLLECT {{ MATCH (m)-[r:IN_COLLECTION]->(c) RETURN c.id ORDER BY r.rank }},
            [p IN [(m)-[:HAS_PASSAGE]->(p) WHERE p.replaced_at IS NULL AND p[$feature] IS NOT NULL | p][..$most]
                | p[$feature]]])""",
        ids=Bulky(ids),
        only_loose=only_loose,
        feature="sketch" if has_vectors else "terms",
        most=_MOST_PASSAGES,
    )
    return list(map(Member._make, rows))


def loose(reader: Reader, space: str, *, patient: bool) -> list[str]:
    """Memories in no collection. When `patient`, not those that an LLM's category may yet place."""
    query = f"""{IN_SPACE} AND m.collections IS NULL AND m.status = 'current' AND {_FREE}
    AND NOT ($patient AND {_AWAITS_CATEGORY}) RETURN collect(m.id)"""
    return list(value(reader, query, space=space, patient=patient))


def free(reader: Reader, collections: Sequence[str], others: Sequence[str]) -> list[str]:
    """The memories that jobs have put in these first of all, and some others, in the order of adding."""
    query = f"""CALL () {{
        UNWIND $ids AS id MATCH (c:Collection {{id: id}})<-[:IN_COLLECTION]-(m)
        WHERE m.collections[0] = c.path AND {_FREE} RETURN m
        UNION UNWIND $others AS id MATCH (m:Memory {{id: id}}) WHERE m.collections IS NULL RETURN m
    }} WITH m.id AS id ORDER BY m.recorded_at RETURN collect(id)"""
    return list(value(reader, query, ids=list(collections), others=Bulky(others)))


def count_present(change: Change, ids: Sequence[str]) -> int:
    return int(value(change, "UNWIND $ids AS id MATCH (m:Memory {id: id}) RETURN count(m)", ids=Bulky(ids)))


def central(reader: Reader, collections: Sequence[str], most: int) -> dict[str, list[str]]:
    """Each collection's most typical members."""
    query = """UNWIND $ids AS id RETURN collect([id, COLLECT {
        MATCH (:Collection {id: id})<-[r:IN_COLLECTION]-(m)
        RETURN m.id ORDER BY m.status <> 'current', r.rank, r.strength DESC, m.id LIMIT $most }])"""
    return dict(value(reader, query, ids=list(collections), most=most))


def terms_of(reader: Reader, groups: Sequence[Sequence[str]]) -> list[list[str]]:
    query = """UNWIND $groups AS ids
    RETURN collect(COLLECT { UNWIND ids AS id MATCH (p:Passage {id: id}) RETURN p.terms })"""
    return list(value(reader, query, groups=Bulky(groups)))


class Excerpt(NamedTuple):
    source: str
    text: str
    llm: str | None


def excerpts(reader: Reader, ids: Sequence[str], characters: int) -> dict[str, Excerpt]:
    """How each memory begins. A derived one is given by an original, whose erasure is then all there is to follow."""
    rows = value(
        reader,
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
        CALL (m) {
            MATCH (m)-[:MERGED_FROM|DERIVED_FROM*0..8]->(o:Memory) WHERE o.sources IS NULL RETURN o LIMIT 1
        }
        RETURN collect([id, o.id, left(coalesce(o.title + ': ', '') + left(o.text, $most), $most), o.llm])""",
        ids=Bulky(ids),
        most=characters,
    )
    return {id: Excerpt(*rest) for id, *rest in rows}


class Usage(NamedTuple):
    """How the space speaks: the terms of a sample of its memories, and its speakers."""

    terms: list[str]
    speakers: list[str]


def usage(reader: Reader, space: str, most: int) -> Usage:
    # Ids are random, so the lowest are a fair sample, and much the same one next time.
    query = f"""MATCH (s:Space {{key: $space}}) RETURN [COLLECT {{
        {IN_SPACE} WITH m ORDER BY m.id LIMIT $most MATCH (p:Passage {{id: m.id}}) RETURN p.terms }}, s.speakers]"""
    rows = reader.run(query + " AS usage", space=space, most=most)
    return Usage._make(rows[0]["usage"]) if rows else Usage([], [])


def tally(reader: Reader, collections: Sequence[str], selection: Selection) -> list[tuple[list[str], int]]:
    """Each list of paths that the selected memories of these collections carry, and how many do."""
    query = f"""UNWIND $ids AS id MATCH (:Collection {{id: id}})<-[:IN_COLLECTION]-(m) WITH DISTINCT m WHERE {SELECTED}
    WITH m.collections AS paths, count(*) AS size WHERE paths IS NOT NULL RETURN collect([paths, size])"""
    return [(paths, size) for paths, size in value(reader, query, ids=Bulky(collections), f=parameters(selection))]


def set_categories(change: Change, categories: Mapping[str, str | None]) -> None:
    change.defer(
        """UNWIND $categories AS row MATCH (m:Memory {id: row[0]}) WHERE coalesce(m.filed_by, '') <> 'user'
        SET m.category = row[1]""",
        categories=Bulky(map(list, categories.items())),
    )


def categories(reader: Reader, ids: Sequence[str]) -> list[str]:
    query = "UNWIND $ids AS id MATCH (m:Memory {id: id}) RETURN collect(DISTINCT m.category)"
    return list(value(reader, query, ids=Bulky(ids)))


def is_proposed(change: Change, path: str) -> bool:
    return bool(value(change, "RETURN EXISTS { (:Memory {space: $space, category: $path}) }", path=path))


class Proposal(NamedTuple):
    memory: str
    category: str
    current: bool
    llm: str | None
    collections: list[str] | None  # where its category has put it so far


def proposals(change: Change, starts: Sequence[str]) -> list[Proposal]:
    """The categories that begin so, and are not yet collections."""
    query = """UNWIND $starts AS start MATCH (m:Memory) USING INDEX SEEK m:Memory(space, category)
    WHERE m.space = $space AND m.category STARTS WITH start WITH DISTINCT m
    RETURN collect([m.id, m.category, m.status = 'current', m.llm,
        CASE WHEN m.filed_by = 'llm' THEN m.collections END])"""
    return list(map(Proposal._make, value(change, query, starts=list(starts))))


def common_categories(reader: Reader, space: str, llm: str, most: int) -> list[str]:
    """The commonest of those that came from this endpoint and are not yet collections."""
    query = """MATCH (m:Memory) USING INDEX SEEK m:Memory(space, category)
    WHERE m.space = $space AND m.category IS NOT NULL AND m.llm = $llm
    WITH m.category AS category, count(*) AS size, max(m.recorded_at) AS last ORDER BY size DESC, last DESC LIMIT $most
    RETURN collect(category)"""
    return list(value(reader, query, space=space, llm=llm, most=most))


def still_held(change: Change, terms: Sequence[str]) -> set[str]:
    """Those of the terms that some memory of the space holds."""
    fresh.index(change)
    query = """UNWIND $searches AS search WITH search WHERE EXISTS {
        CALL db.index.fulltext.queryNodes('graphmem_terms', search[1], {limit: 1}) YIELD node RETURN node }
    RETURN collect(search[0])"""
    searches = [[term, lucene.query([change.space.key], "terms", [term])] for term in terms]
    return set(value(change, query, searches=Bulky(searches))) if terms else set()


def nearest_in(
    reader: Reader, groups: Sequence[Sequence[str]], spaces: Sequence[str], vector: Floats, where: Selection, most: int
) -> list[str]:
    """For each group of collections, the nearest passage of each of its nearest selected memories."""
    query = f"""UNWIND $groups AS group CALL (group) {{
        UNWIND group AS id MATCH (:Collection {{id: id}})<-[:IN_COLLECTION]-(m) WITH DISTINCT m WHERE {SELECTED}
        MATCH (m)-[:HAS_PASSAGE]->(p) WHERE p.sketch IS NOT NULL AND p.space IN $spaces
        WITH m, p, vector.similarity.cosine(p.embedding, $vector) AS score ORDER BY score DESC
        WITH m, collect(p.id)[0] AS passage, max(score) AS best RETURN passage ORDER BY best DESC LIMIT $most
    }} RETURN collect(passage)"""
    given = {"groups": groups, "spaces": spaces, "vector": Bulky(vector.tolist()), "f": parameters(where), "most": most}
    return list(value(reader, query, **given))
