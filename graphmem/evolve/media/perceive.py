"""The jobs that look at a media file, listen to it and describe it. Each waits for a worker that has its model."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from typing import IO, NamedTuple

from pydantic import BaseModel

from graphmem.backend import Backend
from graphmem.errors import Unavailable
from graphmem.evolve import asking, indexing
from graphmem.evolve.media import originals
from graphmem.language.passages import PASSAGE_TOKENS, count_tokens
from graphmem.language.secrets import mask
from graphmem.model import limits
from graphmem.model.media import Format, Frame, Spoken
from graphmem.model.records import Memory
from graphmem.model.values import storable
from graphmem.providers import senses
from graphmem.providers.llm import ModelFailed
from graphmem.settings import Settings
from graphmem.store import frames, media, memories
from graphmem.store.jobs import Claim
from graphmem.store.spaces import Change

Apply = Callable[[Change], None]

KINDS = ("see", "listen", "describe")

_SEEN_AT_ONCE = 8
_SHOWN_TO_THE_LLM = 4
_DESCRIPTION_CHARACTERS = 700
_PASSAGE_SECONDS = 15
_PAUSE_SECONDS = 2
# Passages are numbered past any that a memory's own text can have.
_FIRST_NUMBER = {"description": 1_000_000, "transcript": 2_000_000}


class Description(BaseModel):
    description: str


class Original(NamedTuple):
    memory: Memory
    format: Format
    file: IO[bytes]


def _needs(settings: Settings) -> dict[str, str]:
    models = {"see": ("image", settings.image_model), "listen": ("speech", settings.speech_model)}
    return {kind: f"the {sort} model {name}" for kind, (sort, name) in models.items() if senses.is_named(name)}


def lanes(settings: Settings) -> list[list[str]]:
    """These models are slow, so they share a lane of their own."""
    return [list(_needs(settings).values())] if senses.installed() and _needs(settings) else []


def enqueue(backend: Backend, change: Change, memory: Memory, found: Format) -> None:
    wanted = {"see": found.kind != "audio", "listen": found.has_sound}
    for kind, need in _needs(backend.settings).items():
        if wanted[kind]:
            change.enqueue(kind, [memory.id], needs=need)
    if wanted["see"] and backend.llm and backend.settings.llm_vision and asking.may_read(backend, memory):
        change.enqueue("describe", [memory.id], needs=backend.llm.name)


def job(sense: Callable[[Backend, Original], Apply]) -> Callable[[Backend, Claim], Apply]:
    def plan(backend: Backend, claim: Claim) -> Apply:
        steps = {}
        known = memories.load(backend.db, claim.memories)
        for id, held in media.files_of(backend.db, claim.space.key, list(known)).items():
            with originals.opened(backend.settings, claim.space, held["file"]) as file:
                steps[id] = sense(backend, Original(known[id], Format.model_validate(held), file))

        def apply(change: Change) -> None:
            for id in memories.load(change, steps):
                steps[id](change)

        return apply

    return plan


def see(backend: Backend, original: Original) -> Apply:
    from graphmem.providers import decoding

    model, seen = senses.sight(backend.settings), list[Frame]()
    stills = decoding.stills(original.file, original.format, limits.KEY_FRAMES)
    while batch := dict(islice(stills, _SEEN_AT_ONCE)):
        seen += map(Frame, batch, model.see(list(batch.values())))
    if not seen:
        raise Unavailable("No frame of this video could be decoded.")
    name = backend.settings.image_model
    return lambda change: frames.replace(change, original.memory.id, name, seen, reads_words=model.reads_words)


def listen(backend: Backend, original: Original) -> Apply:
    from graphmem.providers import decoding

    heard = senses.hearing(backend.settings).transcribe(decoding.sound(original.file))
    return _telling(backend, original.memory, "transcript", [(each.text, float(each.start)) for each in _joined(heard)])


def _joined(heard: Iterator[Spoken]) -> Iterator[Spoken]:
    """Short phrases run together, up to a pause, so that a hit has some context and still points at its moment."""
    current = next(heard, None)
    if current is None:
        return
    for phrase in heard:
        longer = Spoken(current.start, phrase.end, f"{current.text} {phrase.text}")
        fits = longer.end - longer.start <= _PASSAGE_SECONDS and count_tokens(longer.text) <= PASSAGE_TOKENS
        if fits and phrase.start - current.end < _PAUSE_SECONDS:
            current = longer
        else:
            yield current
            current = phrase
    yield current


def describe(backend: Backend, original: Original) -> Apply:
    from graphmem.providers import decoding

    memory = original.memory
    if not (backend.settings.llm_vision and asking.may_read(backend, memory)):
        raise ModelFailed("This worker may not show pictures to the LLM. Set llm_vision.", lasting=True)
    shown = [
        decoding.data_url(image) for _, image in decoding.stills(original.file, original.format, _SHOWN_TO_THE_LLM)
    ]
    material = {"kind": original.format.kind}
    answer = asking.ask(backend, memory.scope, "describe", material, Description, images=shown, max_tokens=300)
    if not (text := " ".join(answer.description.split())[:_DESCRIPTION_CHARACTERS]):
        raise ModelFailed("The LLM's description is empty.", lasting=True)
    return _telling(backend, memory, "description", [(text, None)])


def _telling(backend: Backend, memory: Memory, field: str, told: Sequence[tuple[str, float | None]]) -> Apply:
    """What a model says of a file is searched as passages of its memory, and is kept out of the memory's text."""
    keeps = backend.settings.secrets == "keep"
    texts = [storable(text if keeps else mask(text)[0]) for text, _ in told]
    parts = [memory.model_copy(update={"text": text, "external_id": None, "landmarks": []}) for text in texts]
    numbers = count(_FIRST_NUMBER[field])
    timed = [
        (passage._replace(number=next(numbers), text=passage.text or part.text, cues=""), seconds)
        for part, embedded, (_, seconds) in zip(parts, indexing.embed(backend, parts), told, strict=True)
        for passage in indexing.passages_of(part, embedded)
    ]

    def apply(change: Change) -> None:
        media.rewrite(change, memory.id, field, "\n".join(texts) or None, timed)
        if change.embedder and any(passage.encoded is None for passage, _ in timed):
            change.enqueue("embed", [memory.id], needs=indexing.embedder_need(change.embedder))

    return apply
