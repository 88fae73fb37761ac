"""Entries checked, given their spaces, and gathered into batches of bounded size."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from graphmem.errors import InvalidInput
from graphmem.ingest import drafting
from graphmem.ingest.imports.entries import Entry, Found, Remark, Seen, Unusable, digest
from graphmem.ingest.imports.owners import Owners
from graphmem.ingest.imports.sources import Advance, Source
from graphmem.ingest.imports.tally import Tally
from graphmem.model.drafts import Draft
from graphmem.model.scope import Scope, Space
from graphmem.model.values import checked
from graphmem.settings import Settings

_BATCH_ENTRIES = 500
_BATCH_CHARACTERS = 1_000_000


class Item(NamedTuple):
    entry: Entry
    scope: Scope
    draft: Draft
    fingerprint: str  # of all that the source says of it


def batches(source: Source, owners: Owners, settings: Settings, tally: Tally, advance: Advance) -> Iterator[list[Item]]:
    """Each batch is for one space, and keeps the order of the source."""
    waiting: dict[Space, list[Item]] = defaultdict(list)
    count = characters = 0
    with contextlib.closing(Seen()) as seen:
        for item in _items(source.read(seen, advance), owners, settings, seen, tally):
            waiting[item.scope.home].append(item)
            count += 1
            characters += len(item.draft.text) + len(str([item.draft.data, item.draft.metadata]))
            if count == _BATCH_ENTRIES or characters > _BATCH_CHARACTERS:
                yield from waiting.values()
                waiting.clear()
                count = characters = 0
    yield from waiting.values()


def _items(found: Iterable[Found], owners: Owners, settings: Settings, seen: Seen, tally: Tally) -> Iterator[Item]:
    for entry in found:
        if isinstance(entry, Remark):
            tally.note(entry)
            continue
        try:
            item = _item(entry, owners, settings)
            _count(item, seen, tally)
        except Unusable as unusable:
            tally.note(unusable.at(entry.place))
        else:
            yield item


def _item(entry: Entry, owners: Owners, settings: Settings) -> Item:
    fields = {name: value for name, value in entry.fields.items() if value is not None}
    origin = {"from": entry.format, **entry.origin, "user": entry.user, "agent": entry.agent}
    metadata = fields.get("metadata", {})
    metadata = dict(metadata) if isinstance(metadata, dict) else {"metadata": metadata}
    if "imported" in metadata:
        origin["earlier"] = metadata["imported"]
    fields["metadata"] = metadata | {"imported": {name: value for name, value in origin.items() if value is not None}}
    try:
        scope = owners.scope(entry.user, entry.agent)
        draft = checked(Draft, {"at": entry.guessed_at, **fields, "external_id": entry.id})
        if settings.secrets == "refuse":
            drafting.guarded([draft.model_dump(exclude={"at", "expires"}), entry.thread_title], settings, [])
    except InvalidInput as error:
        raise Unusable(str(error).removesuffix(" Nothing was stored.").rstrip(".")) from None
    return Item(entry, scope, draft, digest(fields))


def _count(item: Item, seen: Seen, tally: Tally) -> None:
    space = item.scope.home
    key = space.key
    if seen.before("id", key, item.draft.external_id):
        raise Unusable("it repeats an earlier record, or its id")
    tally.formats[item.entry.format] = None
    tally.spaces[space] += 1
    tally.threads += bool(item.draft.thread and not seen.before("thread", key, item.draft.thread))
    tally.relations += len(item.entry.references or ())
