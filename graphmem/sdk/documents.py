"""`mem.documents`. docs/documents.md is its manual."""

import builtins
import contextlib
from collections.abc import Iterable
from hashlib import sha256
from os import PathLike
from typing import Literal, Unpack

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, NotFound
from graphmem.ingest import delete, drafting
from graphmem.ingest.documents import keeping, runs, sources
from graphmem.ingest.documents.raw import Raw
from graphmem.ingest.documents.runs import Progress
from graphmem.ingest.documents.sources import Source
from graphmem.language.places import place_of
from graphmem.model.documents import (
    Document,
    DocumentDetails,
    DocumentPage,
    Excerpt,
    Filing,
    FolderFiling,
    GivenText,
    Outcome,
)
from graphmem.model.places import Place
from graphmem.model.records import Deleted, Memory, MemoryOrId
from graphmem.model.values import NOT_GIVEN, NotGiven, checked, storable
from graphmem.sdk.parts import Part
from graphmem.store import documents, memories, spaces

Location = str | PathLike[str]
DocumentOrSource = Memory | Location


class Documents(Part):
    """A stored document is given by its id, by its source, or as itself."""

    def add(
        self,
        source: Location,
        *,
        title: str | None = None,
        encoding: str | None = None,
        **details: Unpack[DocumentDetails],
    ) -> Document:
        """Read a file or an http(s) URL. Adding a source again refreshes its document."""
        self._scope.require_writable()
        filing, found = checked(Filing, {"title": title, "encoding": encoding, **details}), sources.source_of(source)
        with keeping.naming(found):
            raw = sources.load(found)
            with self._runtime.call() as backend:
                return keeping.add(backend, self._scope, found, raw, filing)[0]

    def add_text(
        self,
        text: str,
        *,
        title: str | None = None,
        source: str | None = None,
        format: Literal["markdown", "text", "html"] = "markdown",
        **details: Unpack[DocumentDetails],
    ) -> Document:
        """A document from a string. A later text with the same `source`, which is any name, takes its place."""
        given = checked(GivenText, {"text": text, "source": source, "format": format})
        filing = checked(Filing, {"title": title, **details})
        raw = Raw(given.text.encode(), "", "text/plain" if format == "text" else f"text/{format}", "utf-8")
        with self._runtime.call() as backend:
            unnamed = sha256(f"{filing.title}{raw.checksum}".encode()).hexdigest()[:16]
            named = Source(given.source or f"text:{unnamed}", "text")
            return keeping.add(backend, self._scope, named, raw, filing)[0]

    def add_folder(
        self,
        folder: Location,
        *,
        progress: Progress | None = None,
        **details: Unpack[DocumentDetails],
    ) -> builtins.list[Outcome]:
        """Add or refresh every document in a folder and below, and say what became of each file."""
        self._scope.require_writable()
        filing = checked(FolderFiling, details)
        with self._runtime.call() as backend:
            return runs.add_folder(backend, self._scope, folder, filing, progress)

    def get(self, document: DocumentOrSource) -> Document:
        with self._runtime.call() as backend:
            return self._find(backend, document)

    def list(
        self,
        *,
        limit: int = 100,
        after: MemoryOrId | None = None,
        tags: builtins.list[str] | None = None,
        needs_update: bool | None = None,
    ) -> builtins.list[Document]:
        """A page of this handle's own documents, in the order of adding."""
        asked = checked(DocumentPage, {"limit": limit, "tags": tags, "needs_update": needs_update})
        with self._runtime.call() as backend:
            db = backend.db
            start = after if after is None or isinstance(after, Memory) else memories.readable(db, self._scope, after)
            found = [document for space in self._owned() for document in documents.page(db, space, asked, start)]
        return sorted(found, key=lambda document: document.recorded_at)[: asked.limit]

    def passages(self, document: DocumentOrSource) -> builtins.list[Excerpt]:
        """Its passages in order, each with the place where it starts."""
        with self._runtime.call() as backend:
            found = self._find(backend, document)
            parts = documents.parts(backend.db, found.id)
        return [Excerpt(text=text, place=place_of(found, text, start) or Place(offset=start)) for start, text in parts]

    def check(
        self, document: DocumentOrSource | NotGiven = NOT_GIVEN, *, progress: Progress | None = None
    ) -> builtins.list[Outcome]:
        """Set `needs_update` by whether the source has changed: for one document, or for all from files and URLs."""
        with self._runtime.call() as backend:
            return [keeping.check(backend, found) for found in self._chosen(backend, document, progress)]

    def refresh(
        self, document: DocumentOrSource | NotGiven = NOT_GIVEN, *, progress: Progress | None = None
    ) -> builtins.list[Outcome]:
        """Read the source again, of one document or of all. Only changed passages are embedded."""
        with self._runtime.call() as backend:
            return [keeping.refresh(backend, self._scope, found) for found in self._chosen(backend, document, progress)]

    def delete(self, document: DocumentOrSource) -> Deleted:
        """Erase it, with its versions, passages and vectors. The source is left alone."""
        with self._runtime.call() as backend:
            return delete.delete(backend, self._scope, self._find(backend, document), history=False)

    def _chosen(
        self, backend: Backend, document: DocumentOrSource | NotGiven, progress: Progress | None
    ) -> Iterable[Document]:
        self._scope.require_writable()
        if document is NOT_GIVEN:
            return runs.tracked(backend, self._scope, progress)
        found = self._find(backend, document)
        memories.owned(backend.db, self._scope, found)
        return runs.counted([found], progress)

    def _find(self, backend: Backend, document: DocumentOrSource) -> Document:
        if isinstance(document, Memory):
            return documents.get(backend.db, memories.readable(backend.db, self._scope, document).id)
        if not isinstance(document, str | PathLike):
            raise InvalidInput(f"Expected a document, its id or its source, not {type(document).__name__}.")
        name = storable(str(document))
        if (found := documents.by_id(backend.db, name)) and self._scope.reads(found.scope):
            return found
        readable = [state.key for state in spaces.look(backend.db, self._scope).states]
        named = documents.by_source(backend.db, readable, name)
        with contextlib.suppress(InvalidInput):
            # Never a text's: a caller could name one after a path, to learn where a link on this disk leads.
            location = drafting.guarded(sources.source_of(name).location, backend.settings, [])
            named += [own for own in documents.by_source(backend.db, readable, location) if own.source_type != "text"]
        if named:
            return min(named, key=lambda found: found.scope != self._scope.home)
        raise NotFound(f"No document {name[:200]!r} in {self._scope.home}. Give its id or its source.")
