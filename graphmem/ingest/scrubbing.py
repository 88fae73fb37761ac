"""Take what was deleted off the disk: out of the media folder, and out of the private server's files."""

from contextlib import suppress

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.evolve.media import originals
from graphmem.evolve.reembed import Progress
from graphmem.local.server import Server
from graphmem.model.scope import Space
from graphmem.model.scrubbing import Scrubbed
from graphmem.store import cloning, jobs, media, spaces
from graphmem.store.database import Connection

_ALL = 2**31 - 1


def scrub(backend: Backend, progress: Progress | None) -> Scrubbed:
    from graphmem.local import scrub

    def copy(*servers: Server) -> tuple[int, int]:
        old, new = (Connection(server.uri, server.username, server.password, "neo4j") for server in servers)
        return cloning.clone(old, new, progress or (lambda *_: None))

    _clear_media(backend)
    nodes, relationships = scrub.scrub(backend.settings, copy)
    return Scrubbed(nodes=nodes, relationships=relationships)


def discard_all_media(backend: Backend, space: Space) -> None:
    """Before a space is removed with its jobs, which alone know of the files that no memory holds."""

    def left() -> list[str]:
        waiting = jobs.listed(backend.db, [space.key], _ALL)
        return media.named_by(backend.db, [job.id for job in waiting if job.kind == media.DISCARD])

    if names := left():
        originals.discard(backend, space, names)
        if set(names) & set(left()):
            raise Unavailable(f"A media file of {space} can't be removed. Check media_folder, and erase again.")


def _clear_media(backend: Backend) -> None:
    """Files whose deletion was left to a job, and the empty folders of erased spaces, whose names are their hashes."""
    present = spaces.everywhere(backend.db)
    for space in present:
        originals.discard_released(backend, space)
        if media.released(backend.db, space.key):
            raise Unavailable(
                f"Nothing was scrubbed: a deleted media file of {space} can't be removed. Check media_folder."
            )
    keys = {space.key for space in present}
    for folder in originals.folder_of(backend.settings, Space()).parent.glob("?" * len(Space().key)):
        if folder.name not in keys:
            with suppress(OSError):
                folder.rmdir()
