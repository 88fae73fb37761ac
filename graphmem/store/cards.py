"""Cards: all that search needs to know of a passage, its memory and their neighbours, read in one go."""

import math
import re
from array import array
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from graphmem.language.names import name_key
from graphmem.language.statements import Statement
from graphmem.language.voices import Voice, statement, voice
from graphmem.model.filters import Selection
from graphmem.model.records import Memory
from graphmem.model.relations import Link
from graphmem.store.database import Reader, Row, decoded, value
from graphmem.store.entities import MAIN_KEY
from graphmem.store.relations import IS_TYPED, LINK
from graphmem.store.rows import RECORD, native, to_memory
from graphmem.store.selection import SELECTED, parameters
from graphmem.store.threads import thread_token

MOST_LINKS = 48
_MOST_REPLACED = 5

# A long memory's record is left until it is a hit.
_OUTLINE = """m{.id, .space, .kind, .title, .key, .author, .group, .role, .speaker, .thread, .status, .valid_until,
    .expires, .importance, .made_by, .sources,
    .happened_start, .happened_end, .shared_from,
    at: toString(m.at), recorded_at: toString(m.recorded_at)}"""


class Traits(NamedTuple):
    """How much a message looks like one that tells something, from 0 to 1."""

    length: float
    personal: float
    figures: float
    opens_thread: float


class Card:
    """Never changed once it is made, so that searches can share it. The collector soon stops visiting its tuples."""

    def __init__(self, fields: Sequence[Any]) -> None:
        passage, text, start, terms, cues, sketch, words, timely, held, row, (before, after), links, names = fields
        self.passage: str = passage
        self.row: Row = row
        self.id: str = row["id"]
        self.whole = text is None
        self.text: str = row["text"] if text is None else text
        self.start: int = start or 0
        self.seconds: float | None = held[2]  # into a recording
        self.spaced_terms = f" {terms.replace(' ', '  ')} "  # each between spaces of its own, to be counted there
        self.length = terms.count(" ") + 1
        self.cues: tuple[str, ...] = tuple((cues or "").split())
        self.sketch: bytes | None = sketch
        self.words: bytes | None = words
        self.timely: bool = timely
        self.written_at = native(held[0])
        self.replaced_at: datetime | None = held[1] and native(held[1])  # by an update
        self.has_question = "?" in self.text
        self.asks = self.text.rstrip().endswith("?")
        self.before: tuple[str, ...] = tuple(before)  # the nearest first
        self.after: tuple[str, ...] = tuple(after)
        self.around: tuple[str, ...] = (*(*before, "", "")[:2], *(*after, "")[:1])  # one and two before, one after
        self.links = tuple(map(Link._make, links))
        self.names: tuple[str, ...] = tuple(names)
        self.at = native(row["at"]).timestamp()
        self.order = self.at, native(row["recorded_at"]).timestamp()
        self.happened = tuple(
            native(row[end]).timestamp() for end in ("happened_start", "happened_end") if row.get(end)
        )
        self.thread: str | None = row.get("thread") and thread_token(row["space"], row["thread"])
        self.speaker: str | None = row.get("speaker")
        self.spoken = row.get("role") in (None, "user", "assistant")
        self.settled = row["status"] == "current" and not (row.get("valid_until") or row.get("expires"))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.spaced_terms.split())

    @cached_property
    def term_hashes(self) -> bytes:
        return array("q", map(hash, self.terms)).tobytes()

    @cached_property
    def traits(self) -> bytes:
        """Its Traits, packed."""
        traits = Traits(
            length=min(math.log(self.length) / 4, 1),
            personal=min(sum(map(self.spaced_terms.count, (" i ", " my ", " we "))) / 4, 1),
            figures=bool(re.search(r"\d", self.text)),
            opens_thread=len(self.before) < 2,
        )
        return array("f", traits).tobytes()

    @cached_property
    def _opening(self) -> str:
        return name_key(self.row.get("title") or self.text[:120])

    def is_about(self, name: str) -> bool:
        """Whether the name is its title, or stands where a subject does."""
        if self.row.get("title"):
            return self._opening.split(" (")[0].split(",")[0] == name
        return name in self._opening and not self._opening.endswith(name)

    @cached_property
    def voice(self) -> Voice:
        row = self.row
        among_others = bool(row.get("group") or row.get("shared_from"))
        return voice(row["kind"], row.get("role"), self.speaker, row.get("author"), among_others)

    @cached_property
    def statement(self) -> Statement:
        return statement(self.text, self.voice)

    def has_other_key_than(self, other: "Card") -> bool:
        """Then their writer has said that they are about two things."""
        keys = self.row.get("key"), other.row.get("key")
        return all(keys) and keys[0] != keys[1]

    def is_outdated_by(self, changed: set[str]) -> bool:
        return self.id in changed or (self.thread in changed and len(self.after) < 2)

    def memory(self) -> Memory | None:
        return to_memory(self.row) if self.whole else None


def load(reader: Reader, spaces: Sequence[str], passages: Sequence[str]) -> list[Card]:
    return decoded(
        reader,
        Card,
        f"""UNWIND $ids AS id MATCH (p:Passage {{id: id}})<-[:HAS_PASSAGE]-(m) USING INDEX SEEK p:Passage(id)
        WHERE p.space IN $spaces
        RETURN collect([id, p.text, p.start, p.terms, p.cues, p.sketch, p.words, p.timely,
            [toString(p.recorded_at), toString(p.replaced_at), p.seconds],
            CASE WHEN p.text IS NULL THEN {RECORD} ELSE {_OUTLINE} END,
            CASE WHEN m.thread IS NULL THEN [[], []] ELSE [
                [(m)<-[:NEXT]-(o) | o.id] + [(m)<-[:NEXT]-()<-[:NEXT]-(o) | o.id],
                [(m)-[:NEXT]->(o) | o.id] + [(m)-[:NEXT]->()-[:NEXT]->(o) | o.id]] END,
            COLLECT {{ MATCH (m)-[r:!NEXT&!DERIVED_FROM]-(other:Memory)
                WHERE coalesce(r.by, '') <> 'similarity' AND {IS_TYPED}
                RETURN {LINK} ORDER BY r.strength DESC LIMIT $links }},
            [(m)-[r:MENTIONS]->(e:NamedEntity) WHERE p.text IS NULL OR p.text CONTAINS r.name | {MAIN_KEY}]])""",
        ids=list(passages),
        spaces=spaces,
        links=MOST_LINKS,
    )


def successors(reader: Reader, ids: Sequence[str], selection: Selection) -> dict[str, str]:
    """For each retired memory, the selected one that now stands in its place, if there is one."""
    query = f"""UNWIND $ids AS id MATCH (:Memory {{id: id}})<-[:SUPERSEDES|MERGED_FROM*1..]-(m)
    WITH DISTINCT id, m WHERE {SELECTED}
    WITH id, m ORDER BY m.at DESC, m.recorded_at DESC
    WITH id, collect(m.id)[0] AS successor RETURN collect([id, successor])"""
    return dict(value(reader, query, ids=list(ids), f=parameters(selection)))


def replaced(reader: Reader, ids: Sequence[str]) -> dict[str, list[Memory]]:
    """What each memory, or a source of it, last superseded."""
    query = f"""RETURN [id IN $ids | COLLECT {{
        MATCH (:Memory {{id: id}})-[:MERGED_FROM*0..1]->()-[:SUPERSEDES]->(m)
        WITH DISTINCT m ORDER BY m.at DESC, m.recorded_at DESC LIMIT $most RETURN {RECORD} }}]"""
    if not ids:
        return {}
    found = decoded(reader, lambda rows: list(map(to_memory, rows)), query, ids=list(ids), most=_MOST_REPLACED)
    return dict(zip(ids, found, strict=True))
