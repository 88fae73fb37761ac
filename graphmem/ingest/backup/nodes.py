"""Store the nodes of an export: each memory in one transaction with its parts, and after its file."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.evolve.indexing import embedder_need, searchable
from graphmem.evolve.media import originals
from graphmem.ingest.backup.export import TEXT_VECTORS
from graphmem.ingest.backup.survey import Findings
from graphmem.model.scope import Space
from graphmem.store import media
from graphmem.store.backup import loading
from graphmem.store.backup.layout import KEYS, Node, Whole
from graphmem.store.spaces import Change

log = logging.getLogger("graphmem")

_BATCH_BYTES = 4_000_000
_NODE_BYTES = 4000


class NodeLoader:
    def __init__(self, backend: Backend, space: Space, findings: Findings, counts: Counter[str]) -> None:
        self._backend, self._space, self._counts = backend, space, counts
        self._same_embedder, self._barred = findings.same_embedder, findings.barred
        self._embedder_works = backend.encoder is not None
        self._batch: list[Whole] = []
        self._size = 0
        self._reserved: dict[str, str] = {}  # by memory, the file that has been written for it

    def load(self, items: Iterable[Any]) -> None:
        """Each is a Node, or bytes of the file before it."""
        for sort, group in groupby(items, type):
            if sort is bytes:
                self._keep_file(self._batch[-1], group)
            else:
                for node in group:
                    self._take(node)
        self._commit()

    def _take(self, node: Node) -> None:
        if node.label in KEYS:
            if self._size > _BATCH_BYTES or self._reserved or (self._batch and self._batch[0].node.label != node.label):
                self._commit()
            self._batch.append(Whole(node, []))
        else:
            self._batch[-1].parts.append(node)
        if node.label == "MediaFile":
            originals.prepare_folder(self._backend.settings, self._space)
            node.properties["file"] = originals.new_name(node.properties["mime"])
        self._size += _NODE_BYTES + sum(len(item) for item in node.properties.values() if isinstance(item, str | bytes))

    def _keep_file(self, whole: Whole, chunks: Iterable[bytes]) -> None:
        """A memory that is already here gets its file back if the media folder has lost it."""
        backend, id, held = self._backend, whole.node.properties["id"], whole.parts[-1].properties
        if not loading.homes(backend.db, [id]):
            self._reserved[id] = held["file"] = originals.keep(backend, self._space, held["mime"], chunks)
        elif (stored := media.files_of(backend.db, self._space.key, [id]).get(id)) and stored["sha256"] == held[
            "sha256"
        ]:
            path = originals.path_of(backend.settings, self._space, stored["file"])
            if not path.exists():
                originals.write(path, chunks)
                self._counts["files"] += 1
                if not loading.homes(backend.db, [id]):  # deleted meanwhile
                    path.unlink(missing_ok=True)

    def _commit(self) -> None:
        batch, self._batch, self._size = self._batch, [], 0
        if (label := batch[0].node.label) == "Memory":
            self._commit_memories(batch)
        else:
            nodes = [whole.node for whole in batch]
            add = partial(loading.add_nodes, label=label, nodes=nodes, same_embedder=self._same_embedder)
            self._backend.change(self._space, add, repeatable=True)

    def _commit_memories(self, batch: list[Whole]) -> None:
        batch = [whole for whole in batch if whole.node.properties["id"] not in self._barred]
        by_id = {whole.node.properties["id"]: whole for whole in batch}
        known = loading.homes(self._backend.db, list(by_id))
        new = {id: whole for id, whole in by_id.items() if id not in known}
        unembedded = self._embed(list(new.values()))
        added = self._backend.change(self._space, partial(self._add, new=new, unembedded=unembedded)) if new else []
        if unclaimed := [name for id, name in self._reserved.items() if id not in added]:
            originals.discard(self._backend, self._space, unclaimed)
        files = len(self._reserved) - len(unclaimed)
        self._counts.update(memories=len(added), kept=len(batch) - len(added), files=files)
        self._reserved = {}

    def _add(self, change: Change, new: dict[str, Whole], unembedded: set[str]) -> list[str]:
        known = loading.homes(change, list(new))
        ids = [id for id in new if id not in known]
        loading.add_memories(change, [new[id] for id in ids])
        for id in self._reserved.keys() & ids:
            media.claim(change, self._reserved[id])
        if change.embedder and (waiting := [id for id in ids if id in unembedded]):
            change.enqueue("embed", waiting, needs=embedder_need(change.embedder))
        return ids

    def _embed(self, wholes: Sequence[Whole]) -> set[str]:
        """Give passages this store's vectors. Returns the memories for which that is left to a job."""
        lacking = [
            (whole.node.properties, part.properties)
            for whole in wholes
            for part in whole.parts
            if part.label == "Passage" and not (self._same_embedder and "embedding" in part.properties)
        ]
        for _, passage in lacking:
            for name in TEXT_VECTORS:
                passage.pop(name, None)
        self._counts["reembedded"] += len(lacking) if self._backend.info.embedder else 0
        if lacking and self._embedder_works:
            texts = [
                searchable(memory.get("title"), passage.get("text") or memory["text"]) for memory, passage in lacking
            ]
            try:
                for (_, passage), encoded in zip(lacking, self._backend.encode(texts), strict=True):
                    passage |= {"embedding": encoded.vector.tolist(), "sketch": encoded.sketch, "words": encoded.words}
                return set()
            except Unavailable as error:
                log.warning("%s The text is kept, and will be embedded later.", error)
                self._embedder_works = False
        return {memory["id"] for memory, _ in lacking}
