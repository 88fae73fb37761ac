"""Look-ups in the vector and keyword indexes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from graphmem.model.filters import Selection
from graphmem.model.scope import Scope
from graphmem.model.vectors import Floats
from graphmem.store import fresh, lucene
from graphmem.store.database import Bulky, Reader, Row, value
from graphmem.store.selection import SELECTED, Scan, bounds, narrowed, parameters, selected
from graphmem.store.spaces import STANDING, Standing, reach

# Counting a term stops here: one this common carries almost no weight.
MOST_COUNTED = 2000
_WIDENINGS = (4, 40)
# The larger the scope, the more of the true nearest a narrow look in the vector index misses.
_PASSAGES_FOR_EACH_LOOKED_AT, _WIDEST_FIRST_LOOK = 2500, 400
_FEW = 500  # passages, which are compared one by one in about the time of a wide look in the vector index


def _nearest(filters_vectors: bool, vector: str, dated: bool = False) -> str:
    """Binds `p` and `score` to the $k passages nearest to a vector."""
    if not filters_vectors:
        return f"CALL db.index.vector.queryNodes('graphmem_vectors', $k, {vector}) YIELD node AS p, score"
    period = "AND p.at >= $period.since AND p.at <= $period.until" if dated else ""
    return f"""MATCH (p:Indexed) SEARCH p IN (VECTOR INDEX graphmem_vectors FOR {vector}
        WHERE p.space IN $spaces {period} LIMIT $k) SCORE AS score"""


def _dialect(filters_vectors: bool) -> str:
    return "CYPHER 25 " if filters_vectors else ""


class FirstLook(NamedTuple):
    standing: Standing
    by_meaning: list[str]
    in_period: list[str]
    by_words: list[str]
    frequencies: dict[str, int]
    fresh: list[str]

    def beside(self, by_words: "FirstLook") -> "FirstLook":
        """Each look needs the passages that were fresh at its own time."""
        fresh = list(dict.fromkeys(self.fresh + by_words.fresh))
        return self._replace(by_words=by_words.by_words, frequencies=by_words.frequencies, fresh=fresh)


_FREQUENCIES = """[search IN $counted | COUNT {
    CALL db.index.fulltext.queryNodes('graphmem_terms', search, {limit: $most_counted}) YIELD node RETURN node }]"""


def _counting(spaces: Sequence[str], terms: Sequence[str]) -> Row:
    return {"counted": [lucene.query(spaces, "terms", [term]) for term in terms], "most_counted": MOST_COUNTED}


def first_look(
    reader: Reader,
    scope: Scope,
    spaces: Sequence[str],
    sizes: tuple[int, int],
    filters_vectors: bool,
    *,
    vector: Floats | None = None,
    among: int = 0,
    period: tuple[datetime, datetime] | None = None,
    terms: Sequence[str] = (),
    uncounted: Sequence[str] = (),
) -> FirstLook:
    """All that a search usually needs of the database, in one round trip. Only the space narrows it."""
    in_space = "" if filters_vectors else "WHERE p.space IN $spaces"
    best = "ORDER BY score DESC LIMIT $wanted"
    standing, by_meaning, in_period, by_words, counts, waiting = value(
        reader,
        f"""{_dialect(filters_vectors)}CALL () {{ {fresh.IN_SPACES} RETURN collect(p.id) AS fresh }}
        MATCH (g:GraphMem)
        RETURN [{STANDING},
            CASE WHEN $vector IS NULL THEN [] ELSE COLLECT {{
                {_nearest(filters_vectors, "$vector")} {in_space} RETURN p.id {best} }} END,
            CASE WHEN $vector IS NULL OR $period IS NULL THEN [] ELSE COLLECT {{
                {_nearest(filters_vectors, "$vector", dated=True)} {in_space} RETURN p.id {best} }} END,
            CASE WHEN $words IS NULL THEN [] ELSE COLLECT {{
                CALL db.index.fulltext.queryNodes('graphmem_terms', $words, {{limit: $k_words}}) YIELD node
                RETURN node.id
            }} END,
            {_FREQUENCIES}, fresh]""",
        spaces=spaces,
        vector=None if vector is None else Bulky(vector.tolist()),
        words=lucene.query(spaces, "terms", terms) if terms else None,
        period=period and bounds(*period),
        k=max(sizes[0], min(among // _PASSAGES_FOR_EACH_LOOKED_AT, _WIDEST_FIRST_LOOK)),
        wanted=sizes[0],
        k_words=sizes[1],
        **_counting(spaces, uncounted),
        **reach(scope),
    )
    counted = dict(zip(uncounted, counts, strict=True))
    return FirstLook(Standing.of(standing), by_meaning, in_period, by_words, counted, waiting)


def frequencies(reader: Reader, spaces: Sequence[str], terms: Sequence[str]) -> list[int]:
    return list(value(reader, f"RETURN {_FREQUENCIES}", **_counting(spaces, terms)))


# One passage for each memory, so that a long one can't take every place.
_BEST_OF_EACH = "WITH m, collect(p.id)[..2] AS ids, max(score) AS best ORDER BY best DESC LIMIT $wanted"


def by_meaning(
    reader: Reader, spaces: Sequence[str], vector: Floats, selection: Selection, wanted: int, filters_vectors: bool
) -> list[str]:
    """The nearest passages of selected memories. Empty if too few of the index's nearest are selected."""
    dated = bool(selection.since or selection.until)
    for widening in _WIDENINGS:
        found = value(
            reader,
            f"""{_dialect(filters_vectors)}{_nearest(filters_vectors, "$vector", dated)}
            MATCH (p)<-[:HAS_PASSAGE]-(m) WHERE p.space IN $spaces AND {SELECTED}
            WITH m, p, score ORDER BY score DESC {_BEST_OF_EACH} RETURN collect(ids)""",
            spaces=spaces,
            vector=Bulky(vector.tolist()),
            f=parameters(selection),
            period=bounds(selection.since, selection.until),
            k=wanted * widening,
            wanted=wanted,
        )
        if len(found) == wanted:
            return [id for ids in found for id in ids]
        if not found:  # then the wider look is unlikely to be wide enough
            break
    return []


def selects_few(reader: Reader, spaces: Sequence[str], selection: Selection) -> bool:
    """As far as an index can tell."""
    match = narrowed(selection, "space")
    query = f"""UNWIND $spaces AS space {match} MATCH (m)-[:HAS_PASSAGE]->(p)
    WITH p LIMIT $few RETURN count(p) < $few"""
    return bool(match and value(reader, query, spaces=spaces, f=parameters(selection), few=_FEW))


def _best_by(column: int, name: str) -> str:
    """A CALL, since Neo4j 5.26 refuses a COLLECT that aggregates inside a list."""
    return f"""CALL (rows) {{ UNWIND rows AS row WITH row[0] AS m, row[1] AS p, row[{column}] AS score WHERE score > 0
        WITH m, p, score ORDER BY score DESC {_BEST_OF_EACH} RETURN collect(ids) AS {name} }}"""


def exactly(
    reader: Reader,
    spaces: Sequence[str],
    vector: Floats | None,
    rarities: Mapping[str, float],
    selection: Selection,
    wanted: int,
) -> list[list[str]]:
    """The best by meaning and the best by words, from one pass over all that is selected."""
    found = value(
        reader,
        f"""UNWIND $spaces AS space {selected(selection, "space")}
        MATCH (m)-[:HAS_PASSAGE]->(p) WHERE p.space IN $spaces
        WITH m, p, ' ' + p.terms + ' ' AS terms
        WITH collect([m, p, vector.similarity.cosine(p.embedding, $vector),
            reduce(sum = 0.0, term IN $terms | sum + CASE WHEN terms CONTAINS term[0] THEN term[1] ELSE 0 END)]) AS rows
        {_best_by(2, "by_meaning")} {_best_by(3, "by_words")} RETURN [by_meaning, by_words]""",
        spaces=spaces,
        vector=None if vector is None else Bulky(vector.tolist()),
        terms=[[f" {term} ", rarity] for term, rarity in rarities.items()],
        f=parameters(selection),
        wanted=wanted,
    )
    return [[id for ids in source for id in ids] for source in found]


_HOLDS_PATTERNS = """all(pattern IN $patterns
    WHERE normalize(coalesce(p.text, m.text), NFD) =~ pattern OR normalize(m.title, NFD) =~ pattern)"""


def fresh_with(reader: Reader, spaces: Sequence[str], selection: Selection, patterns: Sequence[str]) -> list[str]:
    query = f"""{fresh.IN_SPACES} MATCH (p)<-[:HAS_PASSAGE]-(m) WHERE {SELECTED} AND {_HOLDS_PATTERNS}
    RETURN collect(p.id)"""
    return list(value(reader, query, spaces=spaces, f=parameters(selection), patterns=list(patterns)))


def by_keys(reader: Reader, spaces: Sequence[str], keys: Sequence[str], selection: Selection) -> list[str]:
    query = f"""UNWIND $spaces AS space UNWIND $keys AS key
    MATCH (m:Memory {{space: space, key: key}}) USING INDEX SEEK m:Memory(space, key) WHERE {SELECTED}
    RETURN collect(m.id)"""
    return list(value(reader, query, spaces=spaces, keys=list(keys), f=parameters(selection)))


def by_words(reader: Reader, search: str, selection: Selection, wanted: int, patterns: Sequence[str] = ()) -> list[str]:
    """The best passages of selected memories that match a Lucene query, and every pattern."""
    query = f"""CALL db.index.fulltext.queryNodes('graphmem_terms', $search) YIELD node AS p
    MATCH (p)<-[:HAS_PASSAGE]-(m) WHERE {SELECTED} AND {_HOLDS_PATTERNS}
    WITH m, p LIMIT $k WITH m, collect(p.id) AS ids
    RETURN collect(ids[..2])[..$wanted] AS found, sum(size(ids)) AS seen"""
    k = wanted
    while True:
        (row,) = reader.run(query, search=search, f=parameters(selection), patterns=list(patterns), k=k, wanted=wanted)
        if row["seen"] < k or len(row["found"]) == wanted:
            return [id for ids in row["found"] for id in ids]
        k *= 8


def latest(reader: Reader, spaces: Sequence[str], selection: Selection, wanted: int, now: datetime) -> list[str]:
    """The selected memories that were said last."""
    query = f"""UNWIND $spaces AS space
    CALL (space) {{
        MATCH (m:Memory) USING INDEX SEEK m:Memory(space, at) WHERE m.space = space AND m.at <= $now AND {SELECTED}
        RETURN m ORDER BY m.space DESC, m.at DESC, m.recorded_at DESC LIMIT $wanted
    }}
    WITH m ORDER BY m.at DESC, m.recorded_at DESC LIMIT $wanted RETURN collect(m.id)"""
    given = {"spaces": spaces, "f": parameters(selection), "wanted": wanted, "now": bounds(None, now)["until"]}
    return list(value(reader, query, **given))


def admitted(reader: Reader, ids: Sequence[str], selection: Selection) -> list[str]:
    query = f"UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE {SELECTED} RETURN collect(id)"
    return list(value(reader, query, ids=list(ids), f=parameters(selection)))


def neighbours(
    reader: Reader, space: str, ids: Sequence[str], wanted: int, filters_vectors: bool
) -> list[tuple[str, str, float]]:
    """Each memory's nearest others, by the opening passage, with their cosine."""
    rows = _neighbours(reader, space, ids, wanted, filters_vectors, _nearest(filters_vectors, "own.embedding"))
    found = Counter(id for id, _, _ in rows)
    # An index that can't filter may have given every place to other spaces.
    if not filters_vectors and (short := [id for id in ids if found[id] < wanted]):
        rows = [row for row in rows if found[row[0]] == wanted]
        rows += _neighbours(reader, space, short, wanted, filters_vectors, _ALL_IN_SPACES)
    return rows


_ALL_IN_SPACES = f"""UNWIND $spaces AS space {Scan().match("space")}
MATCH (m)-[:HAS_PASSAGE]->(p) WHERE p.sketch IS NOT NULL AND p.generation = own.generation
WITH p, vector.similarity.cosine(p.embedding, own.embedding) AS score"""


def _neighbours(
    reader: Reader, space: str, ids: Sequence[str], wanted: int, filters_vectors: bool, scored: str
) -> list[tuple[str, str, float]]:
    rows = value(
        reader,
        f"""{_dialect(filters_vectors)}UNWIND $ids AS id MATCH (own:Passage {{id: id}}) WHERE own.sketch IS NOT NULL
        CALL (own, id) {{
            {scored}
            MATCH (p)<-[:HAS_PASSAGE]-(m) WHERE m.id <> id AND p.space IN $spaces AND m.status <> 'merged'
            WITH m, max(score) AS best ORDER BY best DESC LIMIT $wanted RETURN m.id AS other, 2 * best - 1 AS cosine
        }}
        RETURN collect([id, other, cosine])""",
        ids=list(ids),
        spaces=[space],
        wanted=wanted,
        k=wanted * (2 if filters_vectors else _WIDENINGS[-1]),
    )
    return [(id, other, cosine) for id, other, cosine in rows]
