"""A Memory as node properties, and back."""

import hashlib
import json
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from graphmem.language.voices import defined_term
from graphmem.model import places
from graphmem.model.records import Memory, Status
from graphmem.model.scope import Space
from graphmem.model.values import flatten
from graphmem.store.database import Row

METADATA_PREFIX = "meta_"

# The driver takes longer over one datetime than over all the rest. `used_at` is no part of a Memory.
RECORD = "m{.*, at: toString(m.at), recorded_at: toString(m.recorded_at), used_at: null}"

_PLAIN = (
    "id kind text title summary uri key external_id author role speaker thread status confidence importance protected "
    "importance_by shared_from made_by llm"
).split()
_LISTS = ("keywords", "tags", "inferred_tags", "sources", "masked")
_TIMES = ("valid_until", "updated_at", "expires")


def utc(time: datetime | None) -> datetime | None:
    return time and time.astimezone(UTC)


def native(stored: Any) -> datetime:
    time: datetime = datetime.fromisoformat(stored) if isinstance(stored, str) else stored.to_native()
    return time


def digest(space: Space, text: str) -> str:
    return hashlib.sha256((space.key + text).encode()).hexdigest()[:32]


def to_properties(memory: Memory) -> Row:
    """With null for whatever is unset, so that writing them removes what an update dropped."""
    start, end = memory.happened or (None, None)
    return {
        **{name: getattr(memory, name) for name in _PLAIN},
        **{name: getattr(memory, name) or None for name in _LISTS},
        **{name: utc(getattr(memory, name)) for name in (*_TIMES, "at", "recorded_at")},
        **dict(memory.scope),
        **{METADATA_PREFIX + path: item for path, item in flatten(memory.metadata).items()},
        "space": memory.scope.key,
        "digest": digest(memory.scope, memory.text),
        "defines": defined_term(memory),
        "tags": memory.tags,
        "origin": memory.origin and memory.origin.model_dump_json(exclude_none=True),
        "withheld": memory.withheld or None,
        "metadata": json.dumps(memory.metadata, ensure_ascii=False) if memory.metadata else None,
        "data": None if memory.data is None else json.dumps(memory.data, ensure_ascii=False),
        "landmarks": places.to_json(memory.landmarks),
        "utc_offset": int((memory.at.utcoffset() or timedelta()).total_seconds()),
        "dates": [utc(date) for date in memory.dates] or None,
        "happened_start": utc(start),
        "happened_end": utc(end),
    }


def to_space(row: Row) -> Space:
    return Space(namespace=row["namespace"], user=row.get("user"), agent=row.get("agent"), group=row.get("group"))


def status_at(row: Row, now: datetime) -> Status:
    """Expiry and a future correction take effect by the clock, before any job has noticed."""
    status: Status = row["status"]
    if row.get("expires") and native(row["expires"]) <= now:
        return "archived"
    if status == "current" and row.get("valid_until") and native(row["valid_until"]) <= now:
        return "superseded"
    return status


def to_memory(row: Row) -> Memory:
    zone = timezone(timedelta(seconds=row["utc_offset"]))

    def local(stored: Any) -> datetime:
        return native(stored).astimezone(zone)

    fields = {name: row[name] for name in (*_PLAIN, *_LISTS, "collections", "withheld") if name in row}
    fields |= {name: local(row[name]) for name in (*_TIMES, "at", "recorded_at") if name in row}
    fields |= {name: json.loads(row[name]) for name in ("metadata", "data", "origin", "landmarks") if name in row}
    if "happened_start" in row:
        fields["happened"] = local(row["happened_start"]), local(row["happened_end"])
    if "dates" in row:
        fields["dates"] = [local(date) for date in row["dates"]]
    return Memory.model_validate(fields | {"scope": to_space(row), "status": status_at(row, datetime.now(UTC))})
