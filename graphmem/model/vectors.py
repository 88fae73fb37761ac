"""A text's embedding, in the forms that are indexed and ranked by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Encoded(NamedTuple):
    vector: Floats  # of length 1
    words: bytes | None  # the signs of each word's own vector, where the model gives them

    @classmethod
    def of(cls, vector: Floats, words: bytes | None = None) -> "Encoded":
        length = np.linalg.norm(vector)
        if not 0 < length < np.inf:
            raise ValueError("it gave a vector that is zero or not a number")
        return cls(vector / length, words)

    @property
    def sketch(self) -> bytes:
        """The vector at one byte a dimension: a ninth of its size on the wire."""
        return bytes(np.round(self.vector * (127 / np.abs(self.vector).max())).astype(np.int8))


def unit_vectors(sketches: Sequence[bytes | None], dimensions: int) -> Floats:
    """A row for each sketch, and zeros where there is none."""
    blank = bytes(dimensions)
    joined = b"".join([sketch if sketch and len(sketch) == dimensions else blank for sketch in sketches])
    rows = np.frombuffer(joined, np.int8).reshape(len(sketches), dimensions).astype(np.float32)
    rows /= np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1))[:, None]
    return rows


def word_signs(states: Floats) -> bytes | None:
    """A bit for each dimension of each word's vector. That ranks as well as the floats do."""
    return np.packbits(states > 0).tobytes() if len(states) and states.shape[1] % 64 == 0 else None


def word_agreement(asked: bytes, texts: Sequence[bytes], dimensions: int) -> Floats:
    """For each text and each word asked, how near (-1 to 1) the text's closest word comes."""
    lanes = dimensions // 64
    ours = np.frombuffer(asked, np.uint64).reshape(-1, lanes)
    theirs = np.frombuffer(b"".join(texts), np.uint64).reshape(-1, lanes).T.copy()
    differing = np.zeros((len(ours), theirs.shape[1]), np.uint16)
    for lane in range(lanes):
        differing += np.bitwise_count(ours[:, lane, None] ^ theirs[lane])
    starts = np.cumsum([0, *map(len, texts[:-1])]) // (lanes * 8)
    return (1 - np.minimum.reduceat(differing, starts, axis=1).T * (2 / dimensions)).astype(np.float32)
