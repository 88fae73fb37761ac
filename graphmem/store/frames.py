"""Frame nodes: the vector of a picture, or of a video's key frame, in an index of their own."""

from collections.abc import Sequence
from typing import NamedTuple

from graphmem.model.filters import Selection
from graphmem.model.media import Frame
from graphmem.model.vectors import Floats
from graphmem.store.database import Bulky, Reader, value
from graphmem.store.selection import SELECTED, parameters
from graphmem.store.spaces import Change

_WIDENING = 20
_BEST_OF_EACH = """WITH m, f, score ORDER BY score DESC
WITH m, collect(f)[0] AS f, max(score) AS best ORDER BY best DESC, m.recorded_at LIMIT $wanted
RETURN collect([m.id, f.seconds, f.embedding])"""


class Seen(NamedTuple):
    memory: str
    seconds: float
    vector: list[float]


def replace(change: Change, id: str, model: str, frames: Sequence[Frame], *, reads_words: bool) -> None:
    """The space notes a model that reads words, which tells a search to look at pictures too."""
    change.run(
        """MATCH (m:Memory {id: $id}), (s:Space {key: $space})
        SET s.pictured = CASE WHEN $reads_words THEN $model END
        FOREACH (old IN [(m)-[:HAS_FRAME]->(f) | f] | DETACH DELETE old)
        WITH m UNWIND $frames AS frame
        CREATE (m)-[:HAS_FRAME]->(f:Frame {space: $space, model: $model, seconds: frame[0]})
        WITH f, frame CALL db.create.setNodeVectorProperty(f, 'embedding', frame[1])""",
        id=id,
        model=model,
        reads_words=reads_words,
        frames=Bulky([float(frame.seconds), frame.vector.tolist()] for frame in frames),
    )


def models_in(reader: Reader, spaces: Sequence[str], model: str) -> tuple[bool, bool]:
    """Whether these spaces hold frames from this model, and from any other."""
    exists = "EXISTS {{ MATCH (f:Frame) WHERE f.space IN $spaces AND f.model {} $model }}".format
    query = f"RETURN [{exists('=')}, {exists('<')} OR {exists('>')}]"
    own, others = value(reader, query, spaces=list(spaces), model=model)
    return own, others


def first_of(reader: Reader, id: str, model: str) -> list[float] | None:
    query = """MATCH (:Memory {id: $id})-[:HAS_FRAME]->(f {model: $model})
    WITH f ORDER BY f.seconds LIMIT 1 RETURN f.embedding AS vector"""
    return next((row["vector"] for row in reader.run(query, id=id, model=model)), None)


def nearest(
    reader: Reader,
    spaces: Sequence[str],
    model: str,
    vector: Floats,
    selection: Selection,
    wanted: int,
    filters_vectors: bool,
) -> list[Seen]:
    """The best frame of each of the nearest selected memories: from the index if that yields enough, or exactly."""
    given = {"spaces": list(spaces), "model": model, "vector": Bulky(vector.tolist()), "f": parameters(selection)}
    chosen = f"MATCH (f)<-[:HAS_FRAME]-(m) WHERE f.space IN $spaces AND f.model = $model AND {SELECTED}"
    indexed = (
        """CYPHER 25 MATCH (f:Frame) SEARCH f IN (VECTOR INDEX graphmem_frames FOR $vector
        WHERE f.space IN $spaces AND f.model = $model LIMIT $k) SCORE AS score"""
        if filters_vectors
        else "CALL db.index.vector.queryNodes('graphmem_frames', $k, $vector) YIELD node AS f, score"
    )
    rows = value(reader, f"{indexed} {chosen} {_BEST_OF_EACH}", k=wanted * _WIDENING, wanted=wanted, **given)
    if len(rows) < wanted:
        exact = f"""MATCH (f:Frame) WHERE f.space IN $spaces AND f.model = $model {chosen}
        WITH m, f, vector.similarity.cosine(f.embedding, $vector) AS score {_BEST_OF_EACH}"""
        rows = value(reader, exact, wanted=wanted, **given)
    return list(map(Seen._make, rows))
