"""Keep a picture, sound or video: first its file, then its memory with the jobs that look at it."""

import contextlib
import hashlib
import io
import os
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from graphmem.backend import Backend
from graphmem.errors import InvalidInput, NotFound, Unavailable
from graphmem.evolve.media import originals, perceive
from graphmem.ingest import add
from graphmem.ingest.opening import open_file
from graphmem.model import limits
from graphmem.model.drafts import Draft
from graphmem.model.media import Format, Media
from graphmem.model.records import Memory
from graphmem.model.scope import Scope, Space
from graphmem.model.values import checked
from graphmem.providers import senses
from graphmem.store import jobs, media, memories
from graphmem.store.spaces import Change

Source = str | os.PathLike[str] | bytes

_BATCH = 500


class Upload(NamedTuple):
    file: IO[bytes]
    name: str | None
    size: int
    format: Format


@contextlib.contextmanager
def opened(source: Source) -> Iterator[Upload]:
    senses.require_decoders()
    from graphmem.providers.decoding import format_of

    file, name = _open(source)
    with file:
        try:
            size = file.seek(0, os.SEEK_END)
            if size > limits.MEDIA_BYTES:
                raise InvalidInput(f"This file has {size:,} bytes, and the limit is {limits.MEDIA_BYTES:,}.")
            found = format_of(file)
        except InvalidInput as error:
            raise InvalidInput(f"{name}: {error}" if name else str(error)) from None
        yield Upload(file, name, size, found)


def _open(source: object) -> tuple[IO[bytes], str | None]:
    if isinstance(source, bytes):
        return io.BytesIO(source), None
    if not isinstance(source, str | os.PathLike):
        raise InvalidInput(f"Give a path or bytes, not {type(source).__name__}.")
    path = Path(source).expanduser()
    return open_file(path), path.name


def store(backend: Backend, scope: Scope, source: Source, text: str | None, details: Mapping[str, Any]) -> Memory:
    scope.require_writable()
    if taken := details.keys() & {"kind", "data"}:
        raise InvalidInput(f"{min(taken)} follows from the file. Put your own fields in metadata.")
    with opened(source) as upload:
        upload.file.seek(0)
        sha256 = hashlib.file_digest(upload.file, "sha256").hexdigest()  # type: ignore[call-overload]
        draft = checked(Draft, _fields(upload, sha256, text, details))
        upload.file.seek(0)
        name = originals.keep(backend, scope.home, upload.format.mime, originals.chunks_of(upload.file))
    held = {"file": name, "size": upload.size, "sha256": sha256, **dict(upload.format)}
    with _discarded_unless_claimed(backend, scope.home, name):
        return add.add(backend, scope, [draft], partial(_attach, backend, held))[0]


def _fields(upload: Upload, sha256: str, text: str | None, details: Mapping[str, Any]) -> dict[str, Any]:
    """With the checksum in `data`, only the same file can be a repeat."""
    from graphmem.providers.decoding import taken_at

    kind = upload.format.kind
    fields = {"text": (upload.name or kind.title()) if text is None else text, "kind": kind, **details}
    if fields.get("at") is None and kind == "image":
        fields["at"] = taken_at(upload.file)
    return fields | {"data": {"mime": upload.format.mime, "sha256": sha256}}


@contextlib.contextmanager
def _discarded_unless_claimed(backend: Backend, space: Space, name: str) -> Iterator[None]:
    in_doubt = False
    try:
        yield
    except (Unavailable, KeyboardInterrupt):
        in_doubt = True  # the commit may yet go through, so the file is left to its job
        raise
    finally:
        if not in_doubt and media.is_reserved(backend.db, space.key, name):
            originals.discard(backend, space, [name])


def _attach(backend: Backend, held: dict[str, Any], change: Change, stored: list[Memory]) -> None:
    (memory,) = stored
    before = media.files_of(change, change.space.key, [memory.id]).get(memory.id)
    if before is None:
        media.attach(change, memory.id, held)
        perceive.enqueue(backend, change, memory, Format.model_validate(held))
    elif before["sha256"] != held["sha256"]:
        raise InvalidInput(f"Memory {memory.id} has that external_id, with another file. Delete it first.")


def get(backend: Backend, memory: Memory) -> Media:
    """A shared copy has no file of its own, and shows its original's."""
    space, id = memory.origin or memory.scope, memory.shared_from or memory.id
    held = media.files_of(backend.db, space.key, [id]).get(id)
    if held is None:
        raise NotFound(f"Memory {memory.id} has no media file.")
    return Media(memory=memory.id, path=originals.path_of(backend.settings, space, held["file"]), **held)


def reprocess(backend: Backend, space: Space, ids: list[str]) -> int:
    def enqueue(change: Change, batch: list[str]) -> int:
        known, files = memories.load(change, batch), media.files_of(change, space.key, batch)
        for kind in perceive.KINDS:
            jobs.drop_for(change, list(files), kind)
        for id, held in files.items():
            perceive.enqueue(backend, change, known[id], Format.model_validate(held))
        return len(files)

    batches = (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))
    return sum(backend.change(space, partial(enqueue, batch=batch), repeatable=True) for batch in batches)
