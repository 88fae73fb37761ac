"""Whatever an embedder returns, checked and put on one scale."""

import numpy as np

from graphmem.errors import Unavailable
from graphmem.language.secrets import mask
from graphmem.model.vectors import Encoded, Floats
from graphmem.providers.embedders import Embedder, LocalEmbedder, RemoteEmbedder
from graphmem.settings import DEFAULT_EMBEDDING_MODEL

_BATCH = 64
# Sentences with nothing in common. Their vectors identify a model, and show what it scores for unrelated text.
_PROBES = [
    "The ferry leaves the harbour at dawn.",
    "Compound interest grows a small deposit.",
    "How do I rename a column in a spreadsheet?",
    "My aunt grows tomatoes on her balcony.",
]
_UNRELATED_BY_DEFAULT = 0.05


class Encoder:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        name = getattr(embedder, "name", None)
        self.name = name if isinstance(name, str) else type(embedder).__name__
        self.probe: Floats | None = None
        self.baseline = 0.0  # how much higher than the default model it scores unrelated texts
        self._known = isinstance(embedder, LocalEmbedder) and self.name == DEFAULT_EMBEDDING_MODEL

    def encode(self, texts: list[str]) -> list[Encoded]:
        probes = [] if self._known or self.probe is not None else _PROBES
        try:
            encoded = self._embed(probes + texts)
        except Exception as error:
            cause = mask(str(error))[0][:500]
            raise Unavailable(f"The embedder {self.name} failed: {type(error).__name__}: {cause}") from error
        if probes:
            vectors = np.array([item.vector for item in encoded[: len(probes)]])
            unrelated = (vectors @ vectors.T)[np.triu_indices(len(probes), 1)].mean()
            self.baseline = float(np.clip(unrelated - _UNRELATED_BY_DEFAULT, 0, 0.9))
            self.probe = vectors[0]
        return encoded[len(probes) :]

    def _embed(self, texts: list[str]) -> list[Encoded]:
        if isinstance(self.embedder, LocalEmbedder):
            return self.embedder.encode(texts)
        encoded = []
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            vectors = np.asarray(self.embedder.embed(batch), np.float32)
            if vectors.ndim != 2 or len(vectors) != len(batch):
                raise ValueError(f"it gave an array of shape {vectors.shape} for {len(batch)} texts")
            if self.probe is not None and vectors.shape[1] != len(self.probe):
                raise ValueError(f"its vectors changed in length from {len(self.probe)} to {vectors.shape[1]}")
            encoded += [Encoded.of(vector) for vector in vectors]
        return encoded

    def close(self) -> None:
        if isinstance(self.embedder, RemoteEmbedder):
            self.embedder.close()
