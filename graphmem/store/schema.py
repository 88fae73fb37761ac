"""Set up a database from the numbered migrations, and say what is in it."""

import re
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from graphmem.errors import IncompatibleStore, InvalidInput
from graphmem.model.records import BUILT_IN_KINDS
from graphmem.store.database import Database, Reader, Row, value

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the folder inside the package; a checkout has it beside.
CYPHER = _PACKAGE / "cypher" if (_PACKAGE / "cypher").is_dir() else _PACKAGE.parent / "cypher"

KIND_LABELS = {kind: "QA" if kind == "qa" else kind.title() for kind in BUILT_IN_KINDS}
_LABELS = ["Memory", "MemoryVersion", "Passage", "Space", "Thread", "NamedEntity", "Collection", "Job"]
_LABELS += ["Configuration", "LlmUsage", "Annotation", "Indexed"]
_LABELS += ["MediaFile", "Frame"]
_OLDEST_SERVER = (5, 26)
_FILTERS_VECTORS_SINCE = (2026, 6)


class StoreInfo(NamedTuple):
    format: int
    filters_vectors: bool
    embedder: str | None
    probe: list[float] | None  # the embedder's vector for a fixed sentence: tells apart two models of one name
    generation: int  # counts changes of embedder
    reembedding: bool


def read_info(reader: Reader) -> StoreInfo | None:
    rows = reader.run("MATCH (g:GraphMem) RETURN properties(g) AS info")
    return _info(rows[0]["info"]) if rows else None


def _info(stored: Row) -> StoreInfo:
    return StoreInfo._make(stored.get(field) for field in StoreInfo._fields)


def set_up(db: Database) -> StoreInfo:
    """Bring the database to this release's format. Any number of processes may do so at once."""
    latest = max(number for number, _ in _migrations("plain"))
    info = read_info(db) or _claim(db)
    if info.format > latest:
        raise IncompatibleStore(
            f"This store has format {info.format}, and this release reads up to {latest}. Upgrade graphmem."
        )
    for number, files in groupby(_migrations("filtered" if info.filters_vectors else "plain"), itemgetter(0)):
        if number > info.format:
            script = "\n".join(file.read_text("utf-8") for _, file in files)
            for statement in filter(str.strip, re.sub(r"(?m)^//.*", "", script).split(";")):
                _apply(db, statement)
            _await_indexes(db)
            _apply(db, "MATCH (g:GraphMem) WHERE g.format < $number SET g.format = $number", number=number)
    return info._replace(format=latest)


def _migrations(variant: str) -> list[tuple[int, Path]]:
    files = sorted((CYPHER / "schema").glob("*.cypher"))
    return [(int(file.name[:4]), file) for file in files if file.suffixes[:-1] in ([], [f".{variant}"])]


def _apply(db: Database, statement: str, **parameters: object) -> list[Row]:
    from neo4j.exceptions import ClientError

    try:
        return db.write(lambda tx: tx.run(statement, **parameters), repeatable=True)
    except InvalidInput as error:
        # IF NOT EXISTS is checked before the schema is locked, so a process that sets up beside us can win.
        if isinstance(error.__cause__, ClientError) and "AlreadyExists" in (error.__cause__.code or ""):
            return []
        raise


def _await_indexes(db: Database) -> None:
    for row in db.run("SHOW INDEXES YIELD name, state WHERE name STARTS WITH 'graphmem_' AND state <> 'ONLINE'"):
        db.run("CALL db.awaitIndex($name, 3600)", name=row["name"])


def _claim(db: Database) -> StoreInfo:
    version = value(db, "CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions[0]")
    number = tuple(int(part) for part in re.findall(r"\d+", version)[:2])
    if number < _OLDEST_SERVER:
        raise IncompatibleStore(f"This server runs Neo4j {version}. graphmem needs 5.26 or later.")
    used = value(
        db,
        "UNWIND $ours AS label WITH label WHERE EXISTS { MATCH (:$(label)) } RETURN collect(label)",
        ours=[*_LABELS, *KIND_LABELS.values()],
    )
    if used and read_info(db) is None:
        raise IncompatibleStore(
            f"This database already has nodes labelled {', '.join(sorted(used))}, which graphmem uses too. "
            "Nothing was changed. Give graphmem a database of its own with neo4j_database or neo4j_uri."
        )
    _apply(db, "CREATE CONSTRAINT graphmem_store IF NOT EXISTS FOR (g:GraphMem) REQUIRE g.id IS UNIQUE")
    (row,) = _apply(
        db,
        """MERGE (g:GraphMem {id: 'store'})
        ON CREATE SET g.format = 0, g.filters_vectors = $filters, g.generation = 0, g.reembedding = false
        RETURN properties(g) AS info""",
        filters=number >= _FILTERS_VECTORS_SINCE,
    )
    return _info(row["info"])


def adopt_embedder(db: Database, name: str) -> None:
    """Name the store's embedder, if the store is still empty."""
    _apply(
        db,
        """MATCH (g:GraphMem) WHERE NOT EXISTS { MATCH (:Passage) }
        SET g.embedder = $name, g.probe = null, g.reembedding = false""",
        name=name,
    )


def record_probe(db: Database, probe: list[float]) -> None:
    _apply(db, "MATCH (g:GraphMem) WHERE g.probe IS NULL SET g.probe = $probe", probe=probe)


def begin_reembedding(db: Database, name: str | None, probe: list[float] | None) -> None:
    _apply(
        db,
        """MATCH (g:GraphMem)
        SET g.embedder = $name, g.probe = $probe, g.generation = g.generation + 1, g.reembedding = true""",
        name=name,
        probe=probe,
    )


def end_reembedding(db: Database) -> None:
    _apply(db, "MATCH (g:GraphMem) SET g.reembedding = false")
    _apply(db, "MATCH (j:Job {kind: 'embed'}) DETACH DELETE j")
