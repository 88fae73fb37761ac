"""`mem.media`: pictures, sound and video."""

from datetime import datetime
from typing import Unpack

import numpy as np

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, require_known
from graphmem.ingest import media
from graphmem.ingest.media import Source
from graphmem.model.drafts import NewDetails
from graphmem.model.filters import FilterArgs, Search
from graphmem.model.media import Media
from graphmem.model.records import Hits, Memory, MemoryOrId
from graphmem.model.values import checked
from graphmem.model.vectors import Floats
from graphmem.providers import senses
from graphmem.recall import pictures, selecting
from graphmem.sdk.parts import Part
from graphmem.store import frames, memories, spaces
from graphmem.store.media import holders


class MediaLibrary(Part):
    def add(self, source: Source, text: str | None = None, **details: Unpack[NewDetails]) -> Memory:
        """Keep a file, given by its path or as bytes. `text` is its caption; by default, its name."""
        with self._runtime.call() as backend:
            return media.store(backend, self._scope, source, text, details)

    def get(self, id: MemoryOrId) -> Media:
        """Where a memory's original is, and what models have made of it."""
        with self._runtime.call() as backend:
            return media.get(backend, memories.readable(backend.db, self._scope, id))

    def search(
        self,
        query: str | None = None,
        *,
        image: Source | None = None,
        like: MemoryOrId | None = None,
        limit: int = 10,
        **filters: Unpack[FilterArgs],
    ) -> Hits:
        """Pictures and videos by what they show: in words, in a picture, or in a memory that is already stored."""
        if sum(given is not None for given in (query, image, like)) != 1:
            raise InvalidInput("Give exactly one of query, image and like.")
        require_known(filters, FilterArgs.__annotations__)
        asked = checked(Search, {"query": "a picture" if query is None else query, "limit": limit, **filters})
        with self._runtime.call() as backend:
            if not senses.is_named(backend.settings.image_model):
                raise InvalidInput("Searching pictures needs a model, and image_model is 'none'.")
            selection = selecting.for_search(asked, datetime.now(backend.settings.zone))
            readable = [state.key for state in spaces.look(backend.db, self._scope).states]
            if like is not None:
                own = memories.readable(backend.db, self._scope, like)
                hits = pictures.by_picture(backend, readable, _stored_vector(backend, own), selection, limit + 1)
                return Hits([hit for hit in hits if hit.memory.id != own.id][:limit], hits.warnings)
            if image is not None:
                return pictures.by_picture(backend, readable, _vector_of(backend, image), selection, limit)
            return pictures.by_words(backend, readable, asked.query, selection, limit)

    def reprocess(self, id: MemoryOrId | None = None) -> int:
        """Have this client's models go over one file again, or all that the handle owns. Returns how many."""
        self._scope.require_writable()
        with self._runtime.call() as backend:
            if id is None:
                return sum(media.reprocess(backend, space, holders(backend.db, space.key)) for space in self._owned())
            memory = memories.owned(backend.db, self._scope, id)
            return media.reprocess(backend, memory.scope, [media.get(backend, memory).memory])


def _stored_vector(backend: Backend, memory: Memory) -> Floats:
    model = backend.settings.image_model
    if (vector := frames.first_of(backend.db, memory.id, model)) is None:
        raise InvalidInput(f"Memory {memory.id} is no picture that {model} has seen. New ones are seen after flush().")
    return np.array(vector, np.float32)


def _vector_of(backend: Backend, image: Source) -> Floats:
    with media.opened(image) as upload:
        from graphmem.providers.decoding import picture

        if upload.format.kind != "image":
            raise InvalidInput(f"image must be a picture, not {upload.format.mime}.")
        decoded = picture(upload.file)
    return np.asarray(senses.sight(backend.settings).see([decoded])[0])
