"""A cross-encoder, which reads a query and a passage together."""

from collections.abc import Sequence

from graphmem.errors import Unavailable
from graphmem.providers.onnx import transformer
from graphmem.settings import Settings


def relevance(settings: Settings, query: str, passages: Sequence[str]) -> list[float]:
    """The log-odds that each passage answers the query."""
    try:
        model = transformer(settings.rerank_model, settings.cache)
        return [float(logits[-1]) for _, logits in model.run([(query, passage) for passage in passages])]
    except Exception as error:
        raise Unavailable(f"The reranker {settings.rerank_model} failed: {error}") from error
