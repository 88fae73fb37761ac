"""A source's bytes, before they are read as a format."""

import hashlib
from typing import NamedTuple

from graphmem.errors import InvalidInput
from graphmem.model import limits


class Raw(NamedTuple):
    data: bytes
    name: str  # a file's name, which tells the format if nothing else does
    media_type: str | None = None
    charset: str | None = None

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


def require_small(size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise InvalidInput(f"It is larger than the limit of {limits.DOCUMENT_BYTES // 10**6} MB.")
