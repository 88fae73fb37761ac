"""Tell what each record of a file is by its shape, and hand it to its reader."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from graphmem.errors import InvalidInput
from graphmem.ingest.imports import chatgpt, claude, mcp_memory, mem0
from graphmem.ingest.imports.dates import Dates
from graphmem.ingest.imports.entries import Entry, Found, Remark, Unusable
from graphmem.ingest.imports.json_stream import Record
from graphmem.ingest.imports.rows import Rows

_READERS: list[tuple[Callable[[Any], bool], Callable[[Any, str, Dates], Iterator[Found]]]] = [
    (module.fits, module.read) for module in (chatgpt, claude, mem0, mcp_memory)
]
_MESSAGE_LISTS = ("messages", "conversation", "conversations", "history", "turns")
_DEEPEST = 4
_OUR_EXPORT = ("graphmem export", "space", "node", "part", "relationship", "job")


class Records:
    def __init__(self, rows: Rows, dates: Dates, *, tabular: bool) -> None:
        self._rows, self._dates, self._tabular = rows, dates, tabular

    def read(self, records: Iterable[Record | Remark]) -> Iterator[Found]:
        for record in records:
            yield from [record] if isinstance(record, Remark) else self._guarded(record, 0)

    def _guarded(self, record: Record, depth: int) -> Iterator[Found]:
        try:
            yield from self._rows.row(record.value, record.place, 0) if self._tabular else self._read(record, depth)
        except Unusable as unusable:
            yield unusable.at(record.place)
        except (AttributeError, KeyError, TypeError, RecursionError) as error:
            yield Remark("a field is missing, or of the wrong type", f"{record.place}: {error}")

    def _read(self, record: Record, depth: int) -> Iterable[Found]:
        place, value, run = record
        if isinstance(value, str):
            return self._rows.text(value, place)
        if isinstance(value, list):
            value = {"messages": value}
        if not isinstance(value, dict):
            raise Unusable("it is neither a text nor an object", value)
        if "crc" in value and value.get("type") in _OUR_EXPORT:
            raise InvalidInput(
                f"{place} is from graphmem's own export, which is restored only as it was written: "
                "whole, unedited, and not from a folder or a zip. Give `graphmem import` that file."
            )
        for fits, read in _READERS:
            if fits(value):
                return read(value, place, self._dates)
        if messages := self._messages(value):
            return self._owned(value, self._rows.conversation(value, messages, place, run))
        lists = {key: items for key, items in value.items() if _holds_records(key, items)}
        if self._rows.fits({key: item for key, item in value.items() if key not in lists}):
            return self._rows.row(value, place, run)
        if depth < _DEEPEST and lists:
            return self._owned(value, self._unwrapped(lists, record, depth))
        if [] in value.values():
            return []
        raise Unusable("it has no key for the text; name one with columns= (--column text=NAME)", list(value))

    def _messages(self, value: Mapping[str, Any]) -> list[Any] | None:
        for key in _MESSAGE_LISTS:
            items = value.get(key)
            if isinstance(items, list) and any(isinstance(item, dict) and self._rows.is_said(item) for item in items):
                return items
        return None

    def _unwrapped(self, lists: Mapping[str, list[Any]], record: Record, depth: int) -> Iterator[Found]:
        for key, items in lists.items():
            for number, item in enumerate(items, 1):
                place = f"{record.place}, {key} {number}" if len(items) > 1 else record.place
                yield from self._guarded(Record(place, item, record.run), depth + 1)

    def _owned(self, outer: Mapping[str, Any], inner: Iterable[Found]) -> Iterator[Found]:
        """What names no owner belongs to the owner of the record around it."""
        owners = self._rows.owners(outer)
        for found in inner:
            if isinstance(found, Entry):
                found = found._replace(user=found.user or owners.get("user"), agent=found.agent or owners.get("agent"))
            yield found


def _holds_records(key: str, items: object) -> bool:
    if not isinstance(items, list) or not items:
        return False
    return isinstance(items[0], dict | list) or key in ("items", "memories", "notes", "facts", "messages")
