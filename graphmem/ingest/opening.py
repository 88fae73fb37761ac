"""Open a file that a caller has named."""

from pathlib import Path
from typing import IO

from graphmem.errors import InvalidInput, NotFound


def open_file(path: Path) -> IO[bytes]:
    name = str(path)[:200]
    try:
        if path.is_file():
            return path.open("rb")
        if path.exists():
            raise InvalidInput(f"{name} is {'a folder' if path.is_dir() else 'not a regular file'}. Name a file.")
    except OSError as error:
        raise InvalidInput(f"{name} can't be read: {error.strerror}.") from None
    raise NotFound(f"There is no file {name}.")
