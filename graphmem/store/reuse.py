"""What an update keeps of a long text's passages: their cuts, their vectors and the nodes themselves."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphmem.language.passages import Earlier, Part
from graphmem.model.records import Memory
from graphmem.model.vectors import Encoded
from graphmem.store import passages
from graphmem.store.database import Bulky, Reader, value
from graphmem.store.passages import Passage
from graphmem.store.spaces import Change


class Stored(NamedTuple):
    earlier: Earlier
    vectors: dict[str, Encoded]  # by the passage's text


def stored(reader: Reader, new: Memory, generation: int) -> Stored | None:
    """The memory that this one is a new version of. Titles are embedded too, so under another it is of no use."""
    rows = reader.run(
        """CALL () {
            MATCH (m:Memory {id: $id}) RETURN m
            UNION MATCH (m:Memory {space: $space, external_id: $external_id})
            USING INDEX SEEK m:Memory(space, external_id) RETURN m
        }
        WITH m WHERE coalesce(m.title, '') = $title
        RETURN m.text AS text, COLLECT {
            MATCH (m)-[:HAS_PASSAGE]->(p) WHERE p.replaced_at IS NULL AND p.text IS NOT NULL AND p.from_media IS NULL
            RETURN [p.start, p.text, CASE WHEN p.generation = $generation THEN p.embedding END, p.words]
            ORDER BY p.start
        } AS parts""",
        id=new.id,
        space=new.scope.key,
        external_id=new.external_id,
        title=new.title or "",
        generation=generation,
    )
    if not rows:
        return None
    text, parts = rows[0]["text"], rows[0]["parts"]
    return Stored(
        Earlier(text, [Part(start, part) for start, part, _, _ in parts]),
        {part: Encoded(np.array(vector, np.float32), words) for _, part, vector, words in parts if vector},
    )


def carry_over(change: Change, old: Memory, new: Memory, prepared: Sequence[Passage]) -> list[Passage]:
    """Before a memory is rewritten: retire the passages that it loses, and return those that it gains.

    The others stay, and serve both versions. The first is always new, since it carries the memory's id and cues.
    """
    held = _held(change, old.id) if len(prepared) > 1 and old.title == new.title else {}
    kept = {held[p.text].popleft(): p for p in prepared[1:] if p.text and held.get(p.text)}
    passages.retire(change, old.id, sparing=[id for id, _ in kept])
    if moved := {id: p for (id, start), p in kept.items() if (id, start) != (p.id, p.start)}:
        # All are found before any is renamed, since one may take the id of another.
        change.run(
            """UNWIND $rows AS row MATCH (p:Passage {id: row.was})
            WITH collect([p, row]) AS found UNWIND found AS pair
            WITH pair[0] AS p, pair[1] AS row SET p.id = row.id, p.start = row.start""",
            rows=Bulky({"was": id, "id": p.id, "start": p.start} for id, p in moved.items()),
        )
    numbers = {passage.number for passage in kept.values()}
    return [passage for passage in prepared if passage.number not in numbers]


def _held(change: Change, id: str) -> dict[str, deque[tuple[str, int]]]:
    """Ids and starts, by text. None that waits for a vector: its job knows it by an id that would change."""
    rows = value(
        change,
        """MATCH (:Memory {id: $id})-[:HAS_PASSAGE]->(p)
        WHERE p.replaced_at IS NULL AND p.id <> $id AND (p.generation = $generation OR $embedder IS NULL)
            AND p.from_media IS NULL
        WITH p ORDER BY p.start RETURN collect([p.text, p.id, p.start])""",
        id=id,
        generation=change.generation,
        embedder=change.embedder,
    )
    held: dict[str, deque[tuple[str, int]]] = defaultdict(deque)
    for text, passage, start in rows:
        held[text].append((passage, start))
    return held
