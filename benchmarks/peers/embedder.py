"""The embedder lent to the peers that accept one. It caches nothing."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Padding, Tokenizer, Truncation

from benchmarks.peers.system import DIMENSIONS, MAX_TOKENS, MODEL_FILE

BATCH_SIZE = 8
MAX_THREADS = 8


class Embedder:
    def __init__(self, model: Path) -> None:
        tokenizer = Tokenizer.from_file(str(model / "tokenizer.json"))
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        tokenizer.padding = Padding()
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(str(model / MODEL_FILE), _options(), ["CPUExecutionProvider"])

    def embed(self, texts: list[str]) -> list[list[float]]:
        if len(texts) == 1:
            return self._embed_batch(texts).tolist()
        # A batch is padded to its longest text, so texts of like length go together.
        order = np.argsort([len(self._tokenizer.encode(text).ids) for text in texts])
        batches = [order[start : start + BATCH_SIZE] for start in range(0, len(texts), BATCH_SIZE)]
        vectors = np.empty((len(texts), DIMENSIONS), dtype=np.float32)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as threads:
            embedded = threads.map(self._embed_batch, ([texts[index] for index in batch] for batch in batches))
            for batch, rows in zip(batches, embedded, strict=True):
                vectors[batch] = rows
        return vectors.tolist()

    def _embed_batch(self, texts: list[str]) -> NDArray[np.float32]:
        encodings = self._tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings], dtype=np.int64)
        mask = np.array([encoding.attention_mask for encoding in encodings], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, inputs)[0]
        # Once normalised, the sum of the tokens is their mean.
        sums = (mask.astype(np.float32)[:, None, :] @ tokens)[:, 0]
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # As graphmem has it: a core a run, and no pool that spins against the database afterwards.
    options.intra_op_num_threads = 1
    return options
