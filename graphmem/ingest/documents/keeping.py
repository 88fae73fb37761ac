"""Store a document, see whether its source has changed, and bring it up to date."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, NotFound, Unreachable
from graphmem.ingest import drafting
from graphmem.ingest.documents import formats, sources
from graphmem.ingest.documents.raw import Raw
from graphmem.ingest.documents.sources import Source
from graphmem.ingest.upsert import upsert
from graphmem.language.secrets import mask
from graphmem.model.documents import Document, Filing, Outcome, State
from graphmem.model.drafts import Draft
from graphmem.model.records import Memory
from graphmem.model.scope import Scope
from graphmem.model.values import checked, storable
from graphmem.store import documents
from graphmem.store.database import Reader
from graphmem.store.spaces import Change

# What one source can do wrong. A database that is down is not among it, and ends a run over many.
SOURCE_FAULTS = (InvalidInput, NotFound, Unreachable)
_LONGEST_TITLE = 200


@contextlib.contextmanager
def naming(source: Source) -> Iterator[None]:
    """Have an error say which source it is about."""
    try:
        yield
    except SOURCE_FAULTS as error:
        raise type(error)(f"{mask(source.location)[0]}: {error}") from error.__cause__


def add(backend: Backend, scope: Scope, source: Source, raw: Raw, filing: Filing) -> tuple[Document, State]:
    source = source._replace(location=drafting.guarded(source.location, backend.settings, []))
    known = next(iter(documents.by_source(backend.db, [scope.home.key], source.location)), None)
    return _store(backend, scope, source, raw, filing, known)


def refresh(backend: Backend, scope: Scope, document: Document) -> Outcome:
    source = _source_of(document)
    try:
        _, state = _store(backend, scope, source, _load_again(source), Filing(), document)
    except SOURCE_FAULTS as error:
        return troubled(backend, document, error)
    return Outcome(source=source.location, state=state, id=document.id)


def check(backend: Backend, document: Document) -> Outcome:
    source = _source_of(document)
    try:
        checksum = _load_again(source).checksum
    except SOURCE_FAULTS as error:
        return troubled(backend, document, error)

    def compare(change: Change) -> bool:
        changed = checksum != documents.checksum(change, document.id)
        documents.note(change, document.id, needs_update=changed, problem=None)
        return changed

    changed = backend.change(document.scope, compare, repeatable=True)
    return Outcome(source=source.location, state="changed" if changed else "unchanged", id=document.id)


def troubled(backend: Backend, document: Document, error: Exception) -> Outcome:
    """The document stays as it is."""
    backend.change(document.scope, partial(documents.note, id=document.id, problem=str(error)), repeatable=True)
    return failure(document.source or "", error, document.id)


def failure(location: str, error: Exception, id: str | None = None) -> Outcome:
    state: State = "missing" if isinstance(error, NotFound) else "failed"
    return Outcome(source=storable(location), state=state, id=id, reason=str(error))


def _source_of(document: Document) -> Source:
    if document.source is None or document.source_type in (None, "text"):
        raise InvalidInput(f"Document {document.id} was given as text, so there is no source to read. Add it again.")
    return Source(document.source, "url" if document.source_type == "url" else "file")


def _load_again(source: Source) -> Raw:
    if "[masked: " in source.location:
        raise InvalidInput("Its address held a credential, which was not stored. Add it again.")
    if source.type == "file" and sources.resolved(source.location) != Path(source.location):
        raise InvalidInput("Its path now leads through a link, which is not followed. Add it again.")
    return sources.load(source)


def _store(
    backend: Backend, scope: Scope, source: Source, raw: Raw, filing: Filing, known: Document | None
) -> tuple[Document, State]:
    encoding = filing.encoding or (known.encoding if known else None)
    read = {"checksum": raw.checksum, "format": formats.format_of(raw), "encoding": encoding}
    noted = {"source": source.location, "source_type": source.type, "needs_update": False, "problem": None, **read}

    def find(reader: Reader) -> Document | None:
        space = known.scope if known else scope.home
        return next(iter(documents.by_source(reader, [space.key], source.location)), None)

    def finish(change: Change, memory: Memory) -> tuple[Document, State]:
        documents.note(change, memory.id, **noted)
        state: State = "added" if not known else "unchanged" if memory.updated_at == known.updated_at else "updated"
        return documents.get(change, memory.id), state

    if not known or any(getattr(known, name) != item for name, item in read.items()):
        content = formats.read(raw, encoding)
        title = noted["source_title"] = _title(backend, content.title or PurePath(raw.name).stem)
        # A title that a person gave outlasts the source's own.
        title = known.title if known and known.title != known.source_title else title
        fields = {"text": content.text, "landmarks": content.landmarks, "title": title}
    elif filing.details or not filing.enrich:
        fields = {"text": known.text}
    else:
        return backend.change(known.scope, partial(finish, memory=known), repeatable=True)
    fields |= {"kind": "document", "uri": None if known else _uri(source)}
    draft = checked(Draft, {**fields, **filing.details, "enrich": filing.enrich})
    return upsert(backend, scope, draft, known, find, finish)


def _uri(source: Source) -> str:
    return Path(source.location).as_uri() if source.type == "file" else source.location


def _title(backend: Backend, found: str) -> str | None:
    title: str = drafting.guarded(storable(found), backend.settings, [])
    return " ".join(title.split())[:_LONGEST_TITLE].strip() or None
