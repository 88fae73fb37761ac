"""What a reader makes of a source, and the limits that every reader keeps to."""

import time
from typing import NamedTuple

from graphmem.errors import InvalidInput
from graphmem.model import limits
from graphmem.model.places import Landmark


class Content(NamedTuple):
    text: str
    landmarks: list[Landmark]
    title: str | None = None


class Allowance:
    """Stops a reader part-way through a file that holds too much."""

    def __init__(self) -> None:
        self._characters = 0
        self._deadline = time.monotonic() + limits.READING_SECONDS

    def spend(self, text: str = "") -> str:
        self._characters += len(text)
        if self._characters > limits.TEXT_CHARACTERS:
            raise InvalidInput(f"It holds more than the limit of {limits.TEXT_CHARACTERS:,} characters.")
        if time.monotonic() > self._deadline:
            raise InvalidInput(f"It took longer than the limit of {limits.READING_SECONDS} s to read.")
        return text


def require_modest(growth: int) -> None:
    """Pictures hardly grow when they are unpacked, so this bounds the markup, which is what costs time and memory."""
    if growth > limits.UNPACKING_BYTES:
        raise InvalidInput(f"It grows by more than the limit of {limits.UNPACKING_BYTES // 10**6} MB when unpacked.")
