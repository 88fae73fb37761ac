"""An export's records as nodes and relationships, with everything checked that a restore relies on."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import ValidationError

from graphmem.errors import describe
from graphmem.ingest.backup import records, values
from graphmem.ingest.backup.lines import Reader
from graphmem.ingest.backup.records import Record
from graphmem.model import limits
from graphmem.model.media import SUFFIXES, Format
from graphmem.model.records import Forgetting
from graphmem.model.scope import Space
from graphmem.store.backup.layout import KEYS, PART_KEYS, PARTS, SET_ASIDE, Node, Pending, Relationship, portable
from graphmem.store.database import Row
from graphmem.store.media import DISCARD
from graphmem.store.rows import to_memory

_ID = re.compile(r"[A-Za-z0-9_-]{1,100}")
_KEY_BYTES = 8000  # Neo4j indexes no more
_SCOPE = tuple(Space.model_fields)
# What each record may follow.
_IN_A_SPACE = ("space", "node", "part", "content")
_FOLLOWS = {
    "graphmem export": ("",),
    "space": ("graphmem export", "end of space"),
    "node": _IN_A_SPACE,
    "part": ("node", "part"),
    "content": ("part", "content"),
    "relationship": (*_IN_A_SPACE, "relationship"),
    "job": (*_IN_A_SPACE, "relationship", "job"),
    "end of space": (*_IN_A_SPACE, "relationship", "job"),
    "end": ("graphmem export", "end of space"),
}
_REQUIRED: dict[str, dict[str, type]] = {
    "Memory": {"namespace": str, "at": datetime, "recorded_at": datetime, "utc_offset": int},
    "MemoryVersion": {"namespace": str, "id": str, "valid_until": datetime},
    "Passage": {"id": str, "terms": str, "timely": bool, "at": datetime, "recorded_at": datetime},
    "Annotation": {"cause": str, "keywords": list, "tags": list, "recorded_at": datetime},
    "Frame": {"model": str, "seconds": float, "embedding": list},
    "MediaFile": {"mime": str, "size": int, "sha256": str},
    "Job": {"id": str, "kind": str},
}
_OPTIONAL: dict[str, dict[str, type]] = {
    "Memory": dict.fromkeys(("updated_at", "valid_until", "expires"), datetime) | {"shared_from": str},
    "Passage": {"text": str, "cues": str, "sketch": bytes, "words": bytes, "replaced_at": datetime, "seconds": float},
}
_INDEXED = ("id", "key", "external_id", "defines", "surname")


class Opening(NamedTuple):
    space: Space
    properties: Row


Item = records.Header | Opening | Node | bytes | Relationship | Pending | records.SpaceEnd | records.End


class Items:
    """A file is not trusted: nothing that comes out of here names a path, or a space other than the one it is in."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._space = Space()
        self._owner = self._latest = Node("", {})
        self._content = 0

    def __iter__(self) -> Iterator[Item]:
        before = ""
        for record in self._reader:
            try:
                if before not in _FOLLOWS[record.type]:
                    raise ValueError(f"a record of type {record.type!r} can't follow one of type {before!r}")
                item = self._item(record)
            except ValidationError as error:
                raise self._reader.fault(describe(error)) from None
            except (ValueError, OverflowError, RecursionError) as error:
                raise self._reader.fault(str(error)) from None
            before = record.type
            yield item

    def _item(self, record: Record) -> Item:
        match record:
            case records.SpaceStart():
                return self._opening(record)
            case records.NodeRecord():
                self._owner = self._latest = self._node(record)
                return self._latest
            case records.PartRecord():
                self._latest, self._content = self._part(record), 0
                return self._latest
            case records.Content():
                self._content += len(record.base64)
                if self._latest.label != "MediaFile" or self._content > limits.MEDIA_BYTES:
                    raise ValueError(f"content must follow a MediaFile, and fit in {limits.MEDIA_BYTES:,} bytes")
                return record.base64
            case records.RelationshipRecord():
                return _relationship(record)
            case records.JobRecord():
                job = self._checked("Job", record.properties).properties
                if job["kind"] == DISCARD:
                    raise ValueError("an export holds no job that deletes a file")
                return Pending(job | {"due": record.due and record.due.astimezone(UTC)}, record.memories)
        return record

    def _opening(self, record: records.SpaceStart) -> Opening:
        if record.group and (record.user or record.agent):
            raise ValueError("a group's space has no user or agent")
        self._space = Space.model_validate(record.model_dump())
        properties = self._checked("Space", record.properties).properties
        Forgetting.model_validate_json(properties.get("forgetting", "{}"))
        return Opening(self._space, properties)

    def _node(self, record: records.NodeRecord) -> Node:
        if record.label not in KEYS:
            raise ValueError(f"{record.label[:60]!r} is not the label of a node that graphmem exports")
        node = self._checked(record.label, record.properties)
        if node.label == "Memory" and not _ID.fullmatch(node.properties["id"]):
            raise ValueError("a memory's id may hold only letters, digits, - and _")
        return node

    def _part(self, record: records.PartRecord) -> Node:
        if record.label not in PARTS or self._owner.label != "Memory" or self._latest.label == "MediaFile":
            raise ValueError(f"{record.label[:60]!r} is not a part of the {self._latest.label} before it")
        part, owner = self._checked(record.label, record.properties), self._owner.properties["id"]
        held = part.properties
        if re.split("[:~]", str(held.get("id", owner)))[0] != owner:
            raise ValueError(f"this {part.label} belongs to another memory")
        if not re.fullmatch("[a-z]{0,8}", str(held.get(SET_ASIDE, ""))):
            raise ValueError(f"{SET_ASIDE!r} may hold only a few letters")
        if part.label == "Passage" and len(held.get("sketch", "")) != len(held.get("embedding", "")):
            raise ValueError("this passage's sketch and embedding differ in length")
        if part.label == "MediaFile" and Format.model_validate(held).mime not in SUFFIXES:
            raise ValueError(f"{held['mime'][:60]!r} is not a format of media that graphmem keeps")
        return part

    def _checked(self, label: str, written: Row) -> Node:
        held = values.read(written)
        if local := held.keys() - portable(label, held).keys():
            raise ValueError(f"{min(local)!r} is for the store to set")
        _require_types(label, held)
        if any(part in held for part in _SCOPE) and {part: held.get(part) for part in _SCOPE} != dict(self._space):
            raise ValueError(f"this {label} names another space than the one it is listed in")
        if label in ("Memory", "MemoryVersion"):
            try:
                to_memory({name: _as_text(item) for name, item in held.items()})
            except (KeyError, TypeError, AttributeError) as error:
                raise ValueError(f"this {label} is not valid: {error}") from None
        return Node(label, held)


def _as_text(item: object) -> object:
    if isinstance(item, list):
        return list(map(_as_text, item))
    return item.isoformat() if isinstance(item, datetime) else item


def _require_types(label: str, held: Row) -> None:
    keys = KEYS.get(label, ())
    required = _REQUIRED.get(label, {}) | dict.fromkeys(keys, str)
    for name, sort in (_OPTIONAL.get(label, {}) | required).items():
        if name in held or name in required:
            item = held.get(name)
            if not isinstance(item, sort):
                raise ValueError(f"this {label} needs {name!r} to be of type {sort.__name__}")
            if isinstance(item, datetime) and (item.tzinfo is None or item.year > 9998):
                raise ValueError(f"{name!r} has no offset, or is too far off")
    for name in (*_INDEXED, *keys):
        if len(str(held.get(name)).encode()) > _KEY_BYTES:
            raise ValueError(f"{name!r} is longer than {_KEY_BYTES:,} bytes")


def _relationship(record: records.RelationshipRecord) -> Relationship:
    if record.name in (*PARTS.values(), "FOR"):
        raise ValueError(f"{record.name} can't join two nodes")
    lengths = {label: len(keys) + 1 for label, keys in KEYS.items()}
    for address, known in ((record.start, lengths | dict.fromkeys(PART_KEYS, 3)), (record.end, lengths)):
        if not address or len(address) != known.get(address[0]):
            raise ValueError("each end of a relationship is a label and that label's keys")
    return Relationship(record.name, record.start, record.end, values.read(record.properties))
