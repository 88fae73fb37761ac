"""The size of the whole store."""

from graphmem.model.records import Stats
from graphmem.store import metering
from graphmem.store.database import Reader


def read(reader: Reader) -> Stats:
    (row,) = reader.run(
        """MATCH (g:GraphMem)
        RETURN g.format AS format, g.embedder AS embedder, COUNT { (:Space) } AS spaces,
            COUNT { (:Memory) } AS memories, COUNT { (:Thread) } AS threads, COUNT { (:NamedEntity) } AS entities,
            COUNT { (j:Job WHERE j.due IS NULL AND j.partial IS NULL) } AS failed_jobs,
            COUNT { (j:Job WHERE j.due IS NULL AND j.partial) } AS partial_jobs,
            COUNT { (j:Job WHERE j.due <= datetime() OR (j.due IS NOT NULL AND j.client IS NOT NULL)) }
                AS waiting_jobs"""
    )
    return Stats(**row, llm=metering.usage(reader))
