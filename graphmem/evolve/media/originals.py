"""The media folder: one private file for each memory, in a folder for each space."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.local.files import replacing
from graphmem.model.media import SUFFIXES
from graphmem.model.scope import Space
from graphmem.settings import Settings
from graphmem.store import media
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change, new_id

log = logging.getLogger("graphmem")

_CHUNK_BYTES = 768 * 1024


def folder_of(settings: Settings, space: Space) -> Path:
    return (settings.media_folder or settings.home / "media") / space.key


def path_of(settings: Settings, space: Space, name: str) -> Path:
    return folder_of(settings, space) / Path(name).name


def new_name(mime: str) -> str:
    """Never used twice, so a late job can't discard a file that has been stored again."""
    return new_id() + SUFFIXES[mime]


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, _CHUNK_BYTES), b"")


def opened(settings: Settings, space: Space, name: str) -> IO[bytes]:
    try:
        return path_of(settings, space, name).open("rb")
    except OSError as error:
        raise Unavailable(f"A media file can't be read: {error}. Check media_folder.") from error


def prepare_folder(settings: Settings, space: Space) -> None:
    folder = folder_of(settings, space)
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # As open as the media folder is: private, unless its owner has shared it.
        folder.mkdir(mode=folder.parent.stat().st_mode & 0o777, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"The media folder can't be written: {error}. Check media_folder.") from error


def keep(backend: Backend, space: Space, mime: str, chunks: Iterable[bytes]) -> str:
    """Write a new file, and return its name. Unless a memory claims it, it is discarded."""
    name = new_name(mime)
    prepare_folder(backend.settings, space)
    backend.change(space, partial(media.reserve, name=name))
    try:
        write(path_of(backend.settings, space, name), chunks)
    except BaseException:
        discard(backend, space, [name])
        raise
    return name


def write(path: Path, chunks: Iterable[bytes]) -> None:
    try:
        with replacing(path, durable=True) as file:
            file.writelines(chunks)
        path.chmod(path.parent.stat().st_mode & 0o666)
    except OSError as error:
        raise Unavailable(f"The file could not be copied to the media folder: {error}. Check media_folder.") from error


def discard(backend: Backend, space: Space, names: Sequence[str]) -> None:
    """If that fails, the files' jobs stay and try again."""
    try:
        _unlink(backend.settings, space, names)
    except Unavailable as error:
        log.warning("%s A job will try again.", error)
    else:
        backend.db.write(lambda tx: media.forget(tx, space.key, names), repeatable=True)


def discard_released(backend: Backend, space: Space) -> None:
    if names := media.released(backend.db, space.key):
        discard(backend, space, names)


def discard_job(backend: Backend, claim: Claim) -> Callable[[Change], None]:
    _unlink(backend.settings, claim.space, media.named_by(backend.db, claim.ids))
    return lambda _: None


def _unlink(settings: Settings, space: Space, names: Sequence[str]) -> None:
    folder = folder_of(settings, space)
    try:
        # A missing file has been deleted. A missing folder means that this process looks in the wrong place.
        drafts = [file for file in folder.iterdir() if file.suffix == ".part" and file.name.startswith(tuple(names))]
        for file in (*drafts, *(path_of(settings, space, name) for name in names)):
            file.unlink(missing_ok=True)
    except OSError as error:
        raise Unavailable(f"A media file could not be deleted: {error}. Check media_folder.") from error
