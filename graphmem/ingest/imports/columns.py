"""Which column, or key of a JSON record, holds which field."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from graphmem.errors import InvalidInput

# For each field, the names that mean it, the surest first.
_NAMES = {
    "text": "text content memory fact message body pagecontent note notes observation description value",
    "title": "title subject heading",
    "at": "at createdat timestamp datetime date created createtime createdtime datecreated sentat when time",
    "time": "time",
    "tags": "tags tag labels categories",
    "kind": "kind",
    "key": "key",
    "uri": "uri url link",
    "importance": "importance",
    "confidence": "confidence",
    "expires": "expires expiresat expirationdate",
    "thread": "thread threadid conversationid conversation sessionid session chatid runid",
    "role": "role",
    "speaker": "speaker author sender from",
    "user": "userid user owner",
    "agent": "agentid agent",
    "external_id": "externalid",
    "id": "id uuid messageid",
    "metadata": "metadata",
    "data": "data",
}
KEEP = "-"


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """ "Created At", "created_at" and "createdAt" are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


class Columns:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        if unknown := chosen.keys() - _NAMES.keys():
            raise InvalidInput(f"columns: {min(unknown)!r} is not a field. Use {', '.join(_NAMES)}.")
        taken = set(map(plain, chosen.values()))
        self._names = {
            field: [plain(chosen[field])] if field in chosen else [name for name in names.split() if name not in taken]
            for field, names in _NAMES.items()
        }
        self._unmet = {field: name for field, name in chosen.items() if name != KEEP}
        self._match = lru_cache(maxsize=256)(self._matched)

    def of(self, names: Iterable[str]) -> Mapping[str, str]:
        """For each field that one of these names means, that name."""
        return self._match(tuple(names))

    def _matched(self, names: tuple[str, ...]) -> Mapping[str, str]:
        free = {plain(name): name for name in reversed(names) if plain(name)}
        found = {}
        for field, wanted in self._names.items():
            if name := next((name for name in wanted if name in free), None):
                found[field] = free.pop(name)
                self._unmet.pop(field, None)
        return found

    def require_all_met(self) -> None:
        for field, name in self._unmet.items():
            raise InvalidInput(f"No record has a column {name!r}, which was named for {field}.")
