"""Add what an export holds to a space. Nothing that is already there is changed."""

from collections import defaultdict
from collections.abc import Sequence

from graphmem.store.backup.layout import (
    KEYS,
    PART_KEYS,
    PARTS,
    POINTING_AT_THEIR_MEMORY,
    RESTORING,
    SET_ASIDE,
    Node,
    Pending,
    Relationship,
    Whole,
)
from graphmem.store.database import Bulky, Reader, Row, value
from graphmem.store.rows import digest
from graphmem.store.schema import KIND_LABELS
from graphmem.store.spaces import Change, new_id


def _found_by(name: str, label: str, address: str) -> str:
    """A pattern for the node at an address. Only our own labels and keys are ever spelled out in a query."""
    keys = ", ".join(f"{key}: {address}[{place}]" for place, key in enumerate(KEYS[label], 1))
    return f"({name}:{label} {{space: $space, {keys}}})"


def homes(reader: Reader, ids: Sequence[str]) -> dict[str, str]:
    """The space of each of these memories that the store has."""
    query = "UNWIND $ids AS id MATCH (m:Memory {id: id}) RETURN collect([id, m.space])"
    return dict(value(reader, query, ids=list(ids)))


def describe_space(change: Change, properties: Row) -> None:
    new = {name: item for name, item in properties.items() if name not in change.properties}
    change.unreflected = new.get("unreflected", change.unreflected)
    change.run("MATCH (s:Space {key: $space}) SET s += $new", new=new)


def add_nodes(change: Change, label: str, nodes: Sequence[Node], same_embedder: bool) -> None:
    if label == "Collection":  # a centre from another embedder is worked out again
        generation = change.generation if same_embedder else -1
        nodes = [Node(label, node.properties | {"id": new_id(), "generation": generation}) for node in nodes]
    change.run(
        f"""UNWIND $rows AS row MERGE {_found_by("n", label, "row.address")}
        ON CREATE SET n += row.properties, n:{RESTORING}""",
        rows=Bulky({"address": node.address, "properties": node.properties} for node in nodes),
    )
    if label == "Collection":
        _put_in_tree(change, [node.properties["path"] for node in nodes])


def _put_in_tree(change: Change, paths: Sequence[str]) -> None:
    """At once: to any other writer, a collection with no parent is a root, and it would be given a root's path."""
    change.run(
        f"""UNWIND $pairs AS pair MATCH (c:Collection {{space: $space, path: pair[0]}}) WHERE c:{RESTORING}
        MATCH (parent:Collection {{space: $space, path: pair[1]}}) MERGE (c)-[:CHILD_OF]->(parent)""",
        pairs=Bulky([path, path.rpartition(".")[0]] for path in paths),
    )


def add_memories(change: Change, wholes: Sequence[Whole]) -> None:
    held = [whole.node.properties for whole in wholes]
    change.run(
        f"UNWIND $rows AS row CREATE (m:Memory:{RESTORING}:$(row.labels)) SET m = row.properties",
        rows=Bulky(
            {
                "labels": [KIND_LABELS[row["kind"]]] if row["kind"] in KIND_LABELS else [],
                "properties": row | {"space": change.space.key, "digest": digest(change.space, row["text"])},
            }
            for row in held
        ),
    )
    for label in PARTS:
        _add_parts(change, label, wholes)
    for row in held:
        change.hear(row.get("speaker"))
        change.now = max(change.now, row["recorded_at"], row.get("updated_at", change.now))


def _add_parts(change: Change, label: str, wholes: Sequence[Whole]) -> None:
    rows = [
        {
            "memory": whole.node.properties["id"],
            "vector": part.properties.get("embedding"),
            "properties": part.properties | {"embedding": None, SET_ASIDE: None} | _placed(change, part),
        }
        for whole in wholes
        for part in whole.parts
        if part.label == label
    ]
    if not rows:
        return
    tie = f"<-[:{PARTS[label]}]-" if label in POINTING_AT_THEIR_MEMORY else f"-[:{PARTS[label]}]->"
    labels = "Passage:Indexed" if label == "Passage" else label
    change.run(
        f"""UNWIND $rows AS row MATCH (m:Memory {{id: row.memory}})
        CREATE (m){tie}(p:{labels}) SET p = row.properties
        WITH p, row WHERE row.vector IS NOT NULL CALL db.create.setNodeVectorProperty(p, 'embedding', row.vector)""",
        rows=Bulky(rows),
    )
    if label == "Passage":
        change.growth += len(rows)


def _placed(change: Change, part: Node) -> Row:
    if part.label != "Passage":
        return {"space": change.space.key}
    return {
        "space": change.space.key + part.properties.get(SET_ASIDE, ""),
        "generation": change.generation if "sketch" in part.properties else None,
    }


def add_relationships(change: Change, relationships: Sequence[Relationship]) -> None:
    """One that two older nodes lack has been removed since the export, so it stays away."""
    by_ends: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for relationship in relationships:
        by_ends[relationship.start[0], relationship.end[0]].append(relationship._asdict())
    for (start, end), rows in by_ends.items():
        if start in PART_KEYS:
            tie = f"-[:{PARTS[start]}]-(a:{start} {{{PART_KEYS[start]}: row.start[2]}})"
            source, added = _found_by("m", "Memory", "row.start") + tie, f"m:{RESTORING}"
        else:
            source, added = _found_by("a", start, "row.start"), f"a:{RESTORING} OR b:{RESTORING}"
        change.run(
            f"""UNWIND $rows AS row
            MATCH {source} MATCH {_found_by("b", end, "row.end")}
            WHERE ({added})
                AND NOT EXISTS {{ (a)-[r]->(b) WHERE type(r) = row.type AND properties(r) = row.properties }}
                AND NOT (row.type = 'SUPERSEDES' AND NOT b:{RESTORING}
                    AND coalesce(b.restored_at > row.properties.recorded_at, false))
            CREATE (a)-[r:$(row.type)]->(b) SET r = row.properties""",
            rows=Bulky(rows),
        )


def add_jobs(change: Change, jobs: Sequence[Pending]) -> list[Row]:
    """A job comes back only for what the restore has added. Returns those that did."""
    return list(
        value(
            change,
            f"""UNWIND $rows AS row
            WITH row, COLLECT {{
                UNWIND row.memories AS id MATCH (m:Memory {{id: id, space: $space}}) WHERE m:{RESTORING} RETURN m
            }} AS memories
            WHERE NOT EXISTS {{ MATCH (:Job {{id: row.properties.id}}) }} AND (memories <> [] OR (row.memories = []
                AND EXISTS {{ MATCH (n:{RESTORING}) WHERE n.space = $space }}
                AND NOT EXISTS {{ MATCH (j:Job {{space: $space, kind: row.properties.kind}}) WHERE j.id IS NOT NULL }}))
            CREATE (j:Job) SET j = row.properties, j.space = $space, j.attempts = 0
            FOREACH (m IN memories | CREATE (j)-[:FOR]->(m))
            RETURN collect(j{{.client, .error}})""",
            rows=[job._asdict() for job in jobs],
        )
    )
