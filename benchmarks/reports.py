"""Time each report on one large space of made-up memories, with about as many relationships as real ones get."""

from functools import partial
from statistics import median

from benchmarks import collections, loading, synthetic
from benchmarks.timing import seconds
from graphmem import GraphMem

_BATCH = 2000
# Of each memory: its neighbours and names, and now and then a relation, a correction, a merge or some use.
_TIES = """UNWIND $rows AS row MATCH (m:Memory {id: row.id}), (o:Memory {id: row.near[0]})
CALL (m, row) { UNWIND row.near AS id MATCH (n:Memory {id: id}) CREATE (m)-[:SIMILAR_TO {by: 'similarity'}]->(n) }
CALL (m, row) {
    UNWIND [row.n % 997, 1000 + row.n % 9973] AS name MERGE (e:NamedEntity {space: $space, key: toString(name)})
    SET e += m{.namespace, .user}, e.name = 'Name ' + name CREATE (m)-[:MENTIONS]->(e)
}
WITH m, o, row, {by: 'wording', strength: 1.0, recorded_at: datetime()} AS made
FOREACH (_ IN [x IN [1] WHERE row.n % 5 = 0] | CREATE (m)-[r:EXTENDS]->(o) SET r = made, m.recalls = 1 + row.n % 17)
FOREACH (_ IN [x IN [1] WHERE row.n % 200 = 1] | CREATE (m)-[r:CONTRADICTS]->(o) SET r = made)
FOREACH (_ IN [x IN [1] WHERE row.n % 20 = 2] |
    CREATE (m)-[r:SUPERSEDES]->(o) SET r = made, o.status = 'superseded', o.valid_until = datetime())
FOREACH (_ IN [x IN [1] WHERE row.n % 20 = 7] |
    CREATE (m)-[r:MERGED_FROM]->(o) SET r = made, o.status = 'merged', m.sources = [o.id])"""


def tie(mem: GraphMem) -> None:
    backend, key = mem._runtime.running.backend, mem.space.key
    if mem.admin.cypher("MATCH (e:NamedEntity {space: $key}) RETURN e LIMIT 1", key=key):
        return
    ids = [row["id"] for row in mem.admin.cypher("MATCH (m:Memory {space: $key}) RETURN m.id AS id", key=key)]
    rows = [{"n": n, "id": id, "near": [ids[n - step**5] for step in range(1, 7)]} for n, id in enumerate(ids)]
    for start in range(0, len(rows), _BATCH):
        backend.change(mem.space, lambda change, start=start: change.run(_TIES, rows=rows[start : start + _BATCH]))


def main() -> None:
    parser = loading.parser(__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    with GraphMem(home=arguments.home, user=f"synthetic {arguments.size}", worker=False) as mem:
        synthetic.load(mem, synthetic.Stock.of(mem, list(collections.clinc(arguments.data, 0))), arguments.size)
        if not mem.admin.report("collections", user=mem.space.user):
            mem.collections.organize()
        tie(mem)
        print(
            f"{mem.admin.stats().memories:,} memories in the store. Seconds: the first run; the median of three more."
        )
        for report in mem.admin.reports():
            first, *later = seconds([partial(mem.admin.report, report.name)] * 4)
            print(f"{report.name}: {first:.2f}, {median(later):.2f}", flush=True)


if __name__ == "__main__":
    main()
