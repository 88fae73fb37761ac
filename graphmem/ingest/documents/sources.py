"""Files and URLs, and their bytes."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from graphmem.errors import InvalidInput, NotFound
from graphmem.ingest.documents.raw import Raw, require_small
from graphmem.model import limits
from graphmem.model.documents import SourceType
from graphmem.model.values import storable

_URL = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]+://")


class Source(NamedTuple):
    location: str  # an absolute path, a URL, or the caller's name for a text
    type: SourceType


def source_of(given: object) -> Source:
    """Two ways to write one source come out equal."""
    location = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(location, str) or not location.strip():
        raise InvalidInput(f"A source is a path or a URL, not {repr(given)[:50]}.")
    if len(location) > limits.LINE_CHARACTERS or location.splitlines() != [location]:
        raise InvalidInput("This is no path or URL. For a document's own text, use add_text.")
    if not _URL.match(location):
        return Source(str(resolved(location)), "file")
    if not location.lower().startswith(("http://", "https://")):
        raise InvalidInput("Only http and https URLs are fetched. Give a file by its path.")
    return Source(storable(location.partition("#")[0]), "url")


def resolved(location: str) -> Path:
    path = os.path.realpath(os.path.expanduser(location)) if "\0" not in location else location  # noqa: PTH111
    if storable(path) != path:
        raise InvalidInput(f"The name {path!r} is not valid text. Rename it.")
    return Path(path)


def load(source: Source) -> Raw:
    if source.type == "url":
        from graphmem.ingest.documents.fetching import fetch

        return fetch(source.location)
    return _read_file(Path(source.location))


def _read_file(path: Path) -> Raw:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InvalidInput("It is a folder: use add_folder." if path.is_dir() else "It is not a regular file.")
        require_small(size)
        return Raw(path.read_bytes(), path.name)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound("There is no such file.") from None
    except OSError as error:
        raise InvalidInput(f"It could not be opened: {error.strerror}.") from None
