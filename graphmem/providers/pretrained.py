"""Image and speech models from Hugging Face, run by transformers."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL.Image import Image

from graphmem.model.media import SAMPLE_RATE, Spoken
from graphmem.model.vectors import Floats

_WINDOW = 30 * SAMPLE_RATE  # what Whisper hears at once
_BLOCK = SAMPLE_RATE // 10
_PAUSE_SOUGHT = 5 * SAMPLE_RATE
_SILENT = 0.002
_UNRELATED = -8.0  # in SigLIP's own log-odds, which are low even for a true caption


def _pretrained(loader: Any, model: str, cache: Path) -> Any:
    """From a folder of that name, the cache or else the hub. No code that comes with a model is run."""
    source = str(Path(model).expanduser()) if Path(model).expanduser().is_dir() else model
    options = {"cache_dir": cache / "models", "trust_remote_code": False}
    with contextlib.suppress(OSError, ValueError, TypeError):
        return loader.from_pretrained(source, local_files_only=True, **options)
    return loader.from_pretrained(source, **options)


def _placed(model: Any) -> Any:
    return model.float().to("cuda" if torch.cuda.is_available() else "cpu").eval()


def _unit_rows(output: Any) -> Floats:
    vectors = np.asarray(output.pooler_output.flatten(1).cpu(), np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)


class ImageModel:
    """One with a text tower, such as CLIP or SigLIP, or one without, such as DINOv2."""

    def __init__(self, name: str, cache: Path) -> None:
        self._model = _placed(_pretrained(transformers.AutoModel, name, cache))
        self._processor = _pretrained(transformers.AutoImageProcessor, name, cache)
        self.reads_words = hasattr(self._model, "get_text_features")
        self.sharpness = float(self._model.logit_scale.detach().exp()) if self.reads_words else 0.0
        bias = getattr(self._model, "logit_bias", None)
        self.floor = -1.0 if bias is None else (_UNRELATED - float(bias.detach())) / self.sharpness
        self._tokenizer: Any = _pretrained(transformers.AutoTokenizer, name, cache) if self.reads_words else None

    def see(self, images: Sequence[Image]) -> Floats:
        given = self._processor(images=list(images), return_tensors="pt").to(self._model.device)
        with torch.inference_mode():
            return _unit_rows((self._model.get_image_features if self.reads_words else self._model)(**given))

    def read(self, texts: Sequence[str]) -> Floats:
        # SigLIP was trained on lower case, padded to its full length.
        given = self._tokenizer(
            [text.lower() for text in texts],
            padding="max_length",
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            return_tensors="pt",
        )
        with torch.inference_mode():
            return _unit_rows(self._model.get_text_features(**given.to(self._model.device)))


class SpeechModel:
    """Whisper, in any of its sizes."""

    def __init__(self, name: str, cache: Path) -> None:
        self._model = _placed(_pretrained(transformers.WhisperForConditionalGeneration, name, cache))
        self._processor = _pretrained(transformers.WhisperProcessor, name, cache)

    def transcribe(self, sound: Iterable[Floats]) -> Iterator[Spoken]:
        for start, window in _windows(sound):
            loud = np.flatnonzero(_loudness(window) > _SILENT)
            if len(loud):  # Whisper invents words for silence, and misplaces those that follow it
                first = max(loud[0] - 2, 0) * _BLOCK
                yield from self._hear(window[first : (loud[-1] + 3) * _BLOCK], (start + first) / SAMPLE_RATE)

    def _hear(self, window: Floats, start: float) -> Iterator[Spoken]:
        given = self._processor(window, sampling_rate=SAMPLE_RATE, return_tensors="pt", return_attention_mask=True)
        with torch.inference_mode():
            heard = self._model.generate(
                **given.to(self._model.device),
                return_timestamps=True,
                return_segments=True,
                # Whisper's own thresholds for a window without speech, and for one in which it repeats itself.
                temperature=(0.0, 0.4),
                no_speech_threshold=0.6,
                logprob_threshold=-1.0,
                compression_ratio_threshold=1.35,
            )
        length = len(window) / SAMPLE_RATE
        for segment in heard["segments"][0]:
            if text := self._processor.decode(segment["tokens"], skip_special_tokens=True).strip():
                begins, ends = (round(start + min(float(segment[end]), length), 2) for end in ("start", "end"))
                yield Spoken(begins, ends, text)


def _loudness(samples: Floats) -> Floats:
    """Of each tenth of a second."""
    blocks = samples[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    return np.asarray(np.sqrt((blocks**2).mean(axis=1)), np.float32)


def _windows(sound: Iterable[Floats]) -> Iterator[tuple[int, Floats]]:
    """Each with the sample at which it starts. They are cut at a quiet moment, so that no word is split."""
    pieces: list[Floats] = []
    start = held = 0
    for piece in sound:
        pieces.append(piece)
        held += len(piece)
        while held > _WINDOW:
            samples = np.concatenate(pieces)
            earliest = _WINDOW - _PAUSE_SOUGHT
            cut = earliest + int(_loudness(samples[earliest:_WINDOW]).argmin()) * _BLOCK + _BLOCK // 2
            yield start, samples[:cut]
            pieces, start, held = [samples[cut:]], start + cut, held - cut
    if held:
        yield start, np.concatenate(pieces)
