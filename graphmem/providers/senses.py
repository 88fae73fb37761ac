"""The models that see and hear, which come with the `media` extra and are loaded at first use."""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from graphmem.errors import Unavailable, missing_extra
from graphmem.model.media import Spoken
from graphmem.model.vectors import Floats
from graphmem.settings import Settings

if TYPE_CHECKING:
    from PIL.Image import Image

T = TypeVar("T")

_loading = threading.Lock()


class Sight(Hashable, Protocol):
    """Vectors are rows of length 1."""

    reads_words: bool
    sharpness: float  # turns a cosine between words and a picture into log-odds
    floor: float  # a cosine below which words surely don't fit a picture, or -1 if the model tells none

    def see(self, images: "Sequence[Image]") -> Floats: ...

    def read(self, texts: Sequence[str]) -> Floats: ...


class Hearing(Protocol):
    def transcribe(self, sound: Iterable[Floats]) -> Iterator[Spoken]: ...


@cache
def installed() -> bool:
    return all(find_spec(package) for package in ("torch", "transformers", "av", "PIL"))


def require_decoders() -> None:
    if not (find_spec("av") and find_spec("PIL")):
        raise missing_extra("Reading pictures, sound and video", "media")


def is_named(model: str) -> bool:
    return model.lower() != "none"


def sight(settings: Settings) -> Sight:
    return _load(_sight, settings.image_model, settings.cache)


def hearing(settings: Settings) -> Hearing:
    return _load(_hearing, settings.speech_model, settings.cache)


def _load(loader: Callable[[str, Path], T], model: str, folder: Path) -> T:
    if not installed():
        raise missing_extra(f"The model {model}", "media")
    try:
        with _loading:
            return loader(model, folder)
    except Exception as error:
        raise Unavailable(f"The model {model} could not be loaded: {type(error).__name__}: {error}") from error


@cache
def _sight(model: str, folder: Path) -> Sight:
    from graphmem.providers.pretrained import ImageModel

    return ImageModel(model, folder)


@cache
def _hearing(model: str, folder: Path) -> Hearing:
    from graphmem.providers.pretrained import SpeechModel

    return SpeechModel(model, folder)
