"""Read a space a page at a time."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graphmem.store.backup.layout import KEYS, PART_KEYS, PARTS, SET_ASIDE, Node, Pending, Relationship, Whole
from graphmem.store.database import Reader, value
from graphmem.store.media import DISCARD
from graphmem.store.rows import native
from graphmem.store.selection import Scan

PAGE_BYTES = 2_000_000

_PAGE_NODES = 500
_NODE_BYTES = 4000  # about what a node with a vector takes
_PART = f"(n)-[:{'|'.join(PARTS.values())}]-(p)"
_ADDRESS = " ".join(
    f"WHEN o:{label} THEN ['{label}', {', '.join(f'o.{key}' for key in keys)}]" for label, keys in KEYS.items()
)
_BY_AUTHOR = "($author IS NULL OR [{0}.author_is, {0}.author] = $author)"
_OUTGOING = f"""[(n)-[r]->(o) WHERE o.space = $space AND ({" OR ".join(f"o:{label}" for label in KEYS)})
    AND {_BY_AUTHOR.format("o")} | [type(r), CASE {_ADDRESS} END, properties(r)]]"""
_OF_PART = """CASE WHEN $author IS NULL AND p:Annotation THEN [(p)-[r:!ABOUT]->(o:Memory {space: $space})
    | [type(r), ['Memory', o.id], properties(r)]] ELSE [] END"""
_ANNOTATED = ("summary", "keywords", "inferred_tags", "enriched_by", "collections", "category", "filed_by")


class Portion(NamedTuple):
    """A space, or only what one author wrote in it."""

    space: str
    author: list[str] | None  # whether a user or an agent, and the name


class Page(NamedTuple):
    wholes: Sequence[Whole] = ()
    relationships: Sequence[Relationship] = ()
    jobs: Sequence[Pending] = ()
    size: int = 0  # roughly, in bytes
    last: Any = None  # where the next page begins; None after the last


def memories(reader: Reader, portion: Portion, after: tuple[datetime, str] | None) -> Page:
    """In the order of adding."""
    ids, size, last = [], 0, None
    for id, recorded_at, weight in _weighed(reader, portion, after, _PAGE_NODES):
        ids.append(id)
        size, last = size + weight, (native(recorded_at), id)
        if size >= PAGE_BYTES:
            break
    rows = value(
        reader,
        f"""UNWIND $ids AS id MATCH (n:Memory {{id: id}})
        RETURN collect([properties(n), {_OUTGOING}, [{_PART} | [labels(p), properties(p), {_OF_PART}]]])""",
        ids=ids,
        **portion._asdict(),
    )
    page = _page("Memory", rows)._replace(size=size, last=last)
    return page._replace(wholes=list(map(_as_written, page.wholes))) if portion.author else page


def _weighed(reader: Reader, portion: Portion, after: tuple[datetime, str] | None, limit: int) -> list[list[Any]]:
    start, id = after or (datetime.min.replace(tzinfo=UTC), "")
    query = f"""{Scan().beyond(">")} AND {_BY_AUTHOR.format("m")}
    WITH m AS n ORDER BY {Scan().order("")}, m.id LIMIT $limit
    RETURN collect([n.id, toString(n.recorded_at), reduce(bytes = 0, x IN [n] + [{_PART} | p] | bytes + $each
        + size(coalesce(x.text, '')) + size(coalesce(x.metadata, '')) + size(coalesce(x.data, '')))])"""
    return list(value(reader, query, start=start, id=id, limit=limit, each=_NODE_BYTES, **portion._asdict()))


def nodes(label: str, reader: Reader, portion: Portion, after: list[str] | None) -> Page:
    """By their keys."""
    keys = [f"n.{key}" for key in KEYS[label]]
    later = "false"
    for place, key in reversed(list(enumerate(keys))):
        later = f"{key} > $after[{place}] OR ({key} = $after[{place}] AND ({later}))"
    rows = value(
        reader,
        f"""MATCH (n:{label}) WHERE n.space = $space AND {keys[0]} >= coalesce($after[0], '')
            AND {" AND ".join(f"{key} IS NOT NULL" for key in keys)} AND coalesce($after IS NULL OR {later}, false)
        WITH n ORDER BY n.space, {", ".join(keys)} LIMIT $limit RETURN collect([properties(n), {_OUTGOING}, []])""",
        after=after,
        limit=_PAGE_NODES,
        **portion._asdict(),
    )
    page = _page(label, rows)
    last = page.wholes[-1].node.address[1:] if len(rows) == _PAGE_NODES else None
    return page._replace(size=len(rows) * _NODE_BYTES, last=last)


def _page(label: str, rows: list[list[Any]]) -> Page:
    wholes, relationships = [], []
    for properties, outgoing, parts in rows:
        node, own = Node(label, properties), []
        found = _leaving(node.address, outgoing)
        for labels, held, links in parts:
            for part in PARTS.keys() & labels:
                own.append(Node(part, held | {SET_ASIDE: held["space"].removeprefix(properties["space"]) or None}))
                found += _leaving([part, properties["id"], held[PART_KEYS[part]]], links) if links else []
        wholes.append(Whole(node, sorted(own, key=_part_order)))
        relationships += sorted(found, key=repr)
    return Page(wholes, relationships)


def _leaving(start: list[str], rows: list[list[Any]]) -> list[Relationship]:
    return [Relationship(type, start, end, dict(sorted(held.items()))) for type, end, held in rows]


def _part_order(part: Node) -> tuple[object, ...]:
    texts = (str(part.properties.get(name)) for name in ("id", "valid_until", "recorded_at"))
    return list(PARTS).index(part.label), *texts, part.properties.get("seconds", 0)


def _as_written(whole: Whole) -> Whole:
    """Without what a model has said of it or where it is filed, which may be in the words of other authors."""

    def bare(node: Node) -> Node:
        held = {name: item for name, item in node.properties.items() if name not in _ANNOTATED}
        return Node(node.label, held | {"terms": held.get("own_terms", held.get("terms")), "own_terms": None})

    return Whole(bare(whole.node), [bare(part) for part in whole.parts if part.label != "Annotation"])


def jobs(reader: Reader, portion: Portion, after: str | None) -> Page:
    """Only a job that was set for a later time keeps its `due`."""
    rows = value(
        reader,
        f"""MATCH (j:Job) WHERE j.space = $space AND j.id > $after AND j.kind <> $discard
        WITH j ORDER BY j.space, j.id LIMIT $limit
        RETURN collect([j{{.*, due: CASE WHEN j.attempts = 0 AND j.due > datetime() THEN j.due END}},
            COLLECT {{ MATCH (j)-[:FOR]->(m) WHERE {_BY_AUTHOR.format("m")} RETURN m.id ORDER BY m.id }}])""",
        after=after or "",
        discard=DISCARD,
        limit=_PAGE_NODES,
        **portion._asdict(),
    )
    found = [Pending(*row) for row in rows if row[1] or not portion.author]
    last = rows[-1][0]["id"] if len(rows) == _PAGE_NODES else None
    return Page(jobs=found, size=len(rows) * _NODE_BYTES, last=last)


def count(reader: Reader, portion: Portion) -> int:
    query = f"{Scan().match()} AND {_BY_AUTHOR.format('m')} RETURN count(m)"
    return int(value(reader, query, **portion._asdict()))
