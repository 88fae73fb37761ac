"""Annotation nodes: what a model has said of a memory, apart from what its writer gave.

A memory shows the latest summary, and the keywords and tags of all. Each annotation is DERIVED_FROM the other memories
whose words it may hold, and goes with any of them.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from graphmem.language.support import substance
from graphmem.model.records import Memory
from graphmem.store.database import Reader, Row
from graphmem.store.memories import IN_SPACE, matching
from graphmem.store.rows import native, utc
from graphmem.store.spaces import Change

_MOST_LABELS = 16
_FARTHEST_HELD = 8  # turns, since a tool's may come between
_OF_M = """COLLECT { MATCH (m)<-[:ABOUT]-(a:Annotation)
    RETURN a{.summary, .keywords, .tags, recorded_at: toString(a.recorded_at)} ORDER BY a.recorded_at }"""


class Annotation(NamedTuple):
    about: str
    summary: str | None
    keywords: list[str]
    tags: list[str]
    lenders: list[str]


def add(change: Change, annotations: Sequence[Annotation], cause: str) -> None:
    """`cause` is the memory whose enrichment made them. They replace what an earlier run on it made."""
    if not annotations:
        return
    change.run(
        """UNWIND $rows AS row MATCH (m:Memory {id: row.about})
        FOREACH (old IN [(m)<-[:ABOUT]-(old {cause: $cause}) | old] | DETACH DELETE old)
        CREATE (a:Annotation {space: $space, cause: $cause})-[:ABOUT]->(m)
        SET a += row{.summary, .keywords, .tags, .recorded_at}
        WITH a, row UNWIND row.lenders AS id MATCH (lender:Memory {id: id}) CREATE (a)-[:DERIVED_FROM]->(lender)""",
        rows=list({a.about: a._asdict() | {"recorded_at": change.tick()} for a in annotations}.values()),
        cause=cause,
    )
    _show(change, [annotation.about for annotation in annotations])


def drop(change: Change, ids: Sequence[str]) -> None:
    """Remove all that was said of these memories, or in their words. What loses its own is enriched again."""
    rows = change.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[:ABOUT|DERIVED_FROM]-(a:Annotation)
        WITH DISTINCT a MATCH (a)-[:ABOUT]->(m)
        WITH a, m, CASE WHEN a.cause = m.id AND NOT m.id IN $ids THEN m.enriched_by END AS needs
        DETACH DELETE a RETURN needs, collect(DISTINCT m.id) AS ids""",
        ids=list(ids),
    )
    _show(change, [id for row in rows for id in row["ids"]])
    for row in rows:
        if row["needs"]:
            change.enqueue("enrich", row["ids"], needs=row["needs"])


def _together(annotations: Sequence[Row]) -> Row:
    def labels(name: str) -> list[str]:
        return list(dict.fromkeys(label for each in reversed(annotations) for label in each[name]))[:_MOST_LABELS]

    summary = next((each["summary"] for each in reversed(annotations) if each["summary"]), None)
    return {"summary": summary, "keywords": labels("keywords"), "inferred_tags": labels("tags")}


def _show(change: Change, ids: Sequence[str]) -> None:
    """Put the annotations on their memories, and their words in the keyword index."""
    if not ids:
        return
    query = f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}), (p:Passage {{id: id}})
    RETURN id, coalesce(p.own_terms, p.terms) AS terms, {_OF_M} AS annotations"""
    rows = []
    for row in change.run(query, ids=list(set(ids))):
        shown = _together(row["annotations"])
        said = " ".join([shown["summary"] or "", *shown["keywords"], *shown["inferred_tags"]])
        terms = " ".join([row["terms"], *sorted(substance(said).difference(row["terms"].split()))])
        shown = {name: item or None for name, item in shown.items()}
        rows.append({"id": row["id"], "shown": shown, "terms": terms, "own_terms": row["terms"]})
    change.run(
        """UNWIND $rows AS row MATCH (m:Memory {id: row.id}), (p:Passage {id: row.id})
        WITH m, p, row, m.summary AS summary
        SET m += row.shown, p += row{.terms, .own_terms}
        WITH m, summary WHERE m.kind = 'document' SET m.summary = summary""",
        rows=rows,
    )
    change.touch(ids)


def earlier_states(reader: Reader, annotated: Sequence[Memory]) -> list[Memory]:
    """Each memory as it stood before each of its later annotations, oldest first."""
    by_id = {memory.id: memory for memory in annotated}
    rows = reader.run(f"UNWIND $ids AS id MATCH (m:Memory {{id: id}}) RETURN id, {_OF_M} AS steps", ids=list(by_id))
    return [
        by_id[row["id"]].model_copy(
            update=_together(row["steps"][:place])
            | {"status": "superseded", "valid_until": native(step["recorded_at"])}
        )
        for row in rows
        for place, step in enumerate(row["steps"])
        if place
    ]


def mark_enriched(
    change: Change, id: str, by: str, importance: float | None, happened: tuple[datetime, datetime] | None
) -> None:
    start, end = map(utc, happened or (None, None))
    change.run(
        """MATCH (m:Memory {id: $id})
        SET m.enriched_by = $by, m.happened_start = coalesce(m.happened_start, $start),
            m.happened_end = coalesce(m.happened_end, $end)
        WITH m WHERE $importance IS NOT NULL AND coalesce(m.importance_by, 'model') = 'model'
        SET m.importance = $importance, m.importance_by = 'model'""",
        id=id,
        by=by,
        importance=importance,
        start=start,
        end=end,
    )
    change.touch([id])


def unmark(change: Change, id: str) -> None:
    change.run("MATCH (m:Memory {id: $id}) REMOVE m.enriched_by", id=id)


def unenriched(reader: Reader, space: str, after: datetime, limit: int) -> list[Memory]:
    """Current memories that no model has read or is about to, in the order of adding."""
    return matching(
        reader,
        f"""{IN_SPACE} AND m.recorded_at > $after AND m.status = 'current' AND m.enriched_by IS NULL
        AND NOT EXISTS {{ (m)<-[:FOR]-(j:Job {{kind: 'enrich'}}) WHERE j.due IS NOT NULL AND j.needs ENDS WITH m.llm }}
        WITH m ORDER BY m.space, m.recorded_at LIMIT $limit""",
        space=space,
        after=utc(after),
        limit=limit,
    )


def held_beside(reader: Reader, ids: Sequence[str], needs: str, limit: int) -> list[str]:
    """Turns just before these that wait for a reply. None for a job that has failed: they may be why."""
    rows = reader.run(
        f"""MATCH (m:Memory) WHERE m.id IN $ids
            AND NOT EXISTS {{ (m)<-[:FOR]-(own:Job {{kind: 'enrich'}}) WHERE own.attempts > 1 }}
        MATCH (m)<-[:NEXT*1..{_FARTHEST_HELD}]-(asked)<-[:FOR]-(j:Job {{kind: 'enrich', needs: $needs, attempts: 0}})
        WHERE j.held_by IS NOT NULL AND NOT asked.id IN $ids RETURN DISTINCT asked.id AS id LIMIT $limit""",
        ids=list(ids),
        needs=needs,
        limit=limit,
    )
    return [row["id"] for row in rows]


def open_to(change: Change, ids: Sequence[str], endpoint: str) -> None:
    change.run(
        "UNWIND $ids AS id MATCH (m:Memory {id: id}) SET m.llm = $endpoint, m.withheld = null",
        ids=list(ids),
        endpoint=endpoint,
    )
    change.touch(ids)
