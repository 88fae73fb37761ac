"""Work through many documents. One that can't be read is reported, and the rest go on."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, NotFound
from graphmem.ingest.documents import folders, keeping, sources
from graphmem.model.documents import Document, Filing, Outcome
from graphmem.model.scope import Scope
from graphmem.store import documents, spaces

T = TypeVar("T")
Progress = Callable[[int, int], None]


def add_folder(
    backend: Backend, scope: Scope, given: object, filing: Filing, progress: Progress | None
) -> list[Outcome]:
    source = sources.source_of(given)
    if source.type != "file" or not os.path.isdir(source.location):  # noqa: PTH112
        raise (InvalidInput if os.path.exists(source.location) else NotFound)(f"{given} is not a folder.")  # noqa: PTH110
    folder = Path(source.location)
    before = documents.tracked(backend.db, scope.home, os.path.join(folder, ""))  # noqa: PTH118
    ids = {known.source: known.id for known in before}
    outcomes = [
        found if isinstance(found, Outcome) else _add_file(backend, scope, found, filing, ids.get(str(found)))
        for found in counted(list(folders.survey(folder)), progress)
    ]
    vanished = [known.id for known in before if not os.path.lexists(known.source)]
    return outcomes + [keeping.check(backend, document) for document in _loaded(backend, vanished)]


def _add_file(backend: Backend, scope: Scope, path: Path, filing: Filing, known: str | None) -> Outcome:
    try:
        source = sources.source_of(path)
        document, state = keeping.add(backend, scope, source, sources.load(source), filing)
    except keeping.SOURCE_FAULTS as error:
        stored = documents.by_id(backend.db, known) if known else None
        return keeping.troubled(backend, stored, error) if stored else keeping.failure(str(path), error)
    return Outcome(source=document.source or "", state=state, id=document.id)


def tracked(backend: Backend, scope: Scope, progress: Progress | None) -> Iterator[Document]:
    """In a group, only the handle's own: a path that another member gave is not this machine's to read."""
    author = scope.user or scope.agent
    found = [known for space in spaces.owned(backend.db, scope) for known in documents.tracked(backend.db, space)]
    ids = [known.id for known in found if not scope.group or known.author == author]
    return (document for id in counted(ids, progress) for document in _loaded(backend, [id]))


def _loaded(backend: Backend, ids: Sequence[str]) -> Iterator[Document]:
    """One at a time, since each may be large."""
    return filter(None, (documents.by_id(backend.db, id) for id in ids))


def counted(items: Sequence[T], progress: Progress | None) -> Iterator[T]:
    for done, item in enumerate(items, 1):
        yield item
        if progress:
            progress(done, len(items))
