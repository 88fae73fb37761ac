"""Let the jobs finish once the faults have stopped, and read the whole store."""

from benchmarks.faults.checks import Ending, Stored
from benchmarks.faults.history import SPACES, marks_in
from graphmem import GraphMem
from tests.support import cypher_on

_MOST_PASSES = 12
_PROPERTIES = "x{.*, embedding: null, sketch: null, words: null}"


def settle(root: GraphMem) -> None:
    """Every other worker is dead by now, so their leases and the pauses between attempts are not waited out."""
    with cypher_on(root.admin.connection) as cypher:
        for _ in range(_MOST_PASSES):
            if not root.admin.jobs():
                return
            cypher("MATCH (j:Job) WHERE j.due IS NOT NULL SET j.due = datetime()")
            root.admin.retry()
            root.admin.work()


def read(root: GraphMem) -> Ending:
    handles = {space: root.scope(**scope) for space, scope in SPACES.items()}
    spaces = {mem.space.key: space for space, mem in handles.items()}
    versions = root.admin.cypher(
        """MATCH (v:MemoryVersion)-[:VERSION_OF]->(m) WITH m, v ORDER BY v.valid_until
        RETURN m.id AS id, collect(v.text) AS texts"""
    )
    earlier = {row["id"]: row["texts"] for row in versions}
    memories = {
        m.id: Stored(space, [*earlier.get(m.id, []), m.text], m.status, m.key, m.sources, bool(m.made_by))
        for space, mem in handles.items()
        for m in mem.iter(status="any")
    }
    everything = root.admin.cypher(
        f"""MATCH (x) RETURN coalesce(x.space, x.key) AS space, {_PROPERTIES} AS properties
        UNION ALL MATCH (n)-[x]->() RETURN n.space AS space, {_PROPERTIES} AS properties"""
    )
    return Ending(
        memories,
        held={(spaces.get(row["space"]), mark) for row in everything for mark in marks_in(str(row["properties"]))},
        searchable={id for id, memory in memories.items() if _is_found(handles[memory.space], memory)},
        integrity=list(map(str, root.admin.report("integrity"))),
        unfinished_jobs=[f"{job.kind} is {job.state}: {job.error}" for job in root.admin.jobs()],
    )


def _is_found(mem: GraphMem, memory: Stored) -> bool:
    marks = marks_in(memory.texts[-1])
    if memory.status != "current" or memory.sources or not marks:
        return False
    # A hit may carry it among what it replaces, or be a fact that was drawn from it.
    return any(min(marks) in marks_in(hit.model_dump_json()) for hit in mem.search(min(marks), mode="keyword"))
