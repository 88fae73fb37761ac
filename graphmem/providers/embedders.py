"""Embedders: a local ONNX model, an OpenAI-compatible endpoint, or the user's own object."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from graphmem.errors import InvalidInput
from graphmem.language.terms import STOP_WORDS
from graphmem.model.vectors import Encoded, Floats, word_signs
from graphmem.providers.onnx import Transformer, transformer
from graphmem.providers.openai_api import connect
from graphmem.settings import Settings, revealed

if TYPE_CHECKING:
    from openai import OpenAI

_REMOTE_TIMEOUT_SECONDS = 10


@runtime_checkable
class Embedder(Protocol):
    """Turns texts into vectors of one length. An optional `name` attribute says which model it is."""

    def embed(self, texts: list[str]) -> Any:
        """One vector for each text, in order, as lists or an array."""


class LocalEmbedder:
    def __init__(self, model: str, folder: Path) -> None:
        self.name = model
        self._folder = folder

    def load(self) -> Transformer:
        return transformer(self.name, self._folder)

    def embed(self, texts: list[str]) -> Floats:
        return np.array([encoded.vector for encoded in self.encode(texts)])

    def encode(self, texts: list[str]) -> list[Encoded]:
        model = self.load()
        return [
            Encoded.of(states.mean(axis=0), word_signs(states[[_has_content(model, id) for id in ids]]))
            for ids, states in model.run(texts)
        ]


@cache
def _has_content(model: Transformer, token: int) -> bool:
    piece = model.tokenizer.id_to_token(token) or ""
    word = piece.lstrip("#▁Ġ").lower()
    return word.isalnum() and (piece.startswith("##") or word not in STOP_WORDS)


class RemoteEmbedder:
    def __init__(self, model: str, base_url: str, api_key: str | None) -> None:
        self.name = model
        self._base_url = base_url
        self._api_key = api_key

    @cached_property
    def _client(self) -> "OpenAI":
        return connect(self._base_url, self._api_key, _REMOTE_TIMEOUT_SECONDS)

    def embed(self, texts: list[str]) -> Sequence[Sequence[float]]:
        answer = self._client.embeddings.create(model=self.name, input=texts, encoding_format="float")
        return [item.embedding for item in sorted(answer.data, key=lambda item: item.index)]

    def close(self) -> None:
        if "_client" in vars(self):
            self._client.close()


def choose_embedder(settings: Settings, own: Embedder | None) -> Embedder | None:
    if own is not None:
        if not isinstance(own, Embedder):
            raise InvalidInput("embedder must have a method embed(texts). To name a model, use embedding_model.")
        return own
    if settings.embedding_model.lower() == "none":
        return None
    if settings.embedding_base_url:
        key = settings.embedding_api_key
        return RemoteEmbedder(settings.embedding_model, settings.embedding_base_url, revealed(key))
    return LocalEmbedder(settings.embedding_model, settings.cache)
