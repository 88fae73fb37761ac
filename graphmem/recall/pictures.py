"""Search the second index: by a picture, or by words if the image model reads them."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from functools import cache, partial

import numpy as np

from graphmem.backend import Backend
from graphmem.errors import GraphMemError, InvalidInput
from graphmem.language.times import first_moment
from graphmem.model.filters import Search, Selection
from graphmem.model.places import Place
from graphmem.model.records import Hit, Hits, Why
from graphmem.model.vectors import Floats
from graphmem.providers import senses
from graphmem.providers.senses import Sight
from graphmem.recall import selecting
from graphmem.store import frames, memories
from graphmem.store.spaces import SpaceState

PICTURED = ("image", "video")

# A cosine between words and a picture has no scale of its own. So words are scored by how they fare against these.
_ANY_PICTURE = [
    "a photo",
    "a picture",
    "a photo of a person",
    "a photo of an animal",
    "a photo of an object",
    "a photo of a place",
    "a drawing",
    "a screenshot",
    "a document",
]
_CONVINCING = 0.5
_BESIDE_TEXT = 0.8  # what a certain picture scores among hits by text


@cache
def _rivals(model: Sight) -> Floats:
    return model.read(_ANY_PICTURE)


def _fit(model: Sight, words: Floats, frame: Floats) -> float:
    # Without the floor, any words would do for a picture that fits none of the rivals.
    lead = model.sharpness * float(words @ frame - max((_rivals(model) @ frame).max(), model.floor))
    return float(1 / (1 + np.exp(-np.clip(lead, -30, 30))))


def by_words(backend: Backend, spaces: Sequence[str], text: str, selection: Selection, limit: int) -> Hits:
    has_frames, warnings = _coverage(backend, spaces)
    if not has_frames:  # so no model is loaded
        return Hits([], warnings)
    model = senses.sight(backend.settings)
    if not model.reads_words:
        raise InvalidInput(f"{backend.settings.image_model} reads no words. Search by a picture, or use a CLIP model.")
    words = model.read([text[:1000]])[0]
    return Hits(_nearest(backend, spaces, words, partial(_fit, model, words), selection, limit), warnings)


def by_picture(backend: Backend, spaces: Sequence[str], vector: Floats, selection: Selection, limit: int) -> Hits:
    hits = _nearest(backend, spaces, vector, lambda frame: float(np.clip(vector @ frame, 0, 1)), selection, limit)
    return Hits(hits, _coverage(backend, spaces)[1])


def _coverage(backend: Backend, spaces: Sequence[str]) -> tuple[bool, list[str]]:
    model = backend.settings.image_model
    own, others = frames.models_in(backend.db, spaces, model)
    return own, [f"Pictures seen by another model than {model} were left out. Run media.reprocess()."] * others


def _nearest(
    backend: Backend,
    spaces: Sequence[str],
    vector: Floats,
    score: Callable[[Floats], float],
    selection: Selection,
    limit: int,
) -> list[Hit]:
    model = backend.settings.image_model
    seen = frames.nearest(backend.db, spaces, model, vector, selection, limit, backend.info.filters_vectors)
    loaded = memories.load(backend.db, (frame.memory for frame in seen))
    hits = []
    for frame in seen:
        if memory := loaded.get(frame.memory):
            points = round(score(np.array(frame.vector, np.float32)), 4)
            why = Why(signals={"picture": points})
            place = Place(offset=0, seconds=frame.seconds) if memory.kind == "video" else None
            hits.append(Hit(memory=memory, score=points, why=why, passage=memory.text, place=place))
    return sorted(hits, key=lambda hit: -hit.score)


def blended(
    backend: Backend, states: Sequence[SpaceState], asked: Search, found: Hits, without: Collection[str]
) -> Hits:
    """A search's hits by text, with the pictures that show what it asks for."""
    pictured = [state.key for state in states if state.pictured]
    wanted = asked.mode != "keyword" and '"' not in asked.query and set(asked.kinds or PICTURED) & set(PICTURED)
    if not (pictured and wanted and senses.is_named(backend.settings.image_model)):
        return found
    now = datetime.now(backend.settings.zone)
    selection = selecting.for_search(asked, now if asked.now is None else first_moment(asked.now, now))
    try:
        seen = by_words(backend, pictured, asked.query, selection, asked.limit)
    except GraphMemError as error:
        return Hits(found, [*found.warnings, f"Pictures were found only by their text. {error}"])
    hits = [hit for hit in found if not _is_found_by_a_mere_name(hit)]
    by_text = {hit.memory.id: hit for hit in hits}
    for hit in (hit for hit in seen if hit.memory.id not in without):
        score, same = round(hit.score * _BESIDE_TEXT, 4), by_text.get(hit.memory.id)
        if hit.score > _CONVINCING and score >= (asked.min_score or 0) and (same is None or score > same.score):
            hits = [other for other in hits if other is not same]
            hits.append(_joined(hit, score, same))
    return Hits(sorted(hits, key=lambda hit: -hit.score)[: asked.limit], [*found.warnings, *seen.warnings])


def _is_found_by_a_mere_name(hit: Hit) -> bool:
    """With no caption, a picture's text is "Image" or its file's name, whose meaning says nothing of what it shows."""
    return hit.memory.kind in PICTURED and len(hit.passage.split()) == 1 and "words" not in hit.why.signals


def _joined(seen: Hit, score: float, by_text: Hit | None) -> Hit:
    if by_text is None:
        return seen.model_copy(update={"score": score})
    why = Why(signals=seen.why.signals | by_text.why.signals)
    kept = {"replaces": by_text.replaces, "conflicts": by_text.conflicts, "facts": by_text.facts}
    return seen.model_copy(update={"score": score, "why": why, **kept})
