"""The original of a picture, sound or video, and what models have made of it."""

from pathlib import Path
from typing import NamedTuple

from graphmem.model.records import Record
from graphmem.model.vectors import Floats

SAMPLE_RATE = 16_000

# The formats that are accepted, with the suffix that each is kept under.
SUFFIXES = {
    "image/jpeg": ".jpg",
    "image/png": ".png",
    "image/gif": ".gif",
    "image/webp": ".webp",
    "image/avif": ".avif",
    "image/bmp": ".bmp",
    "image/tiff": ".tif",
    "audio/wav": ".wav",
    "audio/mpeg": ".mp3",
    "audio/flac": ".flac",
    "audio/aac": ".aac",
    "audio/aiff": ".aiff",
    "audio/ogg": ".ogg",
    "audio/mp4": ".m4a",
    "audio/webm": ".weba",
    "video/ogg": ".ogv",
    "video/mp4": ".mp4",
    "video/webm": ".webm",
    "video/x-msvideo": ".avi",
}


class Format(Record):
    """What a file's header says."""

    mime: str
    width: int | None = None
    height: int | None = None
    seconds: float | None = None
    has_sound: bool = False

    @property
    def kind(self) -> str:
        return self.mime.partition("/")[0]


class Media(Format):
    """docs/media.md describes each field."""

    memory: str
    path: Path
    size: int
    sha256: str
    description: str | None = None
    transcript: str | None = None
    frames: list[float]


class Frame(NamedTuple):
    seconds: float
    vector: Floats


class Spoken(NamedTuple):
    start: float
    end: float
    text: str
