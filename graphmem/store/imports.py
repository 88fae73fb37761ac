"""What an import leaves in the graph so that the next one can tell what is new."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from graphmem.model.scope import Space
from graphmem.store.database import Reader, value
from graphmem.store.spaces import Change

BY_IMPORT = "import"


class Known(NamedTuple):
    id: str
    fingerprint: str | None


def known(reader: Reader, space: Space, external_ids: Iterable[str]) -> dict[str, Known]:
    rows = value(
        reader,
        """UNWIND $ids AS id MATCH (m:Memory {space: $key, external_id: id})
        USING INDEX SEEK m:Memory(space, external_id) RETURN collect([id, m.id, m.import_fingerprint])""",
        key=space.key,
        ids=list(set(external_ids)),
    )
    return {external_id: Known(id, fingerprint) for external_id, id, fingerprint in rows}


def mark(change: Change, fingerprints: Mapping[str, str]) -> None:
    change.run(
        "UNWIND $marks AS mark MATCH (m:Memory {id: mark[0]}) SET m.import_fingerprint = mark[1]",
        marks=[list(pair) for pair in fingerprints.items()],
    )
