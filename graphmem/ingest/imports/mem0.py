"""One result of mem0's `get_all`, from the library or the hosted service."""

from collections.abc import Iterator, Mapping
from datetime import UTC, timedelta
from typing import Any

from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Unusable, line
from graphmem.ingest.imports.rows import role_of, tags_in

_ORIGIN = ("id", "updated_at", "attributed_to", "app_id")


def fits(record: Mapping[str, Any]) -> bool:
    is_memory = {"id", "memory"} <= record.keys() and not {"hash", "updated_at"}.isdisjoint(record)
    return is_memory or {"source", "relationship"} <= record.keys() <= {
        "source",
        "relationship",
        "target",
        "destination",
    }


def read(record: Mapping[str, Any], place: str, dates: Dates) -> Iterator[Found]:
    if "memory" not in record:
        raise Unusable("it is a relation of mem0's graph, which names no owner and was drawn from the memories")
    fields = {
        "text": record["memory"],
        "kind": "fact",
        "at": dates.stamp(record.get("created_at") or record.get("updated_at"), place),
        "role": role_of(record.get("role") or record.get("attributed_to")),
        "speaker": line(record.get("actor_id")),
        "thread": line(record.get("run_id") or record.get("session_id")),
        "tags": tags_in(record.get("categories")),
        "metadata": record.get("metadata"),
    }
    if last_day := dates.read(record.get("expiration_date"), place):
        # mem0 keeps a memory to the end of that day in UTC.
        fields["expires"] = last_day if last_day.tzinfo else last_day.replace(tzinfo=UTC) + timedelta(days=1)
    origin = {name: record.get(name) for name in _ORIGIN}
    yield Entry(
        place, "mem0", str(record["id"]), fields, origin, line(record.get("user_id")), line(record.get("agent_id"))
    )
