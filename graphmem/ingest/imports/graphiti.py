"""A Graphiti graph on a Neo4j server: its episodes, its facts with their validity, and its entities' summaries."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from graphmem.errors import InvalidInput
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Reference, Remark, Seen, Unusable, line
from graphmem.ingest.imports.rows import role_of
from graphmem.ingest.imports.sources import Advance, Source
from graphmem.model.imports import ImportArgs
from graphmem.settings import revealed
from graphmem.store import foreign_graph
from graphmem.store.database import Connection, Database, Row

_URI = re.compile(r"(?:neo4j|bolt)(?:\+s|\+ssc)?://")
# A message is "Ana: text", or "Ana(user): text".
_ACTOR = re.compile(r"^([^:()\n]{0,40}?) ?(?:\((\w+)\))?: ", re.MULTILINE)
_OWN_KEYS = frozenset(
    """uuid group_id name summary labels fact episodes source target successors source_uuid target_uuid
    source_node_uuid target_node_uuid created_at valid_at invalid_at expired_at reference_time""".split()
)


def is_uri(source: object) -> bool:
    return isinstance(source, str) and bool(_URI.match(source))


@contextlib.contextmanager
def opened(uri: str, args: ImportArgs, dates: Dates) -> Iterator[Source]:
    if "@" in uri:
        raise InvalidInput("Give the login as username= and password=, not in the URI.")
    connection = Connection(uri, args.username, revealed(args.password), args.database)
    with contextlib.closing(Database(lambda: connection)) as db:
        try:
            graph = Graph(db, dates)
        except InvalidInput as error:  # it names the settings of graphmem's own server
            raise InvalidInput(str(error).replace("neo4j_", "the source's ")) from None
        if not graph.size:
            raise InvalidInput(
                f"The database {args.database!r} at {uri} holds no Graphiti episodes, facts or entities."
            )
        yield graph


class Graph:
    def __init__(self, db: Database, dates: Dates) -> None:
        self._db, self._dates = db, dates
        readers: dict[foreign_graph.Part, tuple[str, Callable[[Row, str], Entry]]] = {
            foreign_graph.EPISODES: ("episode", self._episode),
            foreign_graph.FACTS: ("fact", self._fact),
            foreign_graph.ENTITIES: ("entity", self._entity),
        }
        # Listed once, so that a graph in use gives the same items to the check and to the import.
        self._parts = [(part, foreign_graph.listed(db, part), *reader) for part, reader in readers.items()]
        self.size = sum(len(ids) for _, ids, *_ in self._parts)

    def read(self, seen: Seen, advance: Advance) -> Iterator[Found]:  # noqa: ARG002
        done = 0
        for part, ids, noun, read in self._parts:
            for row in foreign_graph.loaded(self._db, part, ids):
                place = f"{noun} {row.get('uuid')}"
                try:
                    if not row.get("uuid"):
                        raise Unusable("it has no uuid, so Graphiti did not write it")
                    yield read(row, place)
                except Unusable as unusable:
                    yield unusable.at(place)
                advance(done := done + 1, self.size)
        for name in foreign_graph.communities(self._db):
            yield Remark("it is a community, for which graphmem makes its own collections", f"community {name}")

    def _episode(self, row: Row, place: str) -> Entry:
        if not (text := (row["content"] or "").strip()):
            raise Unusable("it has no text")
        fields = {
            "text": text,
            "kind": "episode",
            "title": line(row["name"]),
            "at": self._dates.stamp(row["at"], place),
        }
        saga = row["saga"] or {}
        if row["source"] == "message" and (said := _message(text)):
            fields |= said | {"kind": "message", "title": None, "thread": f"graphiti-{row['group_id'] or 'messages'}"}
        if saga:
            fields["thread"] = saga["uuid"]
        origin = {"name": row["name"], "source": row["source_description"] or None}
        return _entry(row, place, fields, origin)._replace(thread_title=line(saga.get("name")))

    def _fact(self, row: Row, place: str) -> Entry:
        began = self._dates.stamp(row["valid_at"] or row["reference_time"] or row["created_at"], place)
        ended = self._dates.stamp(row["invalid_at"] or row["expired_at"], place)
        fields = {"text": row.get("fact"), "kind": "fact", "at": min(filter(None, [began, ended]), default=None)}
        references = [Reference("supported_by", episode) for episode in row.get("episodes") or []]
        if len(row["successors"]) == 1:
            references.append(Reference("superseded_by", row["successors"][0], ended))
        else:
            fields["expires"] = ended
        origin = {name: row.get(name) for name in ("source", "target", "created_at", "invalid_at")}
        fields["metadata"] = _attributes(row)
        return _entry(row, place, fields, origin | {"relation": row.get("name")})._replace(references=references)

    def _entity(self, row: Row, place: str) -> Entry:
        fields = {"text": row["summary"], "kind": "summary", "title": line(row.get("name"))}
        fields |= {"tags": sorted(set(row["labels"]) - {"Entity"}), "metadata": _attributes(row)}
        return _entry(row, place, fields | {"at": self._dates.stamp(row["created_at"], place)}, {})


def _entry(row: Row, place: str, fields: dict[str, Any], origin: dict[str, Any]) -> Entry:
    return Entry(place, "graphiti", row["uuid"], fields, {"id": row["uuid"], **origin}, line(row.get("group_id")))


def _message(text: str) -> dict[str, Any] | None:
    """None unless it is one actor's turn."""
    actor = _ACTOR.match(text)
    if not actor or _ACTOR.search(text, actor.end()):
        return None
    role = role_of(actor[2] or actor[1]) or "user"
    return {"text": text[actor.end() :], "role": role, "speaker": None if role_of(actor[1]) else line(actor[1])}


def _attributes(row: Row) -> dict[str, Any]:
    """Those of the user's own entity and edge types."""
    return {name: _json(item) for name, item in row.items() if name not in _OWN_KEYS and item is not None}


def _json(item: object) -> object:
    if isinstance(item, list):
        return list(map(_json, item))
    return item if isinstance(item, str | int | float) else str(item)
