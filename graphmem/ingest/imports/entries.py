"""What readers give: entries to store, and remarks on the rest."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from graphmem.model import limits

_NO_VALUE = frozenset(("", "-", "n/a", "#n/a", "na", "nan", "nat", "null", "none"))


class Reference(NamedTuple):
    """A relation to another entry of the same space. For `superseded_by`, `since` is when."""

    relation: str
    target: str
    since: datetime | None = None


class Entry(NamedTuple):
    place: str
    format: str
    id: str  # the external id, which every run gives it again
    fields: Mapping[str, Any]  # arguments of `add`
    origin: Mapping[str, Any] = {}  # old ids and the like, kept in the metadata
    user: str | None = None
    agent: str | None = None
    thread_title: str | None = None
    guessed_at: datetime | None = None  # stands in for `at`, and may differ between runs without being a change
    references: Sequence[Reference] | None = None  # None in a format that has none


class Remark(NamedTuple):
    reason: str
    place: str
    skipped: bool = True


Found = Entry | Remark


class Unusable(Exception):
    """One record can't be imported. The others go on."""

    def __init__(self, reason: str, value: object = None) -> None:
        self.reason, self.value = reason, value

    def at(self, place: str, *, skipped: bool = True) -> Remark:
        return Remark(self.reason, place if self.value is None else f"{place}: {shown(self.value)}", skipped)


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else text[:59] + "…"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_instant).encode()).hexdigest()[:24]


def _instant(time: datetime) -> str:
    return (time.astimezone(UTC) if time.tzinfo else time).isoformat()


def named(name: str) -> str:
    """A name that is short enough to be an id."""
    return name if len(name) <= limits.NAME_CHARACTERS else digest(name)


def present(value: Any) -> Any:
    """None for what tables write where a date or a number is missing."""
    return None if isinstance(value, str) and value.strip().lower() in _NO_VALUE else value


def line(value: object) -> str | None:
    """A title or a name on one line, or None if there is none."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else " ".join(str(value).split())[: limits.LINE_CHARACTERS] or None


class Seen:
    """Counts keys. They spill to a temporary file, so that memory doesn't grow with the source."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE seen (key TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def before(self, *parts: object) -> int:
        """How often this was asked already."""
        key = digest(*parts)
        (times,) = self._db.execute("SELECT times FROM seen WHERE key = ?", [key]).fetchone() or [0]
        self._db.execute("REPLACE INTO seen VALUES (?, ?)", [key, times + 1])
        return int(times)

    def close(self) -> None:
        self._db.close()
