"""A line of the reference MCP memory server's file: an entity with its observations, or a relation."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Unusable, digest, line


def fits(record: Mapping[str, Any]) -> bool:
    return {"name", "entityType"} <= record.keys() or {"from", "to", "relationType"} <= record.keys()


def read(record: Mapping[str, Any], place: str, _: Dates) -> Iterator[Found]:
    if "relationType" in record:
        origin = {"source": record["from"], "relation": record["relationType"], "target": record["to"]}
        verb = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", record["relationType"]).lower()
        text = _words(f"{record['from']} {verb} {record['to']}")
        yield Entry(place, "mcp", digest(origin), {"text": text, "kind": "fact"}, origin)
        return
    name, type, observations = _words(record["name"]), line(record["entityType"]), record.get("observations")
    for observation in [observations] if isinstance(observations, str) else observations or [type or name]:
        # An observation seldom names its subject, and must not be taken for the user's own statement.
        text = f"{name}: {observation.strip()}"
        fields = {"text": text, "title": name, "kind": "fact", "tags": [type] if type else []}
        yield Entry(place, "mcp", digest(record["name"], observation.strip()), fields, {"id": record["name"]})


def _words(name: str) -> str:
    if not name.strip():
        raise Unusable("it has no name")
    return " ".join(name.replace("_", " ").split())
