"""Run a Hugging Face transformer from its ONNX file."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphmem.errors import Unavailable
from graphmem.model.vectors import Floats
from graphmem.side_threads import SideThreads

if TYPE_CHECKING:
    from tokenizers import Encoding

_GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_WINDOW_TOKENS = 512
_loaded: dict[tuple[str, Path], "Transformer"] = {}
_loading: dict[int, threading.Lock] = {}


def transformer(model: str, cache: Path) -> "Transformer":
    """The model, loaded once for all clients in the process."""
    if (model, cache) not in _loaded:
        # A lock for each process, since a fork may copy one that is held.
        with _loading.setdefault(os.getpid(), threading.Lock()):
            if (model, cache) not in _loaded:
                _loaded[model, cache] = Transformer(model, cache)
    return _loaded[model, cache]


def _model_file(model: str, cache: Path, choices: Sequence[str]) -> Path:
    """The first of these files that the model has: in a folder of that name, in the cache, or on the hub."""
    own_folder = Path(model).expanduser()
    folder = own_folder if own_folder.is_dir() else cache / "models" / model
    for name in choices:
        if (folder / name).is_file():
            return folder / name
    if folder != own_folder:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        for name in choices:
            try:
                return Path(hf_hub_download(model, name, local_dir=folder))
            except EntryNotFoundError:
                continue
    raise Unavailable(f"Could not get {choices[-1]} of the model {model!r}. Check its name and the network.")


def _tokenizer(file: Path) -> "tuple[Any, Callable[[str | tuple[str, str]], Encoding]]":
    import tokenizers

    loaded: Any = tokenizers.Tokenizer.from_file(str(file))
    if hasattr(loaded, "compile"):
        compiled, truncation = loaded.compile(), tokenizers.Truncation(_WINDOW_TOKENS)
        return compiled, partial(compiled.encode, encode_special_tokens=True, padding=None, truncation=truncation)
    # transformers, and so the media extra, holds tokenizers below 1.0.
    loaded.no_padding()
    loaded.enable_truncation(_WINDOW_TOKENS)
    loaded.encode_special_tokens = True
    return loaded, lambda text: loaded.encode(text) if isinstance(text, str) else loaded.encode(*text)


class Transformer:
    def __init__(self, model: str, cache: Path) -> None:
        # Official builds report usage to their maker unless this is set before they load.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # With no pool of its own, a session survives a fork and never spins against the database for a core.
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            _model_file(model, cache, _GRAPHS), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.tokenizer, self._encode = _tokenizer(_model_file(model, cache, ["tokenizer.json"]))

    def run(self, texts: Sequence[str | tuple[str, str]]) -> list[tuple[list[int], Floats]]:
        """Each text's token ids and the model's output for them."""
        if len(texts) == 1:
            return [self._run_one(texts[0])]
        with SideThreads(min(os.cpu_count() or 1, 8)) as threads:
            return list(threads.map(self._run_one, texts))

    # A quantised model scales by the whole batch, so only a text that runs alone gives the same vector every time.
    def _run_one(self, text: str | tuple[str, str]) -> tuple[list[int], Floats]:
        encoding = self._encode(text)
        ids = encoding.ids
        given: dict[str, Any] = {
            "input_ids": ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        return ids, self._session.run(None, {name: np.array([given[name]], np.int64) for name in self._inputs})[0][0]
